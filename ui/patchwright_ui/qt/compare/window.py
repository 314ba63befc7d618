"""Comparing recipes, in a window beside the map."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.comparing.comparison import Comparison, list_comparisons
from patchwright.comparing.report import save_report
from patchwright.progress import Compared, Event, Started, Step, Trial
from patchwright.wording import duration
from patchwright_services.requests import ResumeRequest
from patchwright_ui.qt.compare.results import Findings, Results
from patchwright_ui.qt.compare.setup import SetupForm
from patchwright_ui.qt.dialogs.files import ask_save
from patchwright_ui.qt.dialogs.messages import show_error
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, label, row, show_text

#: While a run goes on, its curves are read this often.
_READ_EVERY_S = 3


class CompareWindow(QWidget):
    """Closing it only hides it, and a comparison goes on."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Compare recipes")
        self._session, self._lane = session, Lane(session)
        self.found: Findings | None = None
        self._trial: Trial | None = None
        self._steps, self._read_at = 1, 0.0
        self.setup, self.results, self.said = SetupForm(session), Results(), label("", "muted")
        self.controls = JobControls(
            session, session.comparing, self.setup.request, verb="Compare", symbol="play", obstacle=self.setup.obstacle
        )
        self.earlier = QComboBox(placeholderText="No comparison yet")
        self.earlier.setToolTip("The project's comparisons, newest first")
        self.earlier.setMinimumWidth(170)
        self.resume = button("Resume", self._resume, tip="Do the runs that are left")
        self.save = button("Save the report…", self._ask_where)
        self.adopt = button("Adopt the winner", self._adopt, symbol="check")
        side = QWidget()
        side.setFixedWidth(320)
        side.setLayout(column(self.setup, self.controls, spacing=8))
        top = row(self.earlier, self.resume, STRETCH, self.save, self.adopt)
        main = column(top, self.said, self.results, spacing=8)
        main.setStretch(2, 1)
        self.setLayout(row(side, main, margin=12, spacing=18))
        self.resize(QSize(1240, 680).boundedTo(self.screen().availableSize() * 0.94))

        self._lane.failed.connect(partial(show_error, self))
        self.setup.changed.connect(self.controls.enable)
        self.earlier.activated.connect(self._read)
        session.settings_changed.connect(self.controls.enable)
        session.comparing.reported.connect(self._follow)
        session.comparing.started.connect(self._enable)
        session.comparing.finished.connect(self._finished)
        session.closing.connect(self.close)
        self._list(None)

    def _list(self, current: Path | None) -> None:
        known = [one.folder for one in reversed(list_comparisons(self._session.project.folder))]
        self.earlier.clear()
        for folder in known:
            self.earlier.addItem(folder.name, str(folder))
        self.earlier.setCurrentIndex(known.index(current) if current in known else 0)
        self._read()

    def _read(self) -> None:
        self._read_at, folder = time.monotonic(), self.earlier.currentData()
        if self.found is None or str(self.found.comparison.folder) != folder:
            self._show(None)
        if folder:
            self._lane.run(partial(Findings.of, Comparison(Path(folder))), self._show, key="read")

    def _show(self, found: Findings | None) -> None:
        if found is None:
            show_text(self.said, "")
        self.found = found
        self.results.display(found)
        self._enable()

    def _enable(self) -> None:
        summary = self.found.summary if self.found else None
        left = summary is not None and any(one.runs < len(summary.seeds) for one in summary.variants)
        self.resume.setVisible(left and not self.controls.running)
        allow(
            self.save,
            None if summary else "Make a comparison first.",
            "One HTML file, with some patches of the imagery.",
        )
        winner = summary and summary.winner
        allow(
            self.adopt,
            None if winner else "There is no winner yet.",
            f"Make the settings of '{winner}' the project's own.",
        )

    def _follow(self, event: Event) -> None:
        match event:
            case Trial():
                before, self._trial = self._trial, event
                self._read() if before else self._list(event.comparison)
            case Started():
                self._steps = event.steps
            case Step() if trial := self._trial:
                done, total = (trial.number - 1) * self._steps + event.step, trial.total * self._steps
                pace = (event.seconds_left or 0) / max(self._steps - event.step, 1)
                left = f" About {duration(pace * (total - done))} left in all." if pace else ""
                text = f"Run {trial}. Step {event.step:,} of {self._steps:,}.{left}"
                self.controls.advance(text, 1000 * done // total, 1000)
                if self.isVisible() and time.monotonic() > self._read_at + _READ_EVERY_S:
                    self._read()
            case Compared():
                text = (
                    "The comparison has finished." if event.summary.finished else "Stopped. Resume goes on from here."
                )
                self.controls.say(text)
                self._session.noted.emit(text)

    def _finished(self) -> None:
        trial, self._trial = self._trial, None
        self._list(trial.comparison if trial else self.found.comparison.folder if self.found else None)

    def _resume(self) -> None:
        if self.found:
            self.controls.begin(ResumeRequest(self.found.comparison, self._session.settings.training))
            self._enable()

    def _adopt(self) -> None:
        session = self._session
        if self.found and (winner := self.found.summary.winner):
            session.adopt_settings(self.found.comparison.adopted(winner, session.settings, session.project.classes))
            show_text(self.said, f"The project now has the settings of '{winner}'. Train uses them.")

    def _ask_where(self) -> None:
        if found := self.found:

            def save(path: Path) -> None:
                work = partial(save_report, found.comparison, path)
                self._lane.run(work, lambda _: show_text(self.said, f"Saved {path}."))

            suggestion = self._session.project.folder / f"comparison-{found.comparison.name}.html"
            ask_save(self, "Save the report", suggestion, save)
