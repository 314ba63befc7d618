"""Burnt labels kept in blocks, for reading many overlapping windows in order."""

import threading
from collections.abc import Callable

import numpy as np
from cachetools import LRUCache

from patchwright.arrays import Image, Ints

#: From a column, row, width and height to that window's pixels.
Burn = Callable[[float, float, int, int], Image]
_SIDE = 512
#: Above the rounding of coordinates, and far below anything drawn.
_NUDGE_PX = 1e-6


def pay_off(scenes: Ints, origins: Ints, size: int) -> bool:
    """Whether windows overlap enough: each block is burnt twice, and whole."""
    centres = np.column_stack([scenes, (origins + size // 2) // _SIDE])
    blocks = len(np.unique(np.ravel_multi_index(centres.T, centres.max(axis=0, initial=0) + 1)))
    return len(origins) > 4 * blocks * min(1, (_SIDE / size) ** 2)


class Blocks:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._cache: LRUCache[tuple[Burn, int, int], Image] = LRUCache(256 << 20, lambda block: block.nbytes + 1)
        self._lock = threading.Lock()

    def _block(self, burn: Burn, x: int, y: int) -> Image:
        """Empty if an edge meets a pixel's centre. Rounding decides that pixel, and so the window's own corner does."""
        with self._lock:
            if (block := self._cache.get((burn, x, y))) is None:
                block, other = (burn(x + nudge, y + 0.618 * nudge, _SIDE, _SIDE) for nudge in (-_NUDGE_PX, _NUDGE_PX))
                block = self._cache[burn, x, y] = block if np.array_equal(block, other) else block[:0].copy()
        return block

    def window(self, burn: Burn, col: int, row: int, width: int, height: int) -> Image:
        """A new array that equals `burn(col, row, width, height)`."""
        xs, ys = (range(start // _SIDE * _SIDE, start + size, _SIDE) for start, size in ((col, width), (row, height)))

        blocks = {(x, y): self._block(burn, x, y) for x in xs for y in ys}
        if not all(map(len, blocks.values())):
            return burn(col, row, width, height)

        def part(x: int, y: int) -> Image:
            return blocks[x, y][max(row - y, 0) : row + height - y, max(col - x, 0) : col + width - x]

        return np.vstack([np.hstack([part(x, y) for x in xs]) for y in ys])
