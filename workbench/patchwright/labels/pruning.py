"""Burning a window of a huge polygon without handing GDAL all of its vertices."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright.geometry import parts_of


class Pruner:
    """Leaves every edge that comes near a box as it is, so the pixels there are GDAL's own. Clipping would not."""

    def __init__(self, shape: Any) -> None:
        rings, self._part = shapely.get_rings(parts_of(shape), return_index=True)
        self._bounds = shapely.bounds(rings)
        self._rings = np.split(shapely.get_coordinates(rings), np.cumsum(shapely.get_num_coordinates(rings))[:-1])

    def within(self, box: Floats) -> Iterator[dict[str, Any]]:
        """GeoJSON polygons that equal the shape inside the box."""
        near = np.flatnonzero(((self._bounds[:, :2] <= box[2:]) & (self._bounds[:, 2:] >= box[:2])).all(axis=1))
        for part in np.unique(self._part[near]):
            rings = [pruned(self._rings[ring], box) for ring in near[self._part[near] == part]]
            yield {"type": "Polygon", "coordinates": rings}


def pruned(xy: Floats, box: Floats) -> list[list[float]]:
    """The box's sides cut the plane around it into eight convex cells. Within one, a ring may take any short cut."""
    x, y = xy.T
    cell = (x < box[0]).view(np.uint8) | (x > box[2]).view(np.uint8) << 1
    cell |= (y < box[1]).view(np.uint8) << 2 | (y > box[3]).view(np.uint8) << 3
    kept = np.ones(len(xy), bool)
    kept[3:-1] = (cell[3:-1] == 0) | (cell[3:-1] != cell[2:-2]) | (cell[3:-1] != cell[4:])  # A ring needs four.
    ring: list[list[float]] = xy[kept].tolist()
    return ring
