"""From blocks on the model's grid to blocks on the image's own."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from patchwright.arrays import Floats
from patchwright.prediction.blending import Bounds

_PIECE_PX = 1024


class Regridder:
    """Interpolates bilinearly, across the blocks' borders too. Blocks come row by row, from the left."""

    def __init__(self, source: Bounds, target: Bounds, scale: float) -> None:
        """`scale` is the number of the image's pixels to one of the model's."""
        self._source, self._target, self._scale = source, target, scale
        self._beside: Floats = np.empty(0)
        self._above: dict[int, Floats] = {}

    def _span(self, start: int, size: int, axis: int) -> range:
        """The image's pixels whose centres lie between that of the pixel before a block and that of its last."""
        low, high = self._target[axis::2]
        first, end = (math.ceil((edge - 0.5) * self._scale - 0.5) for edge in (start, start + size))
        if self._scale == 1:
            first, end = start, start + size
        return range(
            low if start == self._source[axis] else max(first, low),
            high if start + size == self._source[axis + 2] else min(end, high),
        )

    def pieces(self, col: int, row: int, block: Floats) -> Iterator[tuple[int, int, Floats]]:
        """The column, row and (channels, height, width) of each piece of the image that this block completes."""
        cols, rows = self._span(col, block.shape[2], 0), self._span(row, block.shape[1], 1)
        if self._scale == 1:
            if cols and rows:
                yield cols[0], rows[0], block[:, rows[0] - row : rows.stop - row, cols[0] - col : cols.stop - col]
            return
        block = np.concatenate([self._beside if col > self._source[0] else block[..., :1], block], axis=2)
        self._beside = block[..., -1:].copy()
        block = np.concatenate([self._above.get(col, block[:, :1]), block], axis=1)
        self._above[col] = block[:, -1:].copy()
        for top in rows[::_PIECE_PX]:
            for left in cols[::_PIECE_PX]:
                size = min(_PIECE_PX, cols.stop - left), min(_PIECE_PX, rows.stop - top)
                shift = (np.array([left, top]) + 0.5) / self._scale + 0.5 - (col, row)
                matrix = np.column_stack([np.eye(2) / self._scale, shift])
                how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                planes = [
                    cv2.warpAffine(one, matrix, size, flags=how, borderMode=cv2.BORDER_REPLICATE) for one in block
                ]
                yield left, top, np.stack(planes)
