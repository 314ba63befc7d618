"""One label's vertices as a flat array, to move, add and remove them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints
from patchwright.geometry import parts_of


@dataclass(frozen=True, eq=False)
class Vertices:
    #: (n, 2). No ring repeats its first vertex.
    xy: Floats
    ring: Ints
    #: The polygon of each ring, whose first ring is its outer one.
    part: Ints

    @classmethod
    def of(cls, shape: Any) -> Self:
        rings, part = shapely.get_rings(parts_of(shape), return_index=True)
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        distinct = np.flatnonzero(ring[:-1] == ring[1:])
        return cls(xy[distinct], ring[distinct], part)

    @property
    def following(self) -> Ints:
        """The other end of the edge that starts at each vertex."""
        after = np.arange(1, len(self.xy) + 1)
        last = np.append(self.ring[1:] != self.ring[:-1], True)[: len(after)]
        after[last] = np.searchsorted(self.ring, self.ring[last])
        return after

    def at(self, xy: Floats) -> Bools:
        return np.asarray((self.xy == xy).all(axis=1))

    def moved(self, which: Bools, xy: Floats) -> Self:
        return replace(self, xy=np.where(which[:, None], xy, self.xy))

    def inserted(self, after: Ints, xy: Floats) -> Self:
        ring = np.insert(self.ring, after + 1, self.ring[after])
        return replace(self, xy=np.insert(self.xy, after + 1, xy, axis=0), ring=ring)

    def without(self, which: Bools) -> Self:
        return replace(self, xy=self.xy[~which], ring=self.ring[~which])

    @property
    def shape(self) -> Any:
        """It may cross itself. A ring of fewer than three vertices is left out, an outer one with its holes."""
        rings = np.split(self.xy, np.searchsorted(self.ring, np.arange(1, len(self.part))))
        polygons = []
        for part in np.unique(self.part):
            outer, *holes = (rings[ring] for ring in np.flatnonzero(self.part == part))
            if len(outer) > 2:
                polygons.append(shapely.Polygon(outer, [hole for hole in holes if len(hole) > 2]))
        return shapely.MultiPolygon(polygons)
