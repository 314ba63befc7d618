"""Training and export, as seen from the window."""

from PySide6.QtCore import QObject, QThread, Signal

from patchwright_services.jobs import run_job
from patchwright_services.worker import Request


class JobThread(QThread):
    """Runs one job at a time in a child process, and relays its events as a signal."""

    reported = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._request: Request | None = None

    def begin(self, request: Request) -> None:
        self._request = request
        self.start()

    def run(self) -> None:
        assert self._request is not None
        run_job(self._request, on_event=self.reported.emit, cancel=self.isInterruptionRequested)
