"""Reading every so-many-th pixel of a file, at the least cost that its layout allows."""

import math
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from patchwright.arrays import Bools, Image
from patchwright.errors import Cancelled
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.progress import Cancel

#: Decoding this much takes about half a second.
_QUICK_BYTES = 200 << 20
#: Of one row of the blocks that a part touches. GDAL decodes them again for each line if its cache cannot hold them.
_ROW_BYTES = 8 << 20
_PART_ROWS = 128
#: A column, a row, and the pixels and their validity from there on.
Part = tuple[int, int, Image, Bools]


@dataclass(frozen=True)
class FileLayout:
    """How a scene's file stores its pixels."""

    #: The scene on the file's own grid.
    scene: Scene
    block_width: int
    block_height: int
    pixel_bytes: int
    #: Of the coarsest overview, or 1.
    reduction: int
    #: Whether any block can be decoded without those before it.
    is_tiff: bool

    @classmethod
    def of(cls, scene: Scene, reader: Reader) -> Self:
        with reader.file(scene) as file:
            height, width = file.block_shapes[scene.bands[0] - 1]
            return cls(
                scene.on_file_grid(file),
                width,
                height,
                file.count * np.dtype(scene.dtype).itemsize,
                max(file.overviews(scene.bands[0]), default=1),
                file.driver == "GTiff",
            )

    @property
    def is_slow(self) -> bool:
        """Whether a view of all of it takes long to decode."""
        return self.scene.width * self.scene.height * self.pixel_bytes > _QUICK_BYTES * self.reduction**2

    @property
    def is_striped(self) -> bool:
        return self.block_width >= self.scene.width


def picked(layout: FileLayout, step: int, reader: Reader, cancel: Cancel, *, threads: int = 4) -> Iterator[Part]:
    """The scene with pixels `step` times as wide, in parts, from top to bottom."""
    grid = layout.scene.resampled(step)
    width = grid.width
    # From an overview, GDAL picks other pixels for other windows, and a plan depends on which.
    if layout.is_tiff and not layout.is_striped and layout.reduction == 1:
        width = math.ceil(_ROW_BYTES / (layout.block_height * layout.pixel_bytes * step * _PART_ROWS)) * _PART_ROWS

    def read(row: int, col: int) -> Part:
        if cancel():
            raise Cancelled(grid.path)
        size = min(width, grid.width - col), min(_PART_ROWS, grid.height - row)
        return col, row, *reader.read(grid, col, row, *size, nearest=True)

    corners = product(range(0, grid.height, _PART_ROWS), range(0, grid.width, width))
    threads = min(threads, os.cpu_count() or 1) if layout.is_tiff and layout.is_slow else 1
    if threads == 1:
        yield from (read(*corner) for corner in corners)
        return
    with ThreadPoolExecutor(threads, thread_name_prefix="picking") as pool:
        ahead: deque[Future[Part]] = deque()
        for corner in corners:
            ahead.append(pool.submit(read, *corner))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def spot_samples(layout: FileLayout, reader: Reader) -> tuple[Image, Bools]:
    """8 × 8 pixels from each of a few blocks, the first and the last among them, laid out as the blocks lie."""
    scene, block = layout.scene, np.array([layout.block_width, layout.block_height])
    count = int(np.clip(math.sqrt(_QUICK_BYTES / 2 / (block.prod() * layout.pixel_bytes)), 4, 24))
    size = np.array([scene.width, scene.height])
    span = np.minimum(np.minimum(block, size), 128)
    corners = (np.linspace(0, size - 1, count) // span * span).astype(int)
    spots = []
    for row, col in product(corners[:, 1].tolist(), corners[:, 0].tolist()):
        image, valid = reader.read(scene, col, row, *np.minimum(span, size - (col, row)).tolist())
        some = np.linspace(0, valid.size - 1, 64).astype(int)
        spots.append((image.reshape(valid.size, -1)[some], valid.ravel()[some]))
    image, valid = (
        np.reshape(parts, (count, count, 8, 8, -1)).swapaxes(1, 2).reshape(8 * count, 8 * count, -1)
        for parts in zip(*spots, strict=True)
    )
    return image, valid[..., 0]
