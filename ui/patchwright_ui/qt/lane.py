"""Running functions off the GUI thread, with their results delivered back on it."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from patchwright.errors import Cancelled, PatchwrightError

_Task = tuple[Callable[[], Any], Callable[[Any], None]]


class _Unkeyed:
    """Stands in for the key of a task that nothing replaces."""


class Pause(QTimer):
    """Work that waits for a gesture to end. While it waits, the session is not idle."""

    def __init__(self, parent: QObject, milliseconds: int, then: Callable[[], None]) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(then)


class Lane(QObject):
    """A queue of work, started in order. A task replaces a waiting one of the same key, so sliders never lag."""

    failed = Signal(PatchwrightError)
    _finished = Signal(object, object)

    def __init__(self, parent: QObject, *, threads: int = 1) -> None:
        super().__init__(parent)
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="lane")
        self._waiting: dict[Hashable, _Task] = {}
        self._running: dict[Future[Any], Hashable] = {}
        self.closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._waiting and not self._running

    @property
    def running(self) -> list[Hashable]:
        """The keys of the tasks that have started."""
        return list(self._running.values())

    def run[T](self, work: Callable[[], T], done: Callable[[T], None], *, key: Hashable = None) -> None:
        if not self.closed:
            self._waiting.pop(key, None)
            self._waiting[_Unkeyed() if key is None else key] = work, done
            self._start()

    def drop_waiting(self) -> None:
        self._waiting.clear()

    def close(self) -> None:
        """Finish what is running and what has no key, such as a user's change, and deliver nothing more."""
        self.closed = True
        for key, (work, _) in self._waiting.items():
            if isinstance(key, _Unkeyed):
                self._pool.submit(work)
        self._waiting.clear()
        self._pool.shutdown()

    def _start(self) -> None:
        while self._waiting and len(self._running) < self._threads:
            key = next(iter(self._waiting))
            work, done = self._waiting.pop(key)
            future = self._pool.submit(work)
            self._running[future] = key
            future.add_done_callback(partial(self._finished.emit, done))

    def _deliver(self, done: Callable[[Any], None], future: Future[Any]) -> None:
        del self._running[future]
        if self.closed:
            return
        error = future.exception()
        try:
            if isinstance(error, PatchwrightError):
                if not isinstance(error, Cancelled):
                    self.failed.emit(error)
            else:
                done(future.result())
        finally:
            self._start()
