"""A run's final scores."""

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.progress import Trained
from patchwright_services.reports import describe_training, object_table, score_table
from patchwright_ui.qt.widgets.basics import column, label, row
from patchwright_ui.qt.widgets.table import Rows, table_view


class ReportPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary, self.ground = label("", "muted"), QComboBox()
        self.ground.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.ground.setToolTip("Which scores are shown.")
        self.ground.activated.connect(self._fill)
        self.model = Rows((), self)
        self.table = table_view(self.model, ())
        self.table.horizontalHeader().setMinimumSectionSize(64)
        self.table.setToolTip(
            "The columns that begin with 'as' count each class's pixels by what was predicted.\n"
            "An object matches a label of its class if their IoU is at least 0.5."
        )
        top = row(self.summary, self.ground, spacing=12)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.table, margin=8))
        self._tables: list[list[list[str]]] = []
        self.display(None)

    def display(self, result: Trained | None) -> None:
        metrics = result.metrics if result else None
        grounds = {"Test ground": metrics.test, "Validation ground": metrics.val} if metrics else {}
        tables = {name: score_table(scores) for name, scores in grounds.items() if scores}
        tables |= {f"{name}, by object": object_table(s) for name, s in grounds.items() if s and s.objects}
        self._tables = list(tables.values())
        self.ground.clear()
        self.ground.addItems(list(tables))
        self.ground.setVisible(bool(self._tables))
        self.summary.setText(
            " ".join(describe_training(result))
            if result
            else "Press Train, in the Train tab. The scores show here when the run ends."
        )
        self._fill()

    def _fill(self) -> None:
        self.model.show_table(self._tables[self.ground.currentIndex()] if self._tables else [])
        self.table.resizeColumnsToContents()
        self.table.setColumnWidth(0, self.table.columnWidth(0) + 16)
