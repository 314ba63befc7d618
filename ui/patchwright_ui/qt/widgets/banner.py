"""A message over the map that blocks nothing."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QToolButton

from patchwright_ui.qt.theme import icon
from patchwright_ui.qt.widgets.basics import button, label, plain_tip, row

_MOST_LINES = 5


class Banner(QFrame):
    def __init__(self, role: str = "banner", *, lasting: bool = False) -> None:
        """A lasting one cannot be dismissed."""
        super().__init__()
        self.setProperty("role", role)
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._act: Callable[[], object] = self.hide
        self.remedy = button("", lambda: self._act())
        close = QToolButton(self)
        close.setIcon(icon("close"))
        close.setToolTip("Dismiss")
        close.clicked.connect(self.hide)
        close.setVisible(not lasting)
        layout = row(self.message, self.remedy, close, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def mousePressEvent(self, _: QMouseEvent) -> None:
        """A click on the message is not one on the map below."""

    def mouseReleaseEvent(self, _: QMouseEvent) -> None: ...

    def tell(self, text: str, verb: str = "", act: Callable[[], object] | None = None) -> None:
        """An empty text takes the message away. With a verb, it has a button."""
        lines = text.splitlines()
        more = [f"({len(lines) - _MOST_LINES} more: rest the pointer here)"] if len(lines) > _MOST_LINES else []
        self.message.setText(" ".join(lines[:_MOST_LINES] + more))
        self.message.setToolTip(plain_tip(text) if more else "")
        self.remedy.setText(verb)
        self.remedy.setVisible(bool(verb))
        self._act = act or self.hide
        self.setVisible(bool(text))
