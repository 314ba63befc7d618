"""Patches over their masks."""

import html

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from patchwright.labels.table import LabelClass
from patchwright_services.previews import Picture, mask_legend
from patchwright_ui.qt.theme import COLOURS
from patchwright_ui.qt.widgets.basics import to_qimage

_GAP, _CAPTION = 10, 21


def mask_key(classes: tuple[LabelClass, ...]) -> str:
    """Markup that names the colours of a mask."""
    return " &nbsp; ".join(
        f'<span style="background:{QColor(colour).name()}">&nbsp;&nbsp;&nbsp;&nbsp;</span>&nbsp;{html.escape(name)}'
        for _, name, colour in mask_legend(classes[:8])
    )


class PictureGrid(QWidget):
    """Each image has its mask beside it. The pairs are laid out as large as the room allows."""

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

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(COLOURS["muted"]))
            if not self.pictures:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            columns = max(range(1, len(self.pictures) + 1), key=self._side)
            side = self._side(columns)
            for index, pair in enumerate(self._images):
                line, place = divmod(index, columns)
                x, y = place * (2 * side + _GAP), line * (side + _CAPTION)
                for offset, image in zip((0, side), pair, strict=True):
                    painter.drawImage(QRect(x + offset, y, side, side), image)
                painter.drawText(QRect(x, y + side, 2 * side, _CAPTION), self.pictures[index].caption)
