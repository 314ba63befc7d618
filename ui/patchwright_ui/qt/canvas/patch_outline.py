"""An outline that picks one patch out of the others."""

import pyqtgraph as pg
from PySide6.QtWidgets import QGraphicsRectItem

from patchwright_ui.qt.session import Session


class PatchOutline(QGraphicsRectItem):
    def __init__(self, session: Session, *, width: float) -> None:
        super().__init__()
        self._session = session
        self.setPen(pg.mkPen("#000000b0", width=width + 2))
        self._line = QGraphicsRectItem(self)
        self._line.setPen(pg.mkPen("#ffffff", width=width))
        self.hide()

    def surround(self, patch: int | None) -> None:
        """A row of the present plan, or nothing."""
        plan, scene = self._session.plan, self._session.scene_index
        self.hide()
        if plan is not None and patch is not None and scene is not None and plan.patches.scene[patch] == scene:
            left, top, right, bottom = (plan.bounds[patch] * plan.scenes[scene].scale).tolist()
            for item in (self, self._line):
                item.setRect(left, top, right - left, bottom - top)
            self.show()
