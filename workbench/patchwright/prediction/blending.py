"""Overlapping windows, and fading each into its neighbours."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Floats

#: Left, top, right and bottom, in whole pixels.
Bounds = tuple[int, int, int, int]


@dataclass(frozen=True)
class Tiling:
    """The last window of a row or column is cut short, and is still wider than the overlap."""

    bounds: Bounds
    window: int
    #: At most half the window.
    overlap: int

    def _spans(self, low: int, high: int) -> list[tuple[int, int]]:
        starts = range(low, max(high - self.overlap, low + 1), self.window - self.overlap)
        return [(start, min(start + self.window, high)) for start in starts]

    @property
    def rows(self) -> list[list[Bounds]]:
        """The windows, in the order in which they must be blended."""
        across, down = self._spans(*self.bounds[::2]), self._spans(*self.bounds[1::2])
        return [[(left, top, right, bottom) for left, right in across] for top, bottom in down]


class Blender:
    """Holds only the strips that later windows overlap, so memory grows with the scene's width alone."""

    def __init__(self, tiling: Tiling) -> None:
        self._bounds, self._overlap = tiling.bounds, tiling.overlap
        # A raised cosine: a window has no say at its own edge, where it sees least.
        self._ramp = (np.sin((np.arange(tiling.overlap) + 0.5) / tiling.overlap * np.pi / 2) ** 2).astype(np.float32)
        self._beside: Floats = np.empty(0)
        self._above: dict[int, Floats] = {}

    def finished(self, window: Bounds, probabilities: Floats) -> Floats:
        """Take (channels, height, width), and give the part from its corner on that no later window overlaps."""
        (left, top, right, bottom), size, block = window, self._overlap, probabilities
        if left > self._bounds[0]:
            block[..., :size] = self._beside + (block[..., :size] - self._beside) * self._ramp
        if right < self._bounds[2]:
            block, self._beside = block[..., :-size], block[..., -size:].copy()
        if top > self._bounds[1]:
            above = self._above.pop(left)
            block[:, :size] = above + (block[:, :size] - above) * self._ramp[:, None]
        if bottom < self._bounds[3]:
            block, self._above[left] = block[:, :-size], block[:, -size:].copy()
        return block
