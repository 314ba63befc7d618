"""Choosing what to compare."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from patchwright.comparing.setting_up import NOTHING_HELD_OUT, can_be_scored
from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.variants import EXPERIMENTS, Variant, distinct, experiment, variant
from patchwright.errors import PatchwrightError
from patchwright.learning.spec import TrainSpec
from patchwright.wording import counted
from patchwright_services.requests import CompareRequest
from patchwright_ui.qt.compare.variant_dialog import VariantDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import button, column, heading, label, plain_tip
from patchwright_ui.qt.widgets.spec_form import Choice, Number

_TICKED = Qt.CheckState.Checked


class SetupForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._spec = session, CompareSpec()
        self._variants: list[Variant] = []
        #: For the comparison alone: the project's own steps stay as they are.
        self._steps = session.settings.training.steps
        self.ready, self.variants, self.size_note = QComboBox(), QListWidget(), label("", "muted")
        for name, (title, _) in EXPERIMENTS.items():
            self.ready.addItem(title, name)
        self.ready.addItem("My own variants", None)
        self.ready.setToolTip("A ready set of variants. Each changes the project's settings in one respect.")
        self.ready.activated.connect(self._choose)
        self.variants.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.variants.setMinimumHeight(70)
        self.variants.itemChanged.connect(self._display)
        self.add = button("Add a variant…", self._ask, symbol="plus")
        self._step_count = Number(TrainSpec, "steps", self._set_steps, step=50)
        self._hiding = Choice(CompareSpec, "hiding", self._edit, {"random": "At random", "clumps": "In clumps"})
        self._controls = (
            Number(CompareSpec, "seeds", self._edit),
            Number(CompareSpec, "hide", self._edit, step=0.1, unit="%"),
            self._hiding,
            Choice(CompareSpec, "rank_by", self._edit, {"auto": "Auto", "iou": "IoU", "g_score": "G score"}),
        )
        choice = heading("Variants"), self.ready, self.variants, self.add
        layout = column(*choice, heading("Runs"), self._step_count, *self._controls, self.size_note)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._choose()

    def _choose(self) -> None:
        self._variants = []
        self.variants.clear()
        for one in experiment(name) if (name := self.ready.currentData()) else [variant()]:
            self._append(one)

    def _append(self, one: Variant) -> None:
        self._variants.append(one)
        with QSignalBlocker(self.variants):
            item = QListWidgetItem(one.name, self.variants)
            item.setCheckState(_TICKED)
            item.setToolTip(plain_tip(variant(**one.changes).name))
        self._display()

    def _ask(self) -> None:
        VariantDialog(self, self._session.settings, self._append).open()

    def _edit(self, **changes: Any) -> None:
        self._spec = self._spec.changed(**changes)
        self._display()

    def _set_steps(self, steps: int | None) -> None:
        self._steps = steps
        self._display()

    def _ticked(self) -> tuple[Variant, ...]:
        return tuple(one for n, one in enumerate(self._variants) if self.variants.item(n).checkState() == _TICKED)

    def _display(self) -> None:
        self._step_count.display(TrainSpec(steps=self._steps))
        for control in self._controls:
            control.display(self._spec)
        self._hiding.bar(None if self._spec.hide else "No labels are hidden.")
        runs = counted(len(self._ticked()) * self._spec.seeds, "run")
        self.size_note.setText(f"{runs}, one after another. You can stop and resume, and go on labelling meanwhile.")
        self.changed.emit()

    def obstacle(self) -> str | None:
        session = self._session
        if session.obstacle or session.plan is None:
            return session.obstacle
        if not can_be_scored(session.plan):
            return f"The project {NOTHING_HELD_OUT}."
        try:
            distinct(self._ticked(), session.settings)
        except PatchwrightError as error:
            return str(error)
        return None

    def request(self) -> CompareRequest:
        settings = self._session.settings
        settings = Variant("", {"steps": self._steps}).applied(settings)
        return CompareRequest(self._session.project.folder, settings, self._ticked(), self._spec)
