"""Clicking a patch to see it as the model gets it."""

import numpy as np
from PySide6.QtCore import QPointF, Qt

from patchwright_ui.qt.tools.tool import Tool


class InspectTool(Tool):
    cursor = Qt.CursorShape.ArrowCursor
    _under: list[int] | None = None

    def click(self, point: QPointF, button: Qt.MouseButton) -> None:
        """Select the patch centred nearest; clicking again steps through the others under the cursor."""
        plan, scene = self.session.plan, self.session.scene_index
        if plan is None or scene is None or button != Qt.MouseButton.LeftButton:
            return
        half = plan.spec.patch_size_px / 2
        offsets = np.abs(plan.patches.origin + half - np.array(point.toTuple()) / plan.scenes[scene].scale)
        rows = np.flatnonzero((plan.patches.scene == scene) & (offsets.max(axis=1) <= half))
        under = rows[np.argsort(np.hypot(*offsets[rows].T), kind="stable")].tolist()
        again = under == self._under and self.session.selected in under
        self._under = under
        self.session.select(
            under[(under.index(self.session.selected) + 1) % len(under) if again else 0] if under else None
        )

    def key(self, key: Qt.Key) -> None:
        if key == Qt.Key.Key_Escape:
            self.session.select(None)
