"""The map's scale bar."""

import math

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from patchwright.wording import length

_LONGEST = 140


class ScaleBar(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.metres, self.points = 0.0, 0

    def measure(self, metres_per_point: float) -> None:
        """Show the longest round distance that fits."""
        longest = _LONGEST * metres_per_point
        decade = 10.0 ** math.floor(math.log10(longest))
        self.metres = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= longest)
        self.points = round(self.metres / metres_per_point)
        self.resize(self.points + 20, 34)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            white = QColor("white")
            painter.fillRect(self.rect(), QColor(10, 13, 18, 190))
            painter.fillRect(10, 25, self.points, 2, white)
            for x in (10, 8 + self.points):
                painter.fillRect(x, 20, 2, 7, white)
            painter.setPen(white)
            painter.drawText(QRect(0, 2, self.width(), 20), Qt.AlignmentFlag.AlignCenter, length(self.metres))
