"""Asking for one more variant."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from patchwright.augment.spec import AugmentSpec
from patchwright.comparing.variants import Variant, variant
from patchwright.learning.spec import TrainSpec
from patchwright.sampling.spec import SamplingSpec
from patchwright.settings import Settings
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.panels.recipe import ENCODER_NAMES, LOSSES, NETWORKS
from patchwright_ui.qt.theme import STRATEGY_NAMES
from patchwright_ui.qt.widgets.basics import STRETCH, column, row
from patchwright_ui.qt.widgets.spec_form import Choice, Control, Number, Switch


class VariantDialog(FormDialog):
    def __init__(self, parent: QWidget, base: Settings, then: Callable[[Variant], None]) -> None:
        super().__init__(parent, "Add a variant", "Add")
        self._base = base
        self._changes: dict[str, Any] = {}
        self.name = QLineEdit(maxLength=200)
        share = partial(Number, edited=self._edit, step=0.05, unit="%")
        self._controls: dict[str, list[Control]] = {
            "sampling": [
                Choice(SamplingSpec, "strategy", self._edit, STRATEGY_NAMES),
                Number(SamplingSpec, "patch_size_px", self._edit, step=32, unit="px"),
                share(SamplingSpec, "background_ratio"),
            ],
            "augment": [
                *(share(AugmentSpec, name) for name in ("p_mosaic", "p_paste", "colour_jitter")),
                Switch(AugmentSpec, "flips", self._edit),
            ],
            "training": [
                Choice(TrainSpec, "architecture", self._edit, NETWORKS),
                Choice(TrainSpec, "encoder", self._edit, ENCODER_NAMES),
                Number(TrainSpec, "learning_rate", self._edit, step=1e-4, decimals=6),
                Choice(TrainSpec, "loss", self._edit, LOSSES),
                *(Switch(TrainSpec, name, self._edit) for name in ("class_weights", "doubt")),
            ],
        }
        sampling, augment, training = self._controls.values()
        self.form.addRow(row(column(*sampling, *augment), column(*training, STRETCH), spacing=24))
        self.form.addRow("Name", self.name)
        self.note.setText("What you leave as it is follows the project's settings.")
        self.accepted.connect(lambda: then(variant(self.name.text(), **self._changes)))
        self._edit()

    def _edit(self, **changes: Any) -> None:
        own = {name: value for spec in vars(self._base).values() for name, value in spec}
        self._changes = {name: value for name, value in (self._changes | changes).items() if value != own[name]}
        chosen = variant(**self._changes)
        self.name.setPlaceholderText(chosen.name)
        for group, spec in vars(chosen.applied(self._base)).items():
            for control in self._controls[group]:
                control.display(spec)
