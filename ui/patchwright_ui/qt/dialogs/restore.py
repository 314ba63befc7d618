"""Choosing a backup."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.backups import list_backups
from patchwright.wording import counted
from patchwright_services.rescue import rescued_copies
from patchwright_ui.qt.dialogs.files import ask_files
from patchwright_ui.qt.dialogs.form import FormDialog


class RestoreDialog(FormDialog):
    """`then` gets the chosen copy of the labels."""

    def __init__(self, parent: QWidget, folder: Path, note: str, then: Callable[[Path], None]) -> None:
        super().__init__(parent, "Restore from a backup", "Restore")
        self.choice = QComboBox(maxVisibleItems=20)
        copies = [(copy, ", with the edits that could not be saved") for copy in rescued_copies(folder)]
        copies += [(backup, "") for backup in list_backups(folder)]
        for copy, remark in sorted(copies, key=lambda pair: pair[0].made, reverse=True):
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
