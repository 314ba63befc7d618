"""Reading every so-many-th pixel of a file, at the least cost that its layout allows."""

import math
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

import numpy as np

from patchwright.arrays import Bools, Image, Ints
from patchwright.errors import Cancelled
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.progress import Cancel

#: Decoding this much takes about half a second.
_QUICK_BYTES = 200 << 20
#: Of the blocks that a part touches. GDAL decodes them again for each band if its cache cannot hold them.
_PART_BYTES = 8 << 20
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


def _cuts(layout: FileLayout, step: int) -> list[list[int]]:
    """Where parts begin and end, down and across, in picked pixels. Parts share no block."""
    grid, block = layout.scene.resampled(step), np.array([layout.block_height, layout.block_width])
    # From an overview, GDAL picks other pixels for other windows, and a plan depends on which.
    if not layout.is_tiff or layout.reduction > 1:
        return [[*range(0, grid.height, 128), grid.height], [0, grid.width]]
    blocks = max(1, _PART_BYTES // (int(block.prod()) * layout.pixel_bytes))
    across = 1 if layout.is_striped else math.isqrt(blocks)
    spans: Ints = block * np.maximum(step // block, 1) * (blocks // across, across)
    return [
        sorted({count, *np.ceil((np.arange(0, count * step, span) - step // 2) / step).astype(int).tolist()})
        for span, count in zip(spans.tolist(), (grid.height, grid.width), strict=True)
    ]


def picked(layout: FileLayout, step: int, reader: Reader, cancel: Cancel, *, threads: int = 4) -> Iterator[Part]:
    """The scene with pixels `step` times as wide, in parts, from top to bottom."""
    grid = layout.scene.resampled(step)

    def read(rows: tuple[int, int], cols: tuple[int, int]) -> Part:
        if cancel():
            raise Cancelled(grid.path)
        (top, bottom), (left, right) = rows, cols
        return left, top, *reader.read(grid, left, top, right - left, bottom - top, nearest=True)

    corners = product(*map(pairwise, _cuts(layout, step)))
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
    count = int(np.clip(math.sqrt(_QUICK_BYTES / 2 / (int(block.prod()) * layout.pixel_bytes)), 4, 24))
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
