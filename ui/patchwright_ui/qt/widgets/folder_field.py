"""A line for the path of a folder that is yet to be made."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from patchwright_ui.qt.dialogs.files import ask_folder, unused
from patchwright_ui.qt.widgets.basics import button, row


class FolderField(QWidget):
    def __init__(self, suggestion: Path) -> None:
        super().__init__()
        self._suggestion = suggestion
        self.line = QLineEdit(str(unused(suggestion)))
        browse = button("", lambda: ask_folder(self, "Choose a folder", self._chosen), symbol="folder-open-outline")
        browse.setToolTip("Browse")
        self.setLayout(row(self.line, browse))
        self.setFocusProxy(self.line)

    @property
    def path(self) -> Path:
        """A bare name lies beside the suggestion, since a window has no working folder that users know of."""
        return self._suggestion.parent / Path(self.line.text().strip().strip('"') or self._suggestion).expanduser()

    def advance(self) -> None:
        """Move on to a folder that does not exist yet."""
        self.line.setText(str(unused(self.path)))

    def _chosen(self, folder: Path) -> None:
        self.line.setText(str(unused(folder / self._suggestion.name) if any(folder.iterdir()) else folder))
