"""Training and export, as seen from the window."""

from PySide6.QtCore import QObject, QThread, Signal

from patchwright.errors import PatchwrightError
from patchwright.labels.ledger import Ledger
from patchwright.progress import Failed
from patchwright_services.jobs import run_job
from patchwright_services.requests import Request


class JobThread(QThread):
    """Runs one job at a time in a child process, and relays its events as a signal."""

    reported = Signal(object)

    def __init__(self, parent: QObject, ledger: Ledger) -> None:
        super().__init__(parent)
        self._ledger = ledger
        self._request: Request | None = None

    def begin(self, request: Request) -> None:
        self._request = request
        self.start()

    def run(self) -> None:
        assert self._request is not None
        try:
            if self._ledger.unsaved:  # The child reads the labels from the file.
                self._ledger.sync()
        except PatchwrightError as error:
            self.reported.emit(Failed(f"The latest edits are not saved yet. {error}"))
            return
        run_job(self._request, on_event=self.reported.emit, cancel=self.isInterruptionRequested)
