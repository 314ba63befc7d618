"""Patches side by side, each over its label and its prediction."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from patchwright.arrays import Image
from patchwright_ui.qt.theme import COLOURS
from patchwright_ui.qt.widgets.basics import to_qimage

_GAP, _TITLES = 3, ("image", "label", "prediction")


class Strip(QWidget):
    """It shows as many as fit."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[list[QImage]] = []
        self.setMinimumSize(130, 90)

    def display(self, pictures: list[tuple[Image, Image, Image]]) -> None:
        self.columns = [[to_qimage(rgba.copy()) for rgba in three] for three in pictures]
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(COLOURS["muted"])
            margin = painter.fontMetrics().height() + 2
            room = self.width() - margin
            count = max(2, round(room / (self.height() // 3)))
            pitch = min(self.height() // 3, room // count)
            for place, images in enumerate(self.columns[:count]):
                for line, image in enumerate(images):
                    painter.drawImage(QRect(margin + place * pitch, line * pitch, pitch - _GAP, pitch - _GAP), image)
            painter.rotate(-90)
            for line, title in enumerate(_TITLES if self.columns else ()):
                text = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, pitch + 8)
                painter.drawText(
                    QRect(-(line + 1) * pitch - 8, 0, pitch + 16, margin), Qt.AlignmentFlag.AlignCenter, text
                )
