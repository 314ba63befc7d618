"""Ground that is assigned to a split."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.columns import Columns
from patchwright.geometry import parts_of

#: A shape and its split.
Region = tuple[Any, int]


@dataclass(frozen=True, eq=False)
class Regions(Columns):
    """Polygons in the project's CRS that do not overlap, each with its split."""

    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))
    splits: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __add__(self, other: "Regions") -> "Regions":
        return Regions.joined([self, other])

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    @cached_property
    def fingerprint(self) -> bytes:
        return b"".join(shapely.to_wkb(self.shapes)) + self.splits.tobytes()


def regions_from(pairs: Sequence[Region]) -> Regions:
    shapes = np.array([shapely.union_all(parts_of(shape)) for shape, _ in pairs], dtype=object)
    regions = Regions(shapes, np.array([split for _, split in pairs], np.int64))
    return regions[~shapely.is_empty(shapes)]
