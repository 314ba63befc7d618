"""Overriding the split: click a region, or drag a rectangle."""

from functools import partial
from typing import Any

import pyqtgraph as pg
import shapely
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGraphicsRectItem

from patchwright.learning.runs import Run
from patchwright.sampling.choices import assign_split, region_at, runs_affected
from patchwright.sampling.spec import SPLITS
from patchwright_services.reports import describe_affected
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.dialogs.messages import confirm, offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_NAMES
from patchwright_ui.qt.tools.tool import Tool


class AssignSplitTool(Tool):
    title, symbol, shortcut = "Training or held out", "view-dashboard-outline", "T"
    hint = "Click a region, or drag a rectangle, to move that ground to training, validation or test."

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._band = QGraphicsRectItem()
        self._band.setPen(pg.mkPen("#ffffff", width=2, style=Qt.PenStyle.DashLine))
        self._band.hide()
        view.add(self._band)

    def click(self, at: Pointer) -> None:
        self.abandon()
        plan = self.session.plan
        if plan is not None and (found := region_at(plan, shapely.Point(at.xy))):
            self._offer(at, *found)

    def right_click(self, at: Pointer) -> None:
        self.click(at)

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        if dragged_from is not None:
            self._band.setRect(QRectF(dragged_from.pixel, at.pixel).normalized())
            self._band.show()

    def drag(self, start: Pointer, end: Pointer) -> None:
        corners = shapely.MultiPoint([(round(at.pixel.x()), round(at.pixel.y())) for at in (start, end)])
        if corners.envelope.area:
            self._offer(end, self.to_world(corners.envelope), None)

    def abandon(self) -> None:
        self._band.hide()

    def _offer(self, at: Pointer, shape: Any, current: str | None) -> None:
        choices = {
            f"Move to {name.lower()}": partial(self._check, shape, split)
            for split, name in zip(SPLITS, SPLIT_NAMES, strict=True)
            if split != current
        }
        offer(self.view, at.position, choices).aboutToHide.connect(self.abandon)

    def _check(self, shape: Any, split: str) -> None:
        def move() -> None:
            if (plan := self.session.plan) is not None:
                self.session.change(lambda _: assign_split(plan, shape, split))

        def checked(runs: list[Run]) -> None:
            names = [run.name for run in runs]
            if names or self.session.training.isRunning():
                confirm(self.view, "Move this ground?", describe_affected(names or ["now running"]), "Move", move)
            else:
                move()

        self.session.change(lambda project: runs_affected(project, shape, split), checked)
