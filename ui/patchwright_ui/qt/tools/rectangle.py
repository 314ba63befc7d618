"""Rectangles at any angle: one side and then the width, or an upright one by its diagonal."""

from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.editing_tool import EditingTool

#: A shorter drag is a click with an unsteady hand.
_LEAST_DRAG = 8


class RectangleTool(EditingTool):
    title, symbol, shortcut = "Rectangle", "vector-rectangle", "R"
    hint = "Click both ends of one side, at any angle, then the opposite side. Or drag an upright rectangle."
    creates = True

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._side: list[Floats] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._side)

    def _upright(self, first: Floats, opposite: Floats) -> Any:
        lens = self.view.lens
        (left, top), (right, bottom) = lens.to_screen(np.array([first, opposite]))
        second, fourth = lens.to_world(np.array([(right, top), (left, bottom)]))
        return shapely.Polygon([first, second, opposite, fourth])

    def _turned(self, across: Floats) -> Any:
        lens = self.view.lens
        first, second, third = lens.to_screen(np.array([*self._side, across]))
        normal = (second - first)[::-1] * (-1, 1)
        width = normal * ((third - first) @ normal) / (normal @ normal)
        return shapely.Polygon([*self._side, *lens.to_world(np.array([second + width, first + width]))])

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        snapped = self.snap(at)
        xy = at.xy if snapped is None else snapped
        shapes = [self._turned(xy)] if len(self._side) == 2 else []
        if dragged_from and not self._side:
            shapes = [self._upright(self.place(dragged_from), xy)]
        line = np.array([self._side[0], xy]) if len(self._side) == 1 else np.empty((0, 2))
        self.show(shapes=np.array(shapes, object), line=line, corners=np.reshape(self._side, (-1, 2)), snapped=snapped)

    def click(self, at: Pointer) -> None:
        xy = self.place(at)
        if len(self._side) == 2:
            self._add(self._turned(xy))
        elif not self._side or (xy != self._side[0]).any():
            self._side.append(xy)
            self.move(at, None)

    def drag(self, start: Pointer, end: Pointer) -> None:
        gap = end.position - start.position
        if self._side:
            self.click(end)
        elif min(abs(gap.x()), abs(gap.y())) < 3 and gap.manhattanLength() > _LEAST_DRAG:
            self.click(start)  # No diagonal, so it is a side.
            self.click(end)
        elif gap.manhattanLength() <= _LEAST_DRAG:
            self.click(start)
        else:
            self._add(self._upright(self.place(start), self.place(end)))

    def _add(self, rectangle: Any) -> None:
        self.abandon()
        self.desk.add([rectangle])

    def right_click(self, at: Pointer) -> None:
        self.abandon()

    def take_back(self) -> bool:
        busy = self.is_busy
        del self._side[-1:]
        self.refresh()
        return busy

    def refresh(self) -> None:
        side = np.reshape(self._side, (-1, 2))
        self.show(line=side, corners=side)

    def abandon(self) -> None:
        self._side = []
        super().abandon()
