"""Pointing at a patch to pick it out, and clicking it to see it as the model gets it."""

import numpy as np
from PySide6.QtCore import QPointF, Qt

from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.patch_outline import PatchOutline
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.tool import Tool


class InspectTool(Tool):
    title, symbol, shortcut = "Inspect", "image-search-outline", "I"
    hint = "Drag to pan. Click a patch to see it as the model gets it."
    cursor = Qt.CursorShape.ArrowCursor
    drags = False

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._last_click: list[int] = []
        self._hover = PatchOutline(session, width=1.5)
        view.add(self._hover)
        session.plan_changed.connect(self.leave)

    def _under(self, point: QPointF) -> list[int]:
        """The patches that hold a point, those centred nearest first."""
        plan, scene = self.session.plan, self.session.scene_index
        if plan is None or scene is None:
            return []
        half, patches = plan.spec.patch_size_px / 2, plan.patches
        centred = np.array(point.toTuple()) / plan.scenes[scene].scale - half
        rows = np.flatnonzero(np.abs(patches.col - centred[0]) <= half)
        rows = rows[(patches.scene[rows] == scene) & (np.abs(patches.row[rows] - centred[1]) <= half)]
        return list(rows[np.argsort(np.hypot(*(patches.origin[rows] - centred).T), kind="stable")].tolist())

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        under = self._under(at.pixel) if "footprints" in self.view.shown else []
        self._hover.surround(under[0] if under else None)

    def click(self, at: Pointer) -> None:
        """Clicking the same place again steps through the other patches there."""
        under, selected = self._under(at.pixel), self.session.selected
        turn = under.index(selected) + 1 if under == self._last_click and selected in under else 0
        self._last_click = under
        self.session.select(under[turn % len(under)] if under else None)

    def key(self, key: Qt.Key) -> None:
        if key == Qt.Key.Key_Escape:
            self.session.select(None)

    def leave(self) -> None:
        self._hover.hide()

    def abandon(self) -> None:
        self.leave()
