"""The training settings."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.learning.runs import Run
from patchwright.learning.spec import AUTO, ENCODERS, TrainSpec
from patchwright.presets import PRESETS, preset_of, with_preset
from patchwright_ui.qt.dialogs.files import ask_files
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, column, label, reset_button, row, show_reset
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Choice, Number, Switch, display_all

LOSSES = {"dice_ce": "Dice + CE", "ce": "Cross-entropy"}
ENCODER_NAMES = {name: name for name in (AUTO, *ENCODERS)}
NETWORKS = {"light_unet": "Light U-Net", "unet": "U-Net", "deeplabv3plus": "DeepLabV3+", "segformer": "SegFormer"}
_DEVICES = {"auto": "Best available", "cuda": "NVIDIA GPU", "mps": "Apple GPU", "cpu": "CPU"}


class RecipeForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        edit = partial(session.adjust, "training")
        number, switch = partial(Number, TrainSpec, edited=edit), partial(Switch, TrainSpec, edited=edit)
        choice = partial(Choice, TrainSpec, edited=edit)
        self.preset = QComboBox(placeholderText="custom")
        self.preset.addItems(list(PRESETS))
        self.preset.setFixedWidth(150)
        self.preset.setToolTip("Sets the network, its schedule, the augmentation and the sampling rules.")
        self.preset.textActivated.connect(lambda name: session.adopt_settings(with_preset(session.settings, name)))
        self._start = Choice(TrainSpec, "start_from", self._start_from, {})
        #: An earlier model decides these.
        self._new_model = (
            choice("architecture", names=NETWORKS),
            choice("encoder", names=ENCODER_NAMES),
            switch("pretrained"),
        )
        self.advanced = Fold(
            "Advanced",
            *self._new_model,
            number("batch_size"),
            choice("schedule", names={"one_cycle": "One cycle", "plateau": "Plateau", "constant": "Constant"}),
            number("epochs"),
            number("learning_rate", step=1e-4, decimals=6),
            number("encoder_rate", step=1e-4, decimals=6),
            number("weight_decay", step=1e-5, decimals=6),
            choice("loss", names=LOSSES),
            switch("class_weights"),
            switch("doubt"),
            choice("device", names=_DEVICES),
            number("processes"),
            number("at_once"),
        )
        self._reset = reset_button(lambda: self.preset.textActivated.emit("default"))
        preset = row(label("Preset", wrap=False), STRETCH, self.preset, self._reset, spacing=3)
        self.setLayout(column(preset, self._start, number("steps", step=50), self.advanced, spacing=8))
        session.settings_changed.connect(self._display)

    def list_runs(self, runs: Sequence[Run]) -> None:
        titles = {run.name: run.title for run in runs if run.best_model.exists()}
        self._start.offer({None: "A new model", **titles, "": "A model file…"})
        self._display()

    def _start_from(self, start_from: str | None) -> None:
        if start_from == "":
            self._display()
            ask_files(self, "A model to fine-tune", [".safetensors"], lambda paths: self._start_from(str(paths[0])))
        else:
            self._session.adjust("training", start_from=start_from)

    def _display(self) -> None:
        settings = self._session.settings
        display_all(self, settings.training)
        self.preset.setCurrentIndex(self.preset.findText(preset_of(settings) or ""))
        show_reset(self._reset, is_default=preset_of(settings) == "default")
        for control in self._new_model:
            control.bar(settings.training.start_from and "The model that is fine-tuned decides this.")
