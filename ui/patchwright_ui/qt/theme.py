"""Colours, icons and the style sheet."""

from importlib.resources import files
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from patchwright.sampling.spec import SPLIT_WORDS

_ASSETS = Path(str(files("patchwright_assets")))
COLOURS = {
    "window": "#1e232c",
    "base": "#161a21",
    "raised": "#2a303c",
    "border": "#363e4c",
    "text": "#e6eaf0",
    "muted": "#9aa5b5",
    "disabled": "#667082",
    "accent": "#5aa4ff",
    "selection": "#26436b",
    "warning": "#f2c265",
}
MAP_BACKGROUND = "#0e1116"
#: Training, validation and test, from Okabe and Ito's palette for colour-blind readers.
SPLIT_COLOURS = ("#56b4e9", "#e69f00", "#cc79a7")
SPLIT_NAMES = tuple(word.capitalize() for word in SPLIT_WORDS)
STRATEGY_NAMES = {"object": "Object-centric", "grid": "Sliding window", "random": "Random"}


def icon(name: str, colour: str = COLOURS["text"]) -> QIcon:
    """A Material Design icon by its name."""
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=COLOURS["disabled"])
    return made


def logo() -> QIcon:
    return QIcon(str(_ASSETS / "icon.svg"))


def swatch(*colours: str) -> QIcon:
    """A small square in stripes of these colours."""
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(COLOURS["border"]))
    with QPainter(pixmap) as painter:
        for index, colour in enumerate(colours):
            painter.fillRect(12 * index // len(colours), 0, 12, 12, QColor(colour))
    made = QIcon(pixmap)
    made.addPixmap(pixmap, QIcon.Mode.Selected)  # Or a selected row would tint it.
    return made


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette = QPalette(QColor(COLOURS["raised"]), QColor(COLOURS["window"]))
    role = QPalette.ColorRole
    for target, name in (
        (role.Base, "base"),
        (role.Highlight, "selection"),
        (role.Accent, "accent"),
        (role.PlaceholderText, "disabled"),
    ):
        palette.setColor(target, QColor(COLOURS[name]))
    for target in (role.Text, role.WindowText, role.ButtonText, role.HighlightedText):
        palette.setColor(target, QColor(COLOURS["text"]))
        palette.setColor(QPalette.ColorGroup.Disabled, target, QColor(COLOURS["disabled"]))
    application.setPalette(palette)
    sheet = (_ASSETS / "theme.qss").read_text("utf-8")
    application.setStyleSheet(Template(sheet).safe_substitute(COLOURS, assets=_ASSETS.as_posix()))
    application.setWindowIcon(logo())
