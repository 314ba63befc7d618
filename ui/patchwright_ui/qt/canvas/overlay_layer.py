"""Overlays as one picture of the view, drawn off the GUI thread."""

import time
from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.sketch import Sketch
from patchwright_ui.qt.lane import Lane

Paint = Callable[[Sketch], None]
#: How far lines and their halos reach beyond a shape, in screen points.
_BLEED = 6


def _picture(paint: Paint, view: Box, size: tuple[int, int], pixel_ratio: float) -> QImage:
    sketch = Sketch(view, *size, pixel_ratio)
    try:
        paint(sketch)
    finally:
        image = sketch.finish()
    return image


class OverlayLayer(pg.GraphicsObject):
    """The last picture moves with the map until the next is ready, so painting costs the same for any plan."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane
        self._image, self._area = QImage(), QRectF()
        self._generation = 0
        #: When the last picture was asked for.
        self.drawn_at = 0.0

    def clear(self) -> None:
        self._generation += 1
        self.lane.drop_waiting()
        self._show(QImage(), QRectF())

    def mend(self, paint: Paint, box: Box) -> None:
        """Redraw a part of the picture at once. A picture that is on its way is out of date, and is dropped."""
        self._generation += 1
        if self._image.isNull():
            return
        corner, size = np.array(self._area.topLeft().toTuple()), np.array(self._image.deviceIndependentSize().toTuple())
        zoom = size / self._area.size().toTuple()
        edges = (np.reshape(box, (2, 2)) - corner) * zoom + [[-_BLEED], [_BLEED]]
        low, high = np.clip(edges, 0, size).round().astype(int)
        if (high > low).all():
            left, top, right, bottom = (np.array([low, high]) / zoom + corner).ravel().tolist()
            part = _picture(paint, (left, top, right, bottom), tuple(high - low), self._image.devicePixelRatio())
            with QPainter(self._image) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
                painter.drawImage(QPointF(*low), part)
            self.update()

    def redraw(self, paint: Paint, view: Box, size: tuple[int, int], pixel_ratio: float, scale: float = 1) -> None:
        """`view` is in the scene's own pixels; those that `paint` uses are `scale` times as wide."""
        generation, (left, top, right, bottom) = self._generation, view

        def draw() -> QImage:
            return _picture(paint, (left / scale, top / scale, right / scale, bottom / scale), size, pixel_ratio)

        def done(image: QImage) -> None:
            if generation == self._generation:
                self._show(image, QRectF(left, top, right - left, bottom - top))

        self.drawn_at = time.monotonic()
        self.lane.run(draw, done, key="draw")

    def serves(self, view: Box) -> bool:
        """Whether the picture shows most of a view, at nearly its scale."""
        left, top, right, bottom = view
        shared = self._area.intersected(QRectF(left, top, right - left, bottom - top))
        most = max((right - left) * (bottom - top), self._area.width() * self._area.height() / 2)
        return self._image.isNull() or shared.width() * shared.height() > 0.75 * most

    def _show(self, image: QImage, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._image, self._area = image, area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        place, size = painter.worldTransform().mapRect(self._area), self._image.deviceIndependentSize()
        if abs(place.width() - size.width()) + abs(place.height() - size.height()) < 0.5:  # Twice as quick unscaled.
            painter.resetTransform()
            painter.drawImage(place.topLeft().toPoint(), self._image)
        else:
            painter.drawImage(self._area, self._image)
