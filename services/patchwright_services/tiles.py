"""Imagery as map tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from patchwright.arrays import Image
from patchwright.imagery.display import DisplaySpec, scene_stretch
from patchwright.imagery.picking import FileLayout
from patchwright.imagery.pyramid import Pyramid
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene

TILE_PX = 512
#: Left, top, right and bottom, in a scene's own pixels.
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Tile:
    scene: Scene
    display: DisplaySpec
    #: Each tile pixel covers 2**level scene pixels each way.
    level: int
    x: int
    y: int

    @property
    def grid(self) -> Scene:
        return self.scene.resampled(2**self.level)

    @cached_property
    def window(self) -> tuple[int, int, int, int]:
        """Column, row, width and height on the level's grid."""
        grid, col, row = self.grid, self.x * TILE_PX, self.y * TILE_PX
        return col, row, min(TILE_PX, grid.width - col), min(TILE_PX, grid.height - row)


def top_level(scene: Scene) -> int:
    """The level at which one tile holds the whole scene."""
    return max(0, math.ceil(math.log2(max(scene.width, scene.height) / TILE_PX)))


def level_for(scene: Scene, scene_px_per_screen_px: float) -> int:
    return min(max(0, math.floor(math.log2(scene_px_per_screen_px) + 0.2)), top_level(scene))


def tiles_in(scene: Scene, display: DisplaySpec, level: int, view: Box) -> list[Tile]:
    """The level's tiles that the view touches, from its centre outwards."""
    grid, span = scene.resampled(2**level), TILE_PX * 2**level
    left, top, right, bottom = (edge / span for edge in view)
    xs = range(max(0, math.floor(left)), min(math.ceil(right), math.ceil(grid.width / TILE_PX)))
    ys = range(max(0, math.floor(top)), min(math.ceil(bottom), math.ceil(grid.height / TILE_PX)))
    centre = (left + right - 1) / 2, (top + bottom - 1) / 2
    tiles = (Tile(scene, display, level, x, y) for x in xs for y in ys)
    return sorted(tiles, key=lambda tile: math.dist((tile.x, tile.y), centre))


def render_tiles(tiles: Sequence[Tile], reader: Reader, layout: FileLayout, pyramid: Pyramid | None) -> list[Image]:
    """Tiles of one row, from one read, as (height, width, 4) premultiplied RGBA.

    Without overviews, coarse levels average four picked pixels, which is quick and calm.
    """
    first, last = min(tiles, key=lambda tile: tile.x), max(tiles, key=lambda tile: tile.x)
    col, row, _, height = first.window
    width, step = last.window[0] + last.window[2] - col, 2**first.level
    source = pyramid if pyramid and pyramid.is_ready and step >= pyramid.step else None
    detail = 2 if step > (source.step if source else layout.reduction) else 1
    window = [edge * detail for edge in (col, row, width, height)]
    if source:
        image, valid = source.read(reader, step // detail, *window)
    else:
        image, valid = reader.read(first.scene.resampled(step // detail), *window, nearest=True)
    rgba = scene_stretch(first.scene, reader, first.display).rgba(image, valid)
    rgba = cv2.resize(rgba, (width, height), interpolation=cv2.INTER_AREA)
    return [np.ascontiguousarray(rgba[:, tile.window[0] - col :][:, :TILE_PX]) for tile in tiles]
