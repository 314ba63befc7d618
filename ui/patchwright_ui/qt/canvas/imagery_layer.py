"""The scene's pixels, as tiles read off the GUI thread."""

from functools import partial
from itertools import product

import pyqtgraph as pg
from cachetools import LRUCache
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from patchwright.imagery.display import DisplaySpec
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright_services.tiles import Box, Tile, level_for, render_tile, tiles_in, top_level
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.widgets.basics import to_qimage

_CACHE_BYTES = 384 << 20


class ImageryLayer(pg.GraphicsObject):
    """Until a tile arrives, the finest coarser one stands in for it, or else one in the previous colours."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.reader = Reader()
        self._lane = lane
        self._cache: LRUCache[Tile, QImage] = LRUCache(_CACHE_BYTES, QImage.sizeInBytes)
        self._scene: Scene | None = None
        self._wanted: list[Tile] = []
        self._smooth = True
        self._display = self._previous = DisplaySpec()

    @property
    def has_picture(self) -> bool:
        return any(tile.scene == self._scene for tile in self._cache)

    def show_scene(self, scene: Scene | None) -> None:
        self.prepareGeometryChange()
        self._scene, self._wanted = scene, []
        self._lane.drop_waiting()

    def look_at(self, view: Box, display: DisplaySpec, scene_px_per_screen_px: float) -> None:
        if (scene := self._scene) is None:
            return
        if display != self._display and self._wanted and self._wanted[0] in self._cache:
            self._previous = self._display
        self._display = display
        self._wanted = tiles_in(scene, display, level_for(scene, scene_px_per_screen_px), view)
        self._smooth = scene_px_per_screen_px > 0.34  # Closer than that, people want to see the pixels.
        self._lane.drop_waiting()
        for tile in [Tile(scene, display, top_level(scene), 0, 0), *self._wanted]:
            if tile not in self._cache and not self._lane.is_running(tile):
                self._lane.run(partial(self._read, tile), partial(self._arrived, tile), key=tile)
        self.update()

    def _read(self, tile: Tile) -> QImage:
        return to_qimage(render_tile(tile, self.reader))

    def _arrived(self, tile: Tile, image: QImage) -> None:
        self._cache[tile] = image
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, self._scene.width, self._scene.height) if self._scene else QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
        for tile in self._wanted:
            area = _area(tile)
            for display, up in product((self._display, self._previous), range(top_level(tile.scene) - tile.level + 1)):
                source = Tile(tile.scene, display, tile.level + up, tile.x >> up, tile.y >> up)
                if (image := self._cache.get(source)) is not None:
                    part, scale = area.translated(-_area(source).topLeft()), 2**source.level
                    painter.drawImage(area, image, QRectF(part.topLeft() / scale, part.size() / scale))
                    break


def _area(tile: Tile) -> QRectF:
    return QRectF(*(edge * 2**tile.level for edge in tile.window))
