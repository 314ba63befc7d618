"""Drawing and removing complete areas."""

import pyqtgraph as pg
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from patchwright.geometry import repaired
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.tool import Tool


class CompleteAreaTool(Tool):
    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session)
        self._view = view
        self._vertices: list[QPointF] = []
        self._outline = QGraphicsPolygonItem()
        self._outline.setPen(pg.mkPen("#7dff8a", width=2))
        self._outline.setBrush(QColor(125, 255, 138, 40))
        view.add(self._outline)

    def click(self, point: QPointF, button: Qt.MouseButton) -> None:
        if button == Qt.MouseButton.RightButton:
            self._finish() if self._vertices else self._offer_removal(point)
        elif button == Qt.MouseButton.LeftButton:
            if len(self._vertices) > 2 and self._is_near(point, self._vertices[0]):
                self._finish()
            else:
                self._vertices.append(point)
                self.move(point, None)

    def _is_near(self, first: QPointF, second: QPointF) -> bool:
        gap = self._view.to_screen(first.x(), first.y()) - self._view.to_screen(second.x(), second.y())
        return gap.manhattanLength() <= 10

    def double_click(self, point: QPointF) -> None:
        self._finish()

    def move(self, point: QPointF, dragged_from: QPointF | None) -> None:
        if self._vertices:
            self._outline.setPolygon(QPolygonF([*self._vertices, point]))

    def key(self, key: Qt.Key) -> None:
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif key == Qt.Key.Key_Backspace:
            del self._vertices[-1:]
            self._outline.setPolygon(QPolygonF(self._vertices))
        elif key == Qt.Key.Key_Escape:
            self.abandon()

    def abandon(self) -> None:
        self._vertices = []
        self._outline.setPolygon(QPolygonF())

    def _finish(self) -> None:
        if len(self._vertices) > 2:
            area = repaired(self.to_world(shapely.Polygon([vertex.toTuple() for vertex in self._vertices])))
            self.abandon()
            if not area.is_empty:
                self.session.change(lambda project: project.add_complete_areas([area]))

    def _offer_removal(self, point: QPointF) -> None:
        place = self.to_world(shapely.Point(point.toTuple()))
        if self.session.project.complete.intersects(place):
            offer(
                self._view,
                self._view.to_screen(point.x(), point.y()),
                {"Remove this complete area": lambda: self.session.change(lambda p: p.remove_complete_areas(place))},
            )
