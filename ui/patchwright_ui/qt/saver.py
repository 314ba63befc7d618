"""Keeping the file and the edits in memory in step, off the GUI thread, and making backups."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from patchwright.backups import back_up
from patchwright.errors import Damaged, PatchwrightError
from patchwright.labels.ledger import Ledger
from patchwright_ui.qt.lane import Lane

_LOOK_EVERY_MS = 1000
_BACKUP_EVERY_S = 600
#: For another program's lock; after that the window says what it is waiting for.
_PATIENCE_S = 2


class Saver(QObject):
    """Saves after each edit. Once a second it looks for other programs' changes, and retries what has failed."""

    synced = Signal()
    ticked = Signal()
    backup_failed = Signal(PatchwrightError)

    def __init__(self, ledger: Ledger, parent: QObject) -> None:
        super().__init__(parent)
        self._ledger = ledger
        #: Why the last attempt failed.
        self.problem: PatchwrightError | None = None
        self._lane, self._backups = Lane(self), Lane(self)
        self._backups.failed.connect(self.backup_failed)
        self._backed_up: tuple[float, object] = -_BACKUP_EVERY_S, None
        self._timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self._timer.timeout.connect(self._tick)

    def start(self) -> None:
        self._timer.start()
        self._back_up()

    @property
    def unsaved(self) -> int:
        return self._ledger.unsaved

    @property
    def is_at_risk(self) -> bool:
        """Whether some work is in memory alone, and saving does not get it out."""
        return isinstance(self.problem, Damaged) or bool(self.problem and self.unsaved)

    def save(self) -> None:
        self._lane.run(self._sync, self._synced, key="sync")

    def stop(self) -> None:
        self._timer.stop()

    def _sync(self) -> PatchwrightError | None:
        try:
            self._ledger.sync(wait_s=_PATIENCE_S)
        except PatchwrightError as error:
            return error
        return None

    def _synced(self, problem: PatchwrightError | None) -> None:
        self.problem = problem
        self.synced.emit()

    def _tick(self) -> None:
        if self._lane.idle:
            self.save()
        self._back_up()
        self.ticked.emit()

    def _back_up(self) -> None:
        (when, what), content = self._backed_up, self._ledger.content
        due = what is None or time.monotonic() > when + _BACKUP_EVERY_S
        if due and content is not what and not self.unsaved and (len(content.labels) or len(content.areas)):
            self._backed_up = time.monotonic(), content
            work = partial(back_up, self._ledger.path.parent, cancel=lambda: self._backups.closed)
            self._backups.run(work, lambda _: None, key="backup")
