"""Asking for files and folders."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QPixmap
from PySide6.QtWidgets import QFileDialog, QWidget

from patchwright.files import replacing


def _dialog(parent: QWidget, title: str, mode: QFileDialog.FileMode, then: Callable[[list[Path]], None]) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    return dialog


def ask_files(parent: QWidget, title: str, suffixes: Sequence[str], then: Callable[[list[Path]], None]) -> None:
    dialog = _dialog(parent, title, QFileDialog.FileMode.ExistingFiles, then)
    dialog.setNameFilters([f"Supported files ({' '.join('*' + suffix for suffix in suffixes)})", "All files (*)"])
    dialog.open()


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], None]) -> None:
    dialog = _dialog(parent, title, QFileDialog.FileMode.Directory, lambda paths: then(paths[0]))
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def ask_save(parent: QWidget, title: str, suggestion: Path, then: Callable[[Path], None]) -> None:
    dialog = _dialog(parent, title, QFileDialog.FileMode.AnyFile, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(str(suggestion))
    dialog.open()


def save_png(picture: QImage | QPixmap, path: Path) -> None:
    with replacing(path) as partial:
        if not picture.save(str(partial), "PNG"):  # type: ignore[call-overload]
            raise OSError("the picture could not be stored")


def reveal(folder: Path) -> None:
    """Show a folder in the system's file manager."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def unused(folder: Path) -> Path:
    """The folder, or the first numbered sibling that does not exist."""
    number, free, stem = 1, folder, re.sub(r"-\d{1,2}$", "", folder.name)
    while free.exists():
        number += 1
        free = folder.with_name(f"{stem}-{number}")
    return free
