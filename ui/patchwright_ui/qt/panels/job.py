"""Starting, watching and stopping a job."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from patchwright.progress import Event, Failed, Progress
from patchwright_services.fault_log import log_fault
from patchwright_services.requests import Request
from patchwright_ui.qt.dialogs.messages import show_message
from patchwright_ui.qt.job_thread import JobThread
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import allow, button, column, label, row, show_text


class JobControls(QWidget):
    def __init__(
        self,
        session: Session,
        job: JobThread,
        request: Callable[[], Request | None],
        *,
        verb: str,
        symbol: str,
        obstacle: Callable[[], str | None] | None = None,
    ) -> None:
        """`request` gives None where the user is asked something first. `obstacle` is by default the plan's."""
        super().__init__()
        self._job, self._find_obstacle = job, obstacle or (lambda: session.obstacle)
        self.start = button(verb, lambda: self.begin(request()), symbol=symbol, role="primary")
        self.stop = button("Stop", self._ask_to_stop, symbol="stop")
        self.stop.setSizePolicy(self.stop.sizePolicy().horizontalPolicy(), QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False)
        self.status, self._obstacle = label(), label("", "warning")
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = row(self.start, self.stop)
        buttons.setStretch(0, 1)
        self.setLayout(column(buttons, self.bar, self._obstacle, self.status, spacing=8))
        self.running = False
        job.reported.connect(self._follow)
        job.finished.connect(self._finished)
        session.plan_changed.connect(self.enable)
        self.say("")
        self.enable()

    def say(self, text: str) -> None:
        show_text(self.status, text)

    def advance(self, text: str, done: int, total: int) -> None:
        if self.stop.isEnabled():
            self.say(text)
        self.bar.setMaximum(total)
        self.bar.setValue(done)

    def enable(self) -> None:
        obstacle = self._find_obstacle()
        allow(self.start, "It is running." if self.running else obstacle)
        stopping = "It is stopping." if self._job.isInterruptionRequested() else None
        allow(self.stop, stopping if self.running else "Nothing is running.")
        self.bar.setVisible(self.running)
        show_text(self._obstacle, "" if self.running else obstacle or "")

    def begin(self, request: Request | None) -> None:
        if request is None:
            return
        self.running = True
        self._job.begin(request)
        self.enable()
        self.advance("Starting…", 0, 0)

    def _ask_to_stop(self) -> None:
        self._job.requestInterruption()
        self.say("Stopping…")
        self.enable()

    def _follow(self, event: Event) -> None:
        if isinstance(event, Progress):
            count = f": {event.done:,} of {event.total:,}" if event.total else "…"
            self.advance(event.task + count, event.done, event.total)
        elif isinstance(event, Failed):
            first, _, log = event.message.partition("\n")
            self.say("Stopped." if event.cancelled else first)
            if not event.cancelled and not event.lacks_weights:
                tail = "\n".join(line[:160] for line in log.splitlines()[-3:])
                show_message(self, first + (log and f"\n\nIts output ends:\n{tail}{log_fault(event.message)}"), log)

    def _finished(self) -> None:
        self.running = False
        self.enable()
