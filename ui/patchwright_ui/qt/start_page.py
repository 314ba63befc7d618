"""What the window shows while no project is open."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QProgressBar, QWidget

from patchwright_services.preferences import recent_projects
from patchwright_ui.qt.theme import icon, logo
from patchwright_ui.qt.widgets.basics import STRETCH, button, column, heading, label, row


class StartPage(QWidget):
    new_asked, open_asked, demo_asked = Signal(), Signal(), Signal()
    recent_asked = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        mark = label()
        mark.setPixmap(logo().pixmap(72, 72))
        self.new = button("  New project…", self.new_asked.emit, symbol="plus-box-outline", role="choice")
        self.open = button("  Open a project…", self.open_asked.emit, symbol="folder-open-outline", role="choice")
        self.demo = button("  Try the demo", self.demo_asked.emit, symbol="map-outline", role="choice")
        self.demo.setToolTip("A generated landscape with roofs and ponds, ready to sample and train on")
        for choice in (self.new, self.open, self.demo):
            choice.setIconSize(QSize(22, 22))
            choice.setFixedWidth(260)
        self.recent = QListWidget()
        self.recent.setSpacing(3)
        self.recent.setIconSize(QSize(22, 22))
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setFixedSize(440, 250)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self.recent_asked.emit(item.data(Qt.ItemDataRole.UserRole)))
        self._status, self._bar = label("", "muted"), QProgressBar(textVisible=False, maximum=0)
        title = column(
            label("Patchwright", "title", wrap=False),
            label("See exactly which patches your model will learn from.", "muted", wrap=False),
            spacing=0,
        )
        choices = column(heading("Start"), self.new, self.open, self.demo, STRETCH, spacing=8)
        body = column(
            STRETCH,
            row(mark, title, STRETCH, spacing=18),
            row(choices, column(heading("Recent projects"), self.recent, spacing=8), spacing=28),
            column(self._status, self._bar),
            STRETCH,
            spacing=22,
        )
        self.setLayout(row(STRETCH, body, STRETCH))
        self.show_busy("")

    def show_busy(self, task: str) -> None:
        """Say what is being opened; with nothing to say, be ready for the next choice."""
        self._status.setText(task or "You can also drop a project folder here, or imagery and labels to start from.")
        self._bar.setVisible(bool(task))
        for widget in (self.new, self.open, self.demo, self.recent):
            widget.setEnabled(not task)
        if not task:
            self._list_recent()

    def _list_recent(self) -> None:
        self.recent.clear()
        for folder in recent_projects():
            item = QListWidgetItem(icon("folder-outline", "muted"), f"{folder.name}\n{folder}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, folder)
        if not self.recent.count():
            QListWidgetItem("Projects that you open will be listed here.", self.recent).setFlags(
                Qt.ItemFlag.NoItemFlags
            )
