"""A table of the values in a label file, each with what it is to become."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem

from patchwright_ui.qt.theme import swatch


@dataclass(frozen=True)
class Value:
    text: str
    amount: str
    #: A class name, or None to leave it out.
    target: str | None
    colour: str | None = None


class ValueMap(QTableWidget):
    def __init__(self, amount: str, nothing: str) -> None:
        """`nothing` is the choice that leaves a value out."""
        super().__init__(0, 3)
        self._nothing, self._choices = nothing, QStringListModel(self)
        self._values: Sequence[Value] = ()
        self.boxes: dict[str, QComboBox] = {}
        self.setHorizontalHeaderLabels(["Value", amount, "Becomes"])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setMinimumSize(520, 220)

    def display(self, values: Sequence[Value], classes: Sequence[str]) -> None:
        self._values, self.boxes = values, {}
        self.setRowCount(0)
        self._choices.setStringList(
            list(dict.fromkeys([self._nothing, *classes, *(one.target for one in values if one.target)]))
        )
        self.setRowCount(len(values))
        for row, one in enumerate(values):
            self.setItem(row, 0, name := QTableWidgetItem(one.text or "(empty)"))
            self.setItem(row, 1, QTableWidgetItem(one.amount))
            if one.colour:
                name.setIcon(swatch(one.colour))
            box = self.boxes[one.text] = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
            box.setModel(self._choices)
            box.setCompleter(None)  # type: ignore[arg-type]
            box.setEditText(one.target or self._nothing)
            self.setCellWidget(row, 2, box)

    @property
    def chosen(self) -> dict[str, str | None]:
        """A name that was wiped out leaves the suggestion. The word for leaving out needs no brackets."""
        texts = {one.text: self.boxes[one.text].currentText().strip() or one.target for one in self._values}
        return {
            value: None if (text or "").strip("()").lower() in ("ignore", "skip") else text
            for value, text in texts.items()
        }
