"""Labels, buttons and boxes. Labels never read their text as markup, since users' names end up in them."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from patchwright.arrays import Image
from patchwright_ui.qt.theme import icon

#: In a row or column, takes up the spare room.
STRETCH = None
Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def heading(text: str) -> QLabel:
    made = label(text.upper(), "heading", wrap=False)
    made.setIndent(0)
    return made


def show_text(target: QLabel, text: str) -> None:
    """A label with nothing to say takes no room."""
    target.setText(text)
    target.setVisible(bool(text))


def plain_tip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so this makes it markup that shows the text as it is."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>")


def button(text: str, clicked: Callable[[], object], *, symbol: str = "", role: str = "", tip: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setToolTip(tip)
    made.setProperty("role", role)
    if symbol:
        made.setIcon(icon(symbol, "on_accent" if role == "primary" else "text"))
    made.clicked.connect(lambda: clicked())
    return made


def allow(widget: QWidget, obstacle: str | None, tip: str = "") -> None:
    """Enable it unless there is an obstacle, which its tooltip then names."""
    widget.setEnabled(not obstacle)
    widget.setToolTip(plain_tip(text) if (text := obstacle or tip) else "")


def reset_button(clicked: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon("restore", "muted"))
    made.setAccessibleName("Reset")
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: clicked())
    return made


def show_reset(reset: QToolButton, *, is_default: bool) -> None:
    allow(reset, "This is the default." if is_default else None, "Back to the default.")


def slider(least: int, most: int, value: int, moved: Callable[[], object], *, tip: str) -> QSlider:
    """A short one that leaves the keyboard to the map."""
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(least, most)
    made.setValue(value)
    made.setFixedWidth(120)
    made.setToolTip(tip)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.valueChanged.connect(lambda _: moved())
    return made


def reset_for(target: QSlider) -> QToolButton:
    """It puts a slider back where it is now."""
    default = target.value()
    made = reset_button(lambda: target.setValue(default))
    target.valueChanged.connect(lambda value: show_reset(made, is_default=value == default))
    show_reset(made, is_default=True)
    return made


def _filled(layout: QBoxLayout, items: tuple[Item, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def to_qimage(rgba: Image) -> QImage:
    """A copy of a contiguous (height, width, 4) premultiplied array, in the format that Qt paints fastest."""
    height, width = rgba.shape[:2]
    view = QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888_Premultiplied)
    return view.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
