"""Actions for menus and toolbars. Each shows its key in its tooltip."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from patchwright_ui.qt.theme import icon


def make_action(
    parent: QObject,
    text: str,
    key: str | QKeySequence.StandardKey,
    triggered: Callable[[], object],
    symbol: str = "",
    *,
    checked: bool | None = None,
) -> QAction:
    action = QAction(text, parent, checkable=checked is not None, checked=bool(checked))
    action.setShortcuts([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    action.setToolTip(f"{text} ({action.shortcut().toString()})" if key else text)
    if symbol:
        action.setIcon(icon(symbol))
        action.setIconVisibleInMenu(checked is None)  # An icon would take the tick's place.
    action.triggered.connect(lambda: triggered())
    return action


def separator(parent: QObject) -> QAction:
    action = QAction(parent)
    action.setSeparator(True)
    return action
