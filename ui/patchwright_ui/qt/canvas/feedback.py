"""What a tool shows while it works: previews, lines and handles, the same size at any zoom."""

from dataclasses import dataclass, field

import numpy as np
import pyqtgraph as pg
import shapely
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from patchwright.arrays import Floats, Shapes
from patchwright.geometry import polygon_parts
from patchwright_services.lens import Lens
from patchwright_ui.qt.canvas.screen_rings import joined_path
from patchwright_ui.qt.canvas.sketch import HALO


def _none() -> Floats:
    return np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Feedback:
    """Coordinates are the project's."""

    colour: str = "#ffffff"
    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))
    line: Floats = field(default_factory=_none)
    #: The line is a brush stroke this many screen points wide, and its last point shows the brush.
    brush: float = 0
    corners: Floats = field(default_factory=_none)
    midpoints: Floats = field(default_factory=_none)
    #: A picked corner, a click that adds, or the knob that turns the selection.
    knobs: Floats = field(default_factory=_none)
    crosses: Floats = field(default_factory=_none)
    snapped: Floats | None = None
    #: The opacity of the shapes' inside.
    fill: float = 0.2


class FeedbackItem(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.shown = Feedback()
        self._lens: Lens | None = None

    def display(self, feedback: Feedback, lens: Lens | None) -> None:
        self.shown, self._lens = feedback, lens
        self.update()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def paint(self, painter: QPainter, *_: object) -> None:
        if (lens := self._lens) is None:
            return
        shown, matrix, colour = self.shown, painter.worldTransform(), QColor(self.shown.colour)

        def placed(xy: Floats) -> Floats:
            pixels = lens.scene.points_to_pixels(xy.reshape(-1, 2), lens.crs)
            return np.asarray(pixels * (matrix.m11(), matrix.m22()) + (matrix.dx(), matrix.dy()))

        def points(xy: Floats) -> list[QPointF]:
            return [QPointF(x, y) for x, y in placed(xy).tolist()]

        painter.setWorldMatrixEnabled(False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        tint = QColor(colour)
        tint.setAlphaF(0.45 if shown.brush else shown.fill)
        xy, ring = shapely.get_coordinates(shapely.get_rings(polygon_parts(shown.shapes)[0]), return_index=True)
        path = joined_path(placed(xy), ring)
        painter.fillPath(path, tint)
        line = joined_path(placed(shown.line), np.zeros(len(shown.line), np.int64))
        if shown.brush:
            round_ends = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
            painter.strokePath(line, QPen(tint, shown.brush, *round_ends))
            for centre in points(shown.line[-1:]):
                path.addEllipse(centre, shown.brush / 2, shown.brush / 2)
        else:
            path.addPath(line)
        if path.elementCount() < 1000:  # Wide pens are slow on long paths.
            painter.strokePath(path, QPen(HALO, 3.4))
        painter.strokePath(path, QPen(colour, 1.6 if path.elementCount() < 1000 else 0))

        painter.setPen(QPen(QColor("#08111f"), 1))
        painter.setBrush(QColor(255, 255, 255, 150))
        for point in points(shown.midpoints):
            painter.drawEllipse(point, 3, 3)
        painter.setBrush(QColor("#ffffff"))
        for point in points(shown.corners):
            painter.drawRect(QRectF(point.x() - 3.5, point.y() - 3.5, 7, 7))
        for xy, fill in ((shown.knobs, "#5aa4ff"), (shown.crosses, "#ff3b3b")):
            painter.setBrush(QColor(fill))
            for point in points(xy):
                painter.drawEllipse(point, 5.5, 5.5)
        if shown.snapped is not None:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor("#ff4fd8"), 2))
            (point,) = points(shown.snapped)
            painter.drawPolygon(QPolygonF([point + QPointF(*tip) for tip in ((8, 0), (0, 8), (-8, 0), (0, -8))]))
        painter.setWorldMatrixEnabled(True)
