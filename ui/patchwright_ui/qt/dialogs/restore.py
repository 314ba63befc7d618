"""Choosing a backup."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.wording import counted
from patchwright_services.rescue import all_copies
from patchwright_ui.qt.dialogs.files import ask_files
from patchwright_ui.qt.dialogs.form import FormDialog


class RestoreDialog(FormDialog):
    """`then` gets the chosen copy of the labels."""

    def __init__(self, parent: QWidget, folder: Path, note: str, then: Callable[[Path], None]) -> None:
        super().__init__(parent, "Restore from a backup", "Restore")
        self.choice = QComboBox(maxVisibleItems=20)
        copies = all_copies(folder)
        for copy in copies:
            remark = "" if copy.folder.is_relative_to(folder) else ", with edits that could not be saved"
            self.choice.addItem(
                f"{copy.made:%Y-%m-%d %H:%M:%S}: {counted(copy.labels, 'label')}{remark}", copy.store_path
            )
        self.choice.addItem("A copy from elsewhere…")
        self.form.addRow("Backup", self.choice)
        self.note.setText(note if copies else f"{note} This project has no backup of its own.")

        def restore() -> None:
            if path := self.choice.currentData():
                then(path)
            else:
                ask_files(parent, "A copy of a project's labels", [".gpkg"], lambda paths: then(paths[0]))

        self.accepted.connect(restore)
