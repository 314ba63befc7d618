"""Overlays as one picture of the view, drawn off the GUI thread."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.drawing import Draw, Subject
from patchwright_ui.qt.canvas.sketch import Sketch
from patchwright_ui.qt.lane import Lane


class OverlayLayer(pg.GraphicsObject):
    """The last picture moves with the map until the next is ready, so painting costs the same for any plan."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane
        self._image, self._area = QImage(), QRectF()
        self._generation = 0

    def clear(self) -> None:
        self._generation += 1
        self.lane.drop_waiting()
        self._show(QImage(), QRectF())

    def redraw(
        self,
        subject: Subject,
        steps: Sequence[Draw],
        view: Box,
        size: tuple[int, int],
        pixel_ratio: float,
    ) -> None:
        """`view` is in the scene's own pixels, which may be finer than the plan's."""
        generation, scale = self._generation, subject.labels.scene.scale
        left, top, right, bottom = view

        def draw() -> QImage:
            sketch = Sketch((left / scale, top / scale, right / scale, bottom / scale), *size, pixel_ratio)
            try:
                for step in steps:
                    step(sketch, subject)
            finally:
                image = sketch.finish()
            return image

        def done(image: QImage) -> None:
            if generation == self._generation:
                self._show(image, QRectF(left, top, right - left, bottom - top))

        self.lane.run(draw, done, key="draw")

    def _show(self, image: QImage, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._image, self._area = image, area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self._area, self._image)
