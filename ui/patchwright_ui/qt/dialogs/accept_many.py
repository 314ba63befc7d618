"""Choosing the confidence above which proposals are accepted."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QSpinBox, QWidget

from patchwright.arrays import Floats
from patchwright.wording import counted, listed
from patchwright_ui.qt.dialogs.form import FormDialog


class AcceptManyDialog(FormDialog):
    def __init__(
        self, parent: QWidget, free: Floats, held: Floats, *, locked: list[str], then: Callable[[float], None]
    ) -> None:
        """`free` and `held` are the confidences of the proposals on training ground and on held-out ground."""
        super().__init__(parent, "Accept many", "Accept")
        self._free, self._held, self._locked = free, held, locked
        self.box = QSpinBox(suffix=" %")
        self.box.setRange(1, 100)
        self.box.setValue(90)
        self.form.addRow("Confidence of at least", self.box)
        self.note.setMinimumHeight(5 * self.note.fontMetrics().lineSpacing())
        self.box.setFocus()
        self.box.selectAll()
        self.accepted.connect(lambda: then(self.box.value() / 100))
        self.box.valueChanged.connect(self._recount)
        self._recount()

    def _recount(self) -> None:
        free, held = (int(np.count_nonzero(some >= self.box.value() / 100)) for some in (self._free, self._held))
        added = f"{counted(free, 'unlabelled object')} will become labels, recorded as coming from a model."
        left = f"{held:,} more on held-out ground are left for you to judge, so that scores stay honest."
        locked = [f"Locked classes are left alone: {listed(self._locked, 3)}."] * bool(self._locked)
        self.note.setText("\n".join([added, *[left] * bool(held), *locked, "Undo takes them all back in one step."]))
        self.go.setEnabled(free > 0)
