"""Tools that take a line or a ring, vertex by vertex or freehand: polygon, hole, reshape and split."""

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright_services import operations
from patchwright_services.lens import SNAP_POINTS, Lens
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.editing_tool import EditingTool

#: A freehand stroke is simplified by this many screen points.
_TREMOR = 0.9


def steadied(lens: Lens, stroke: list[Floats]) -> list[Floats]:
    """A freehand stroke with few vertices. Its ends stay to the last bit, since they may be snapped."""
    smooth = shapely.get_coordinates(lens.on_screen(shapely.LineString(stroke)).simplify(_TREMOR))
    return [stroke[0], *lens.to_world(smooth[1:-1]), stroke[-1]]


class TraceTool(EditingTool):
    #: Whether it takes a ring.
    closed: bool

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._vertices: list[Floats] = []
        self._stroke: list[Floats] | None = None
        self._at: Pointer | None = None

    def use(self, xy: Floats) -> None:
        raise NotImplementedError

    @property
    def is_busy(self) -> bool:
        return bool(self._vertices or self._stroke)

    def _closes(self, at: Pointer) -> bool:
        """A click nearer to another vertex is one more corner of a small shape."""
        if not self.closed or len(self._vertices) < 3:
            return False
        lens = self.view.lens
        gaps = np.hypot(*(lens.to_screen(np.array(self._vertices)) - lens.to_screen(at.xy)).T)
        return bool(gaps[0] <= min(0.7 * SNAP_POINTS, gaps[1:].min() / 2))

    def _add(self, xy: Floats) -> None:
        if not self._vertices or (xy != self._vertices[-1]).any():
            self._vertices.append(xy)

    def press(self, at: Pointer) -> None:
        """A vertex goes where the button went down: in quick work the mouse has moved on before it comes up."""
        self._at = at
        if at.shift:
            self._stroke = [self.place(at)]
        elif self._closes(at):
            self.finish()
        else:
            self._add(self.place(at))
        self.refresh()

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        self._at = at
        if self._stroke is not None and dragged_from:
            self._stroke.append(at.xy)
        self.refresh()

    def click(self, at: Pointer) -> None:
        if self._stroke is not None:
            self._add(self._stroke[0])
        self._stroke = None

    def drag(self, start: Pointer, end: Pointer) -> None:
        if self._stroke is not None:
            for xy in steadied(self.view.lens, [*self._stroke, self.place(end)]):
                self._add(xy)
            self._stroke = None
            self.refresh()

    def double_click(self, at: Pointer) -> None:
        self.finish()

    def finish(self) -> None:
        if len(self._vertices) >= (3 if self.closed else 2):
            xy = np.array(self._vertices)
            self.admit()  # The class may have changed meanwhile. If it is refused, the vertices stay.
            self.abandon()
            self.use(xy)

    def take_back(self) -> bool:
        busy = self.is_busy
        del self._vertices[-1:]
        self.refresh()
        return busy

    def leave(self) -> None:
        self._at = None
        self.refresh()

    def refresh(self) -> None:
        at, xy, snapped = self._at, [*self._vertices, *(self._stroke or ())], None
        if at and self._stroke is None:
            snapped = self._vertices[0] if self._closes(at) else self.snap(at)
            xy.append(at.xy if snapped is None else snapped)
        ring = [shapely.Polygon(xy)] if self.closed and len(xy) > 2 else []
        self.show(
            shapes=np.array(ring, object),
            line=np.reshape([] if ring else xy, (-1, 2)),
            corners=np.reshape(self._vertices if len(self._vertices) < 60 else self._vertices[:1], (-1, 2)),
            snapped=snapped,
        )

    def abandon(self) -> None:
        self._vertices, self._stroke, self._at = [], None, None
        super().abandon()


class PolygonTool(TraceTool):
    title, symbol, shortcut = "Polygon", "vector-polygon", "P"
    hint = (
        "Click the corners, or Shift+drag to draw freehand. Enter or a right click finishes; Backspace takes one back."
    )
    creates = closed = True

    def use(self, xy: Floats) -> None:
        self.desk.add([shapely.Polygon(xy)])


class HoleTool(TraceTool):
    title, symbol, shortcut = "Hole", "circle-double", "U"
    hint = "Draw a ring inside a shape. Enter or a right click finishes."
    closed = True

    def use(self, xy: Floats) -> None:
        operations.cut_hole(self.desk, shapely.Polygon(xy))


class ReshapeTool(TraceTool):
    title, symbol, shortcut = "Reshape", "vector-polyline-edit", "W"
    hint = "Draw a line that crosses an outline twice, and the outline follows it. Enter or a right click finishes."
    closed = False

    def use(self, xy: Floats) -> None:
        operations.reshape(self.desk, xy)


class SplitTool(TraceTool):
    title, symbol, shortcut = "Split shapes", "content-cut", "X"
    hint = "Draw a line right across the shapes to split. Enter or a right click finishes."
    closed = False

    def use(self, xy: Floats) -> None:
        operations.split(self.desk, xy)
