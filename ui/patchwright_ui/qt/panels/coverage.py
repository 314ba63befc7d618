"""The list of objects by what the model sees of them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox

from patchwright.sampling.coverage import CUT, MISSED, REASONS, STATUSES, TOO_LARGE, WHOLE
from patchwright.sampling.plan import PatchPlan
from patchwright.wording import counted
from patchwright_services.objects_list import ObjectRows, object_rows
from patchwright_ui.qt.canvas.drawing import STATUS_COLOURS
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_NAMES, swatch
from patchwright_ui.qt.widgets.basics import column, label, row
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.table import Index, Rows, table_view

_FILTERS = {
    "Not whole": (CUT, TOO_LARGE, MISSED),
    "Missed": (MISSED,),
    "Cut": (CUT,),
    "Too large": (TOO_LARGE,),
    "Whole": (WHOLE,),
    "All objects": (WHOLE, CUT, TOO_LARGE, MISSED),
}
#: Each column's title, its field of `ObjectRows`, and its width.
_COLUMNS = (
    ("Label", "id", 60),
    ("Class", "value", 90),
    ("Coverage", "status", 95),
    ("Length (px)", "length_px", 95),
    ("Scene", "scene", 130),
    ("Split", "split", 80),
    ("Reason", "reason", 200),
)


def _text(plan: PatchPlan, rows: ObjectRows, number: int, section: int) -> str:
    field = _COLUMNS[section][1]
    value = int(getattr(rows, field)[number])
    match field:
        case _ if value < 0:
            return "–"
        case "value":
            return next(one.name for one in plan.project.classes if one.value == value)
        case "status":
            return STATUSES[value]
        case "scene":
            return plan.scenes[value].name
        case "split":
            return SPLIT_NAMES[value]
        case "reason":
            return REASONS[value][1]
    return str(value)


def _picture(rows: ObjectRows, number: int, section: int) -> object:
    return swatch(STATUS_COLOURS[rows.status[number]]) if _COLUMNS[section][1] == "status" else None


class CoveragePanel(LazyWidget):
    #: The user went to an object.
    visited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.plan_changed)
        self._session, self._lane = session, session.new_lane()
        self.model = Rows([title for title, _, _ in _COLUMNS], self)
        self._shown: tuple[PatchPlan, ObjectRows] | None = None
        self.filter, self._hint = QComboBox(), label("", "muted")
        self.filter.setToolTip("Which objects are listed.")
        self.filter.addItems(list(_FILTERS))
        self.filter.currentIndexChanged.connect(self.refresh)
        self.table = table_view(self.model, [width for _, _, width in _COLUMNS])
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(2, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self.refresh)
        self.table.selectionModel().currentRowChanged.connect(self._visit)
        top = row(self.filter, self._hint, spacing=12)
        top.setStretch(1, 1)
        self.setLayout(column(top, self.table, margin=8))

    def refresh(self) -> None:
        plan, header = self._session.plan, self.table.horizontalHeader()
        if plan is None:
            self.model.show()
            self._hint.setText(self._session.obstacle or "")
            return
        statuses, field = _FILTERS[self.filter.currentText()], _COLUMNS[header.sortIndicatorSection()][1]
        sign = 1 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1

        def ordered() -> ObjectRows:
            rows = object_rows(plan, statuses)
            return rows[np.argsort(sign * getattr(rows, field), kind="stable")]

        def show(rows: ObjectRows) -> None:
            self._shown = plan, rows
            self.model.show(len(rows), partial(_text, plan, rows), partial(_picture, rows))
            self._hint.setText(f"{counted(len(rows), 'object')}.{' Select one to go there.' if len(rows) else ''}")

        self._lane.run(ordered, show, key="rows")

    def _visit(self, index: Index) -> None:
        if self._shown is None or not index.isValid():
            return
        plan, rows = self._shown
        target = int(rows.label[index.row()])
        if (piece := plan.coverage.piece[target]) >= 0:
            self._session.zoom_to(plan, int(rows.scene[index.row()]), plan.layout.pieces.label_box[piece])
        else:
            # On no ground, but perhaps on or beside a scene.
            near = ((n, labels) for n, labels in enumerate(plan.layout.placed) if target in labels.rows)
            if found := next(near, None):
                scene, labels = found
                self._session.zoom_to(plan, scene, labels.bounds[np.searchsorted(labels.rows, target)])
        self.visited.emit()
