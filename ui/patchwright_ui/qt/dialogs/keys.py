"""The list of keys and mouse gestures."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QMenuBar, QTextBrowser, QWidget

from patchwright_ui.qt.theme import COLOURS
from patchwright_ui.qt.widgets.basics import column

_GESTURES = {
    "Drawing": {
        "Add a vertex": "Click",
        "Draw freehand": "Shift+drag",
        "Finish": "Enter, right click, double click, or the first vertex",
        "Take back a vertex or a click": "Backspace",
        "Cancel, or select nothing": "Esc",
        "Suspend snapping": "Hold Ctrl",
        "Class of the selection, or of the next shape": "1 to 9",
        "Smaller and larger brush": ", and .",
        "Click-to-outline: add, remove, box": "Click, Shift+click, drag",
    },
    "Selecting": {
        "Select, add, select by a box": "Click, Shift+click, drag",
        "Move or rotate the selection": "Drag it, or its blue knob",
        "Move or add a vertex": "Drag a corner or a midpoint",
        "Delete a vertex": "Click it, then Del",
    },
    "Reviewing": {
        "Accept, reject": "Enter; Del or Backspace",
        "Accept as another class": "1 to 9, then Enter",
        "Mend the outline": "Drag it or a corner; draw a line across",
        "Drop the mending": "Esc",
        "Take back an old rejection": "Right click",
    },
    "Map": {
        "Pan": "Middle button, Space+drag, arrows",
        "Zoom": "Wheel",
        "Veto a background patch, in the gallery": "V or Del",
    },
}


def _menu_keys(menu: QMenu) -> dict[str, str]:
    keys = {}
    for action in menu.actions():
        text, _, key = action.text().replace("&", "").partition("\t")
        if key := key or action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            keys[text.split()[0] if text.startswith(("Undo", "Redo")) else text] = key
    return keys


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, bar: QMenuBar) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menus = {menu.title().replace("&", ""): _menu_keys(menu) for menu in bar.findChildren(QMenu)}
        lines = []
        for title, keys in (_GESTURES | menus).items():
            lines += [f"<tr><td colspan=2><br><b>{title}</b></td></tr>"] if keys else []
            for act, key in keys.items():
                lines.append(
                    f"<tr><td>{html.escape(act)}</td><td style='color:{COLOURS['accent'].name()}'>{key}</td></tr>"
                )
        self.text = QTextBrowser()
        self.text.setHtml(f"<table width='100%' cellpadding=2>{''.join(lines)}</table>")
        self.setLayout(column(self.text, margin=8))
        self.resize(660, min(620, self.screen().availableSize().height() - 60))
