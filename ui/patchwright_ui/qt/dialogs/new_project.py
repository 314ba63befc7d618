"""Choosing where a new project goes."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.widgets.folder_field import FolderField


class NewProjectDialog(FormDialog):
    def __init__(self, parent: QWidget, then: Callable[[Path], None]) -> None:
        super().__init__(parent, "New project", "Create")
        self.folder = FolderField(Path.home() / "Patchwright" / "project")
        self.form.addRow("Project folder", self.folder)
        self.note.setText("It will hold the labels, settings and models. Imagery stays where it is, unchanged.")
        self.folder.setFocus()
        self.folder.line.selectAll()
        self.accepted.connect(lambda: then(self.folder.path))
