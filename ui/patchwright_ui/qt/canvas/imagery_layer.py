"""The scene's pixels, as tiles read off the GUI thread."""

import math
from functools import partial
from itertools import product
from typing import cast

import pyqtgraph as pg
from cachetools import LRUCache
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from patchwright.imagery.display import DisplaySpec
from patchwright.imagery.picking import FileLayout
from patchwright.imagery.pyramid import Pyramid
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright_services.tiles import Box, Tile, level_for, render_tiles, tiles_in, top_level
from patchwright_ui.qt.canvas.far_views import FarViews
from patchwright_ui.qt.canvas.right_of_way import give_way
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import to_qimage

#: Room for the 135 tiles that a 4K screen may show at once.
_CACHE_BYTES = 160 << 20


class ImageryLayer(pg.GraphicsObject):
    """Until a tile arrives, the finest coarser one stands in for it, or else one in the previous colours."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.reader = Reader()
        self._lane, self.far = session.new_lane(threads=2), FarViews(session, self.reader)
        self._cache: LRUCache[Tile, QImage] = LRUCache(_CACHE_BYTES, QImage.sizeInBytes)
        self._scene: Scene | None = None
        self._wanted: list[Tile] = []
        self._smooth, self._scale = True, 1.0
        self._display = self._previous = DisplaySpec()
        #: What a paint draws for each: an area, an image, and the part of that image.
        self._parts: dict[Tile, tuple[QRectF, QImage, QRectF]] = {}
        self.far.changed.connect(self._fetch)
        self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    @property
    def has_picture(self) -> bool:
        return bool(self._parts)

    @property
    def is_drawn(self) -> bool:
        return self._lane.idle and self.far.lane.idle

    def show_scene(self, scene: Scene | None) -> None:
        self.prepareGeometryChange()
        self._scene, self._wanted, self._parts = scene, [], {}
        self.update()
        self._lane.drop_waiting()
        self.far.show_scene(scene)

    def look_at(self, view: Box, display: DisplaySpec, scene_px_per_screen_px: float, *, moving: bool) -> None:
        if (scene := self._scene) is None:
            return
        if display != self._display and self._wanted and self._wanted[0] in self._cache:
            self._previous = self._display
        self._display = display
        zooming, self._scale = moving and not math.isclose(scene_px_per_screen_px, self._scale), scene_px_per_screen_px
        # Closer than this, people want to see the pixels.
        if (smooth := scene_px_per_screen_px > 0.34 and not zooming) != self._smooth:
            self._smooth = smooth
            self.update()
        wanted = tiles_in(scene, display, level_for(scene, scene_px_per_screen_px), view)
        if set(wanted) != set(self._wanted):
            self._wanted = wanted
            self._fetch()

    def _fetch(self) -> None:
        self._lane.drop_waiting()
        if (scene := self._scene) and (layout := self.far.layout):
            busy = {tile for tiles in self._lane.running for tile in cast(tuple[Tile, ...], tiles)}
            tiles = dict.fromkeys([Tile(scene, self._display, top_level(scene), 0, 0), *self._wanted])
            lacking = [one for one in tiles if not (one in self._cache or one in busy or self.far.lacks(one.level))]
            reads: dict[object, list[Tile]] = {}
            for tile in lacking:  # A strip is decoded whole, however little of it is wanted.
                reads.setdefault((tile.level, tile.y) if layout.is_striped else tile, []).append(tile)
            for some in map(tuple, reads.values()):
                self._lane.run(
                    partial(self._read, some, layout, self.far.pyramid), partial(self._arrived, some), key=some
                )
        self._compose()

    def _read(self, tiles: tuple[Tile, ...], layout: FileLayout, pyramid: Pyramid | None) -> list[QImage]:
        images = []
        for rgba in render_tiles(tiles, self.reader, layout, pyramid):
            give_way()
            images.append(to_qimage(rgba))
            if rgba[..., 3].min() == 255:  # Then Qt copies it, and does not blend.
                images[-1].reinterpretAsFormat(QImage.Format.Format_RGB32)
        return images

    def _arrived(self, tiles: tuple[Tile, ...], images: list[QImage]) -> None:
        self._cache.update(zip(tiles, images, strict=True))
        self._compose()

    def _compose(self) -> None:
        """Qt keeps what was painted and scrolls it, so only tiles that have changed are painted again."""
        before, self._parts = self._parts, {tile: part for tile in self._wanted if (part := self._part(tile))}
        for tile, (area, image, _) in self._parts.items():
            if tile not in before or before[tile][1] is not image:
                self.update(area)

    def _part(self, tile: Tile) -> tuple[QRectF, QImage, QRectF] | None:
        area = _area(tile)
        for display, up in product((self._display, self._previous), range(top_level(tile.scene) - tile.level + 1)):
            source = Tile(tile.scene, display, tile.level + up, tile.x >> up, tile.y >> up)
            if (image := self._cache.get(source)) is not None:
                part, scale = area.translated(-_area(source).topLeft()), 2**source.level
                return area, image, QRectF(part.topLeft() / scale, part.size() / scale)
        if (image := self.far.picture) is None:
            return None
        scale = QTransform.fromScale(image.width() / tile.scene.width, image.height() / tile.scene.height)
        return area, image, scale.mapRect(area)

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, self._scene.width, self._scene.height) if self._scene else QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
        for area, image, part in self._parts.values():
            painter.drawImage(area, image, part)


def _area(tile: Tile) -> QRectF:
    return QRectF(*(edge * 2**tile.level for edge in tile.window))
