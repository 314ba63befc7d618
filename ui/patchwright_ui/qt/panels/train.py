"""Training with one click, and looking back at earlier runs."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from patchwright.learning.history import history
from patchwright.learning.runs import Run, list_runs
from patchwright.progress import Diagnosis, Epoch, Event, Failed, Glimpsed, Notice, Started, Step, Trained
from patchwright.wording import duration, gigabytes, ratio
from patchwright_services.reports import describe_diagnosis, describe_training
from patchwright_services.requests import DoctorRequest, ResumeRequest, TrainRequest
from patchwright_ui.qt.compare.window import CompareWindow
from patchwright_ui.qt.dialogs.messages import confirm
from patchwright_ui.qt.panels.curves import CurvesPanel
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.panels.recipe import RecipeForm
from patchwright_ui.qt.panels.report import ReportPanel
from patchwright_ui.qt.panels.runs import RunsList
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label, plain_tip, show_text
from patchwright_ui.qt.widgets.figures import Figures

_CHECK_TIP = "Try a real operation on it."
_FIGURES = {"step": "steps", "best": "best val. IoU", "speed": "patches/s"}
_FIGURES |= {"loss": "loss", "rate": "learning rate", "memory": "memory"}


class TrainPanel(QWidget):
    def __init__(self, session: Session, curves: CurvesPanel, report: ReportPanel) -> None:
        super().__init__()
        self._session, self._curves, self._report = session, curves, report
        #: The run that is being trained, and its events so far.
        self._live: Run | None = None
        self._events: list[Event] = []
        self._steps = 0
        self._lacks_weights: Failed | None = None
        self.controls = JobControls(session, session.training, self._request, verb="Train", symbol="play")
        self.figures, self.recipe, self.runs = Figures(_FIGURES), RecipeForm(session), RunsList(session, curves)
        self.device, self.notices, self.verdict = label("", "muted"), label("", "warning"), label("", "muted")
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.check = button("Check the GPU", self._check, symbol="stethoscope", tip=_CHECK_TIP)
        tip = "Train variants of these settings, and see which works best on your imagery"
        self.compare = button("Compare recipes…", self._compare, symbol="scale-balance", tip=tip)
        #: Made when it is first asked for.
        self.comparer: CompareWindow | None = None
        parts = self.controls, self.device, self.figures, self.notices, heading("Model"), self.recipe, self.compare
        self.setLayout(
            column(*parts, heading("Runs"), self.runs, self.check, self.verdict, STRETCH, margin=12, spacing=8)
        )
        self.runs.picked.connect(self._reopen)
        self.runs.listed.connect(lambda: self.recipe.list_runs(self.runs.runs))
        self.runs.resume_asked.connect(lambda run: self.controls.begin(ResumeRequest(run, session.settings.training)))
        session.training.started.connect(lambda: self.runs.refill(None, busy=True))
        session.training.reported.connect(self._follow)
        session.training.finished.connect(self._finished)
        session.diagnosing.reported.connect(self._checked)
        session.diagnosing.finished.connect(lambda: allow(self.check, None, _CHECK_TIP))
        self.runs.refill(next(reversed(list_runs(session.project.folder)), None))

    def _request(self) -> TrainRequest:
        return TrainRequest(self._session.project.folder, self._session.settings)

    def _compare(self) -> None:
        self.comparer = self.comparer or CompareWindow(self._session, self)
        self.comparer.showNormal()
        self.comparer.raise_()
        self.comparer.activateWindow()

    def retrain(self) -> None:
        """Go on from the latest model with the present labels, and leave the settings as they are."""
        latest, request = next((run for run in self.runs.runs if run.best_model.exists()), None), self._request()
        training = request.settings.training.changed(start_from=latest and latest.name)
        self.controls.begin(replace(request, settings=replace(request.settings, training=training)))

    def _follow(self, event: Event) -> None:
        match event:
            case Started(run=folder) if folder:
                self._live, self._steps = Run(folder), event.steps
                self._events = history([*self._live.events(), event])
                self.runs.refill(self._live, busy=True)
            case Glimpsed():
                self._curves.show_predictions()
            case Step() | Epoch() | Notice():
                self._events.append(event)
                if self.runs.current == self._live:
                    self._show(self._events)
            case Failed(lacks_weights=True):
                self._lacks_weights = event
        if isinstance(event, Step):
            left = "" if event.seconds_left is None else f", about {duration(event.seconds_left)} left"
            self.controls.advance(f"Step {event.step:,} of {self._steps:,}{left}", event.step, self._steps)

    def _finished(self) -> None:
        ended, self._live, self._events = self._live, None, []
        self.runs.refill(ended)
        failure, self._lacks_weights = self._lacks_weights, None
        if failure:
            request = self._request()
            settings = replace(request.settings, training=request.settings.training.changed(pretrained=False))
            text = f"{failure.message}\n\nFrom random weights, a model needs far more steps and labels to be as good."
            again = replace(request, settings=settings)
            confirm(self, "Train without pretrained weights?", text, "Train", lambda: self.controls.begin(again))

    def _reopen(self) -> None:
        run = self.runs.current
        events = self._events if run is None or run == self._live else run.events()
        self._show(events)
        self._curves.show_predictions()
        last = events[-1] if events else None
        self._report.display(last if isinstance(last, Trained) else None)
        if run and not self.controls.running:
            if isinstance(last, Trained):
                self.controls.say("\n".join(describe_training(last)))
            else:
                reason = last.message.partition("\n")[0] if isinstance(last, Failed) else "This run did not finish."
                self.controls.say(reason + " Resume goes on from its last checkpoint." * self.runs.resume.isEnabled())

    def _show(self, events: list[Event]) -> None:
        values: dict[str, object] = {}
        if step := next((event for event in reversed(events) if isinstance(event, Step)), None):
            values = {"step": step.step, "speed": f"{step.patches_per_s:,.{step.patches_per_s < 100:d}f}"}
            values["loss"] = f"{step.loss:.3f}"
            if step.learning_rate is not None and (memory := step.gpu_memory_bytes or step.memory_bytes):
                values |= {"rate": f"{step.learning_rate:.1e}".replace("e-0", "e-"), "memory": gigabytes(memory)}
        if best := next((event for event in reversed(events) if isinstance(event, Epoch) and event.best), None):
            values["best"] = ratio(best.iou)
        if events and isinstance(last := events[-1], Trained) and last.metrics and last.metrics.val:
            values["best"] = ratio(last.metrics.val.iou)  # On all the ground, of which the curve may show a sample.
        self.figures.display(values)
        devices = [event.device for event in self._events if isinstance(event, Started)]
        shown = self.runs.current
        other = f" The figures and curves below are those of {shown.title}." if shown and shown != self._live else ""
        show_text(self.device, f"Training on {devices[0]}.{other}" if devices else "")
        show_text(self.notices, "\n\n".join(event.text for event in events if isinstance(event, Notice)))
        self._curves.show_events(events)

    def _check(self) -> None:
        allow(self.check, "It is being checked.")
        self.verdict.setText("Checking…")
        self._session.diagnosing.begin(DoctorRequest(self._session.settings.training.device))

    def _checked(self, event: Event) -> None:
        if isinstance(event, Diagnosis):
            self.verdict.setText(event.verdict)
            self.verdict.setToolTip(plain_tip(describe_diagnosis(event)))
        elif isinstance(event, Failed):
            self.verdict.setText(event.message)
