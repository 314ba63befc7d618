"""Training with one click, and looking back at earlier runs."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.learning.runs import Run, list_runs
from patchwright.learning.spec import ENCODERS, TrainSpec
from patchwright.presets import PRESETS, with_preset
from patchwright.progress import Epoch, Event, Failed, Notice, Started, Step, Trained
from patchwright.wording import duration
from patchwright_services.reports import describe_training, ratio
from patchwright_services.worker import TrainRequest
from patchwright_ui.qt.dialogs.files import reveal
from patchwright_ui.qt.panels.curves import CurvesPanel
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, button, column, heading, label, row, show_text
from patchwright_ui.qt.widgets.figures import Figures
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Choice, Number, Switch, display_all

_DEVICES = {"auto": "Best available", "cuda": "NVIDIA GPU", "mps": "Apple GPU", "cpu": "CPU"}


class TrainPanel(QWidget):
    def __init__(self, session: Session, curves: CurvesPanel) -> None:
        super().__init__()
        self._session, self._curves = session, curves
        self._steps = 0
        self._values: dict[str, object] = {}
        edit = partial(session.adjust, "training")
        self.controls = JobControls(session, session.training, self._request, verb="Train", symbol="play")
        self.figures = Figures({"step": "steps", "best": "best val. IoU", "speed": "patches/s"})
        self.device, self._notices = label("", "muted"), label("", "warning")
        self.preset = QComboBox(placeholderText="custom")
        self.preset.addItems(list(PRESETS))
        self.preset.setFixedWidth(150)
        self.preset.setToolTip("Sets the network, its schedule, the augmentation and the sampling rules.")
        self.preset.textActivated.connect(self._apply_preset)
        self.runs = QComboBox(placeholderText="None yet")
        self.runs.activated.connect(self._reopen)
        self._reveal = button("", lambda: reveal(self.runs.currentData().folder), symbol="folder-open-outline")
        self._reveal.setToolTip("Open the run's folder, which holds its models")
        runs = row(self.runs, self._reveal)
        runs.setStretch(0, 1)
        steps = Number(TrainSpec, "steps", edit, step=50)
        self.setLayout(
            column(
                self.controls,
                self.device,
                self.figures,
                heading("Model"),
                row(label("Preset", wrap=False), STRETCH, self.preset),
                Choice(TrainSpec, "encoder", edit, {name: name for name in ENCODERS}),
                steps,
                Number(TrainSpec, "batch_size", edit),
                Fold(
                    "More",
                    Choice(TrainSpec, "architecture", edit, {"unet": "U-Net", "deeplabv3plus": "DeepLabV3+"}),
                    Choice(TrainSpec, "schedule", edit, {"one_cycle": "One cycle", "plateau": "Plateau"}),
                    Number(TrainSpec, "learning_rate", edit, step=1e-4, decimals=6),
                    Choice(TrainSpec, "device", edit, _DEVICES),
                    Switch(TrainSpec, "pretrained", edit),
                    Switch(TrainSpec, "doubt", edit),
                ),
                heading("Runs"),
                runs,
                self._notices,
                STRETCH,
                margin=12,
                spacing=8,
            )
        )
        session.settings_changed.connect(self._display)
        session.training.reported.connect(self._live)
        session.training.finished.connect(self._finished)
        self._display()
        self._list_runs()
        self._reopen()

    def _display(self) -> None:
        settings = self._session.settings
        display_all(self, settings.training)
        matching = (index for index, name in enumerate(PRESETS) if with_preset(settings, name) == settings)
        self.preset.setCurrentIndex(next(matching, -1))

    def _apply_preset(self, name: str) -> None:
        for group, fields in PRESETS[name].items():
            self._session.adjust(group, **fields)

    def _request(self) -> TrainRequest:
        self._show([])
        self.runs.setEnabled(False)
        return TrainRequest(self._session.project.folder, self._session.settings)

    def _finished(self) -> None:
        self._list_runs()
        if not self._values and self.runs.count():  # It never began, so the latest run is an earlier one.
            self._show(self.runs.currentData().events())

    def _list_runs(self) -> None:
        self.runs.clear()
        for run in reversed(list_runs(self._session.project.folder)):
            self.runs.addItem(run.name, run)
        self.runs.setCurrentIndex(0)
        for widget in (self.runs, self._reveal):
            widget.setEnabled(bool(self.runs.count()))

    def _reopen(self) -> None:
        run: Run | None = self.runs.currentData()
        events = run.events() if run else []
        self._show(events)
        if run and not (events and isinstance(events[-1], Trained)):
            failed = events and isinstance(last := events[-1], Failed) and last.message
            self.controls.say(failed or "This run did not finish. Its best model so far is in its folder.")

    def _show(self, events: list[Event]) -> None:
        self._values = {}
        for text in (self.device, self._notices):
            show_text(text, "")
        self._curves.show_events(events)
        for event in events:
            self._note(event)
        self.figures.display(self._values)

    def _live(self, event: Event) -> None:
        self._curves.add(event)
        self._note(event)
        self.figures.display(self._values)
        if isinstance(event, Step):
            left = "" if event.seconds_left is None else f", about {duration(event.seconds_left)} left"
            self.controls.advance(f"Step {event.step:,} of {self._steps:,}{left}", event.step, self._steps)

    def _note(self, event: Event) -> None:
        match event:
            case Started():
                self._steps = event.steps
                show_text(self.device, f"Training on {event.device}.")
            case Notice():
                show_text(self._notices, f"{self._notices.text()}\n\n{event.text}".strip())
            case Step():
                self._values |= {"step": event.step, "speed": f"{event.patches_per_s:.3g}"}
            case Epoch(best=True):
                self._values["best"] = ratio(event.iou)
            case Trained():
                self._values["step"] = event.steps
                show_text(self.device, "")
                self.controls.say("\n".join(describe_training(event)))
