"""Patches over their masks."""

import html
from collections.abc import Iterable

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from patchwright.labels.colouring import mask_legend
from patchwright.labels.label_class import LabelClass
from patchwright_services.previews import Picture
from patchwright_ui.qt.theme import COLOURS
from patchwright_ui.qt.widgets.basics import to_qimage

_GAP, _CAPTION = 10, 21


def mask_key(classes: tuple[LabelClass, ...]) -> str:
    """Markup that names the colours of a mask."""
    return colour_key((name, colour) for _, name, colour in mask_legend(classes[:8]))


def colour_key(entries: Iterable[tuple[str, str]]) -> str:
    """Markup for names, each after a patch of its colour."""
    patch = '<span style="background:{}">&nbsp;&nbsp;&nbsp;&nbsp;</span>&nbsp;{}'
    return " &nbsp; ".join(patch.format(QColor(colour).name(), html.escape(name)) for name, colour in entries)


class PictureGrid(QWidget):
    """Each image has its mask beside it. The pairs are laid out as large as the room allows."""

    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[Picture] = []
        self._images: list[tuple[QImage, QImage]] = []
        self._message = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(90)

    def display(self, pictures: list[Picture], message: str = "") -> None:
        self.pictures, self._message = pictures, message
        self._images = [(to_qimage(picture.image), to_qimage(picture.mask)) for picture in pictures]
        self.update()

    def _side(self, columns: int) -> int:
        lines = -(-len(self.pictures) // columns)
        return min((self.width() // columns - _GAP) // 2, self.height() // lines - _CAPTION)

    def places(self) -> list[QRect]:
        """Of each pair, without its caption."""
        columns = max(range(1, len(self.pictures) + 1), key=self._side, default=0)
        side = self._side(columns) if columns else 0
        cells = (divmod(index, columns) for index in range(len(self.pictures)))
        return [QRect(place * (2 * side + _GAP), line * (side + _CAPTION), 2 * side, side) for line, place in cells]

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for index, place in enumerate(self.places()):
            if place.contains(event.position().toPoint()):
                self.clicked.emit(index)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(COLOURS["muted"])
            if not self.pictures:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for place, pair, picture in zip(self.places(), self._images, self.pictures, strict=True):
                x, y, side = place.x(), place.y(), place.height()
                for offset, image in zip((0, side), pair, strict=True):
                    painter.drawImage(QRect(x + offset, y, side, side), image)
                caption = painter.fontMetrics().elidedText(picture.caption, Qt.TextElideMode.ElideRight, 2 * side + 6)
                painter.drawText(QRect(x, y + side, 2 * side + _GAP, _CAPTION), caption)
