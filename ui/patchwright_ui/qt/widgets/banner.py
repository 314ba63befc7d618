"""A message over the map that blocks nothing."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QToolButton

from patchwright_ui.qt.theme import icon
from patchwright_ui.qt.widgets.basics import label, plain_tip, row

_MOST_LINES = 5


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = QToolButton()
        close.setIcon(icon("close"))
        close.setToolTip("Dismiss")
        close.clicked.connect(self.hide)
        layout = row(self.message, close, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def mousePressEvent(self, _: QMouseEvent) -> None:
        """A click on the message is not one on the map below."""

    def tell(self, text: str) -> None:
        """An empty text takes the message away."""
        lines = text.splitlines()
        more = [f"({len(lines) - _MOST_LINES} more: rest the pointer here)"] if len(lines) > _MOST_LINES else []
        self.message.setText(" ".join(lines[:_MOST_LINES] + more))
        self.message.setToolTip(plain_tip(text) if more else "")
        self.setVisible(bool(text))
