"""A section that folds away."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from patchwright_ui.qt.theme import icon
from patchwright_ui.qt.widgets.basics import Item, column


class Fold(QWidget):
    def __init__(self, title: str, *items: Item) -> None:
        super().__init__()
        self.toggle = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.setText(title)
        self._body = QWidget(self)
        self._body.setLayout(column(*items))
        self.toggle.clicked.connect(lambda: self._unfold(self._body.isHidden()))
        self.setLayout(column(self.toggle, self._body))
        self._unfold(False)

    def _unfold(self, shown: bool) -> None:
        self._body.setVisible(shown)
        self.toggle.setIcon(icon("chevron-down" if shown else "chevron-right", "muted"))
