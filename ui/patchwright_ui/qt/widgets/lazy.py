"""A widget that does no work while it is hidden."""

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget


class LazyWidget(QWidget):
    """Calls `refresh` after any of the signals: at once if it is showing, else when it next shows."""

    def __init__(self, *signals: SignalInstance) -> None:
        super().__init__()
        self._stale = True
        for signal in signals:
            signal.connect(self._outdate)

    def refresh(self) -> None:
        raise NotImplementedError

    def _outdate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, _: QShowEvent) -> None:
        if self._stale:
            self._outdate()
