"""Making the split anew."""

from PySide6.QtWidgets import QSpinBox, QWidget

from patchwright.learning.runs import list_runs
from patchwright_services.reports import describe_affected
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import label


class RemakeSplitDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Remake the split", "Remake")
        _, val, test = session.settings.sampling.split
        self.val, self.test = (QSpinBox(suffix=" %", maximum=45, singleStep=5, value=share) for share in (val, test))
        self._train = label()
        self.form.addRow("Training", self._train)
        self.form.addRow("Validation", self.val)
        self.form.addRow("Test", self.test)
        runs = [run.name for run in list_runs(session.project.folder)]
        text = "All ground is assigned anew from today's labels, and your own changes to the split are dropped."
        self.note.setText(f"{text} {describe_affected(runs) if runs else ''}")
        for box in (self.val, self.test):
            box.valueChanged.connect(self._show_rest)
        self.accepted.connect(lambda: session.remake_split(self._shares))
        self._show_rest()

    @property
    def _shares(self) -> tuple[int, int, int]:
        return 100 - self.val.value() - self.test.value(), self.val.value(), self.test.value()

    def _show_rest(self) -> None:
        self._train.setText(f"{self._shares[0]} % of the labels")
