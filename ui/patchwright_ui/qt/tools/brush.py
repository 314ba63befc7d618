"""The brush and the eraser. A stroke becomes a polygon."""

from typing import Any

import numpy as np
import shapely
from PySide6.QtCore import Qt

from patchwright.arrays import Floats
from patchwright_services import operations
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.editing_tool import EditingTool
from patchwright_ui.qt.widgets.basics import label, reset_for, slider


class StrokeTool(EditingTool):
    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self.size = slider(4, 160, 24, self.refresh, tip="The width in screen points (, and .)")
        self.options = [label("Size", wrap=False), self.size, reset_for(self.size)]
        self._stroke: list[Floats] = []
        self._at: Pointer | None = None

    def use(self, stroke: Any, first_dab: Any) -> None:
        raise NotImplementedError

    @property
    def is_busy(self) -> bool:
        return bool(self._stroke)

    def press(self, at: Pointer) -> None:
        self._stroke = [at.xy]

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        self._at = at
        if self._stroke and dragged_from:
            self._stroke.append(at.xy)
        self.refresh()

    def click(self, at: Pointer) -> None:
        stroke, self._stroke = self._stroke, []
        if stroke:
            lens, radius = self.view.lens, self.size.value() / 2
            path = lens.on_screen(shapely.LineString([*stroke, at.xy])).simplify(0.5)
            swept = path.buffer(radius, quad_segs=6).simplify(min(0.4, radius / 10))
            self.refresh()
            self.use(lens.in_world(swept), lens.in_world(shapely.Point(path.coords[0]).buffer(radius)))

    def drag(self, start: Pointer, end: Pointer) -> None:
        self.click(end)

    def key(self, key: Qt.Key) -> None:
        if step := {Qt.Key.Key_Comma: -1, Qt.Key.Key_Period: 1}.get(key):
            self.size.setValue(round(self.size.value() * 1.25**step))
        super().key(key)

    def leave(self) -> None:
        self._at = None
        self.refresh()

    def refresh(self) -> None:
        self.show(
            line=np.reshape(self._stroke or ([self._at.xy] if self._at else []), (-1, 2)), brush=self.size.value()
        )

    def abandon(self) -> None:
        self._stroke, self._at = [], None
        super().abandon()


class BrushTool(StrokeTool):
    title, symbol, shortcut = "Brush", "brush", "B"
    hint = "Drag to paint. A stroke that starts on a shape of the same class extends it."
    creates = True

    def use(self, stroke: Any, first_dab: Any) -> None:
        operations.paint(self.desk, stroke, first_dab)


class EraserTool(StrokeTool):
    title, symbol, shortcut = "Eraser", "eraser", "E"
    hint = "Drag to erase from the selection, or with none, from every shape that is not locked."

    def use(self, stroke: Any, first_dab: Any) -> None:
        operations.erase(self.desk, stroke)
