"""Areas, centroids and containment of many polygons at once, in NumPy.

GEOS would first need a copy of every polygon on the pixel grid, which for a million takes seconds and 0.5 GB.
"""

import numpy as np
from affine import Affine

from patchwright.arrays import Bools, Floats
from patchwright.geometry import apply_points
from patchwright.labels.packing import Packed, rings


class Outlines:
    """The edges of single, non-empty polygons, moved by a matrix. Points are (n, 2), one per polygon."""

    def __init__(self, polygons: Packed, matrix: Affine) -> None:
        xy, ring_lengths, self._first_ring = rings(polygons)
        ring_ends = np.cumsum(ring_lengths)
        self._ring_starts = ring_ends - ring_lengths
        self._starts = self._ring_starts[self._first_ring]
        self._lengths = np.diff(self._starts, append=len(xy))

        xy = apply_points(matrix, xy)
        # Each polygon is measured from its own first vertex, so that the products keep their precision.
        self._origin = xy[self._starts]
        self._x, self._y = (xy[:, axis] - np.repeat(self._origin[:, axis], self._lengths) for axis in (0, 1))
        following = np.arange(1, len(xy) + 1)
        following[ring_ends - 1] -= 1  # A ring's closing vertex starts an edge of no length.
        self._next_x, self._next_y = self._x[following], self._y[following]

    def area_and_centroid(self) -> tuple[Floats, Floats]:
        """The sampling paper's formulas, ring by ring, with holes counted against their polygon.

        A = 1/2 Σ (x[k] y[k+1] - x[k+1] y[k]) and Cx = 1/(6A) Σ (x[k] + x[k+1]) (x[k] y[k+1] - x[k+1] y[k]).
        """
        cross = self._x * self._next_y - self._next_x * self._y
        terms = cross, (self._x + self._next_x) * cross, (self._y + self._next_y) * cross
        rings = [np.add.reduceat(term, self._ring_starts) for term in terms]
        sign = -np.sign(rings[0])
        sign[self._first_ring] *= -1
        twice_area, *moments = (np.add.reduceat(sign * sums, self._first_ring) for sums in rings)
        return twice_area / 2, self._origin + np.column_stack(moments) / (3 * np.maximum(twice_area, 1e-30))[:, None]

    def contain(self, points: Floats) -> Bools:
        """By the parity of the edges that a ray to the right of each point crosses."""
        local = points - self._origin
        y = np.repeat(local[:, 1], self._lengths)
        edges = np.flatnonzero((self._y > y) != (self._next_y > y))
        owners = np.searchsorted(self._starts, edges, side="right") - 1
        start_x, start_y = self._x[edges], self._y[edges]
        x = start_x + (y[edges] - start_y) * (self._next_x[edges] - start_x) / (self._next_y[edges] - start_y)
        return np.asarray(np.bincount(owners[x > local[owners, 0]], minlength=len(points)) % 2 == 1)
