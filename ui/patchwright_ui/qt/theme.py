"""Colours, icons and the style sheet."""

from importlib.resources import files
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from patchwright.sampling.spec import SPLIT_WORDS
from patchwright_services.preferences import recall, remember

_ASSETS = Path(str(files("patchwright_assets")))
THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}
#: Each role's colour in the dark theme and in the light one.
ROLES = {
    "window": ("#1e232c", "#f1f3f6"),
    "base": ("#161a21", "#ffffff"),
    "raised": ("#2a303c", "#e4e8ee"),
    "border": ("#363e4c", "#c5ccd6"),
    "text": ("#e6eaf0", "#1a202b"),
    "muted": ("#9aa5b5", "#535e6e"),
    "disabled": ("#667082", "#939cab"),
    "accent": ("#5aa4ff", "#1663c7"),
    "on_accent": ("#08111f", "#ffffff"),
    "selection": ("#26436b", "#cde0fb"),
    "warning": ("#f2c265", "#8a5200"),
    "alarm": ("#6b2f2a", "#fad2cd"),
}
#: Of the present theme. Icons hold these very objects, which a new theme changes in place.
COLOURS = {role: QColor(dark) for role, (dark, _) in ROLES.items()}
#: In both themes, since imagery is best judged against a dark surround.
MAP_BACKGROUND = "#0e1116"
#: Training, validation and test, which colour-blind readers can tell apart.
SPLIT_COLOURS = ("#56b4e9", "#e69f00", "#c94f9b")
SPLIT_NAMES = tuple(word.capitalize() for word in SPLIT_WORDS)
STRATEGY_NAMES = {"object": "Object-centric", "grid": "Sliding window", "random": "Random"}


def icon(name: str, role: str = "text") -> QIcon:
    """A Material Design icon by its name."""
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=COLOURS[role], color_disabled=COLOURS["disabled"])
    return made


def logo() -> QIcon:
    return QIcon(str(_ASSETS / "icon.svg"))


def swatch(*colours: str) -> QIcon:
    """A small square in stripes of these colours."""
    pixmap = QPixmap(12, 12)
    pixmap.fill(COLOURS["border"])
    with QPainter(pixmap) as painter:
        for index, colour in enumerate(colours):
            painter.fillRect(12 * index // len(colours), 0, 12, 12, QColor(colour))
    made = QIcon(pixmap)
    made.addPixmap(pixmap, QIcon.Mode.Selected)  # Or a selected row would tint it.
    return made


def chosen_theme() -> str:
    return name if isinstance(name := recall("theme"), str) and name in THEMES else "system"


def choose_theme(name: str) -> None:
    remember("theme", name)
    _paint(name)


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setWindowIcon(logo())
    application.styleHints().colorSchemeChanged.connect(lambda: _paint(chosen_theme()))
    _paint(chosen_theme())


def _paint(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    light = name == "light" or (name == "system" and application.styleHints().colorScheme() == Qt.ColorScheme.Light)
    for role, pair in ROLES.items():
        COLOURS[role].setRgb(QColor(pair[light]).rgb())
    palette, target = QPalette(COLOURS["raised"], COLOURS["window"]), QPalette.ColorRole
    for own, role in (
        (target.Base, "base"),
        (target.Highlight, "selection"),
        (target.Accent, "accent"),
        (target.PlaceholderText, "disabled"),
    ):
        palette.setColor(own, COLOURS[role])
    for own in (target.Text, target.WindowText, target.ButtonText, target.HighlightedText):
        palette.setColor(own, COLOURS["text"])
        palette.setColor(QPalette.ColorGroup.Disabled, own, COLOURS["disabled"])
    application.setPalette(palette)
    names = {role: colour.name() for role, colour in COLOURS.items()}
    sheet = Template((_ASSETS / "theme.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.safe_substitute(names, assets=_ASSETS.as_posix(), theme=("dark", "light")[light]))
