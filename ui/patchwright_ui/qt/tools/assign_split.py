"""Overriding the split: click a region, or drag a rectangle."""

from functools import partial
from typing import Any

import pyqtgraph as pg
import shapely
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtWidgets import QGraphicsRectItem

from patchwright.learning.runs import Run
from patchwright.sampling.choices import assign_split, region_at, runs_affected
from patchwright.sampling.spec import SPLITS
from patchwright_services.reports import describe_affected
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.dialogs.messages import confirm, offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_NAMES
from patchwright_ui.qt.tools.tool import Tool


class AssignSplitTool(Tool):
    drags = True

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session)
        self._view = view
        self._band = QGraphicsRectItem()
        self._band.setPen(pg.mkPen("#ffffff", width=2, style=Qt.PenStyle.DashLine))
        self._band.hide()
        view.add(self._band)

    def click(self, point: QPointF, button: Qt.MouseButton) -> None:
        self.abandon()
        plan = self.session.plan
        if plan is not None and (found := region_at(plan, self.to_world(shapely.Point(point.toTuple())))):
            self._offer(point, *found)

    def move(self, point: QPointF, dragged_from: QPointF | None) -> None:
        if dragged_from is not None:
            self._band.setRect(QRectF(dragged_from, point).normalized())
            self._band.show()

    def drag(self, start: QPointF, end: QPointF) -> None:
        corners = shapely.MultiPoint([(round(point.x()), round(point.y())) for point in (start, end)])
        if corners.envelope.area:
            self._offer(end, self.to_world(corners.envelope), None)

    def abandon(self) -> None:
        self._band.hide()

    def _offer(self, point: QPointF, shape: Any, current: str | None) -> None:
        choices = {
            f"Move to {name.lower()}": partial(self._check, shape, split)
            for split, name in zip(SPLITS, SPLIT_NAMES, strict=True)
            if split != current
        }
        offer(self._view, self._view.to_screen(point.x(), point.y()), choices).aboutToHide.connect(self.abandon)

    def _check(self, shape: Any, split: str) -> None:
        def move() -> None:
            if (plan := self.session.plan) is not None:
                self.session.change(lambda _: assign_split(plan, shape, split))

        def checked(runs: list[Run]) -> None:
            names = [run.name for run in runs]
            if names or self.session.training.isRunning():
                confirm(self._view, "Move this ground?", describe_affected(names or ["now running"]), "Move", move)
            else:
                move()

        self.session.change(lambda project: runs_affected(project, shape, split), checked)
