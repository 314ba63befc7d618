"""Errors, questions and small menus. None runs an event loop of its own."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from patchwright.errors import PatchwrightError


def _box(parent: QWidget, symbol: QMessageBox.Icon, title: str, text: str) -> QMessageBox:
    box = QMessageBox(symbol, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_message(parent: QWidget, text: str, details: str = "") -> None:
    box = _box(parent, QMessageBox.Icon.Warning, "Patchwright", text)
    box.setDetailedText(details)
    box.addButton(QMessageBox.StandardButton.Ok)
    box.open()


def show_error(parent: QWidget, error: PatchwrightError) -> None:
    show_message(parent, f"{error.subject}: {error.cause}.\n\n{error.remedy}")


def confirm(parent: QWidget, question: str, text: str, verb: str, then: Callable[[], object]) -> None:
    box = _box(parent, QMessageBox.Icon.Question, question, f"{question}\n\n{text}")
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.accepted.connect(then)
    box.open()


def offer(parent: QWidget, position: QPoint, choices: Mapping[str, Callable[[], object]]) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, chosen in choices.items():
        menu.addAction(text.replace("&", "&&"), chosen)
    menu.popup(parent.mapToGlobal(position))
    return menu
