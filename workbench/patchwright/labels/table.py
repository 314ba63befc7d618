"""Labels in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.columns import Columns
from patchwright.labels import packing
from patchwright.labels.box_tree import BoxTree, Index
from patchwright.labels.packing import Packed

#: Colours for new classes. They differ from the map's overlay colours, and from each other for most eyes.
PALETTE = ("#ffd23f", "#3bceac", "#c2255c", "#5a6cff", "#f07818", "#b8e356", "#c792ea", "#8d6e63", "#e0e0e0")
#: The id of a row that has none yet.
NEW = -1


@dataclass(frozen=True, eq=False)
class LabelTable(Columns):
    """Parallel columns in the project's CRS; a project's own are in order of id. A change makes a new table."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    values: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    packed: Packed = field(default_factory=lambda: np.empty(0, object))
    #: Whether a model proposed the label, or its class. Editing it does not change that.
    from_model: Bools = field(default_factory=lambda: np.empty(0, bool))
    bounds: Floats = field(default_factory=lambda: np.empty((0, 4)))

    @classmethod
    def of(cls, shapes: Any, values: Any, ids: Any = NEW, *, from_model: Any = False) -> Self:
        """Rows in the form in which the store gives them back: a multipolygon of one part is that polygon.

        Shapes may be packed.
        """
        cells = np.array(shapes, dtype=object, ndmin=1)
        whole = cells[rows := np.flatnonzero(~packing.is_packed(cells))]
        single = (shapely.get_type_id(whole) == shapely.GeometryType.MULTIPOLYGON) & (
            shapely.get_num_geometries(whole) == 1
        )
        whole[single] = shapely.get_geometry(whole[single], 0)
        cells[rows] = packing.packed(whole)
        ids, values = (np.full(len(cells), column, np.int64) for column in (ids, values))
        return cls(ids, values, cells, np.full(len(cells), from_model, bool), packing.bounds_of(cells))

    @cached_property
    def shapes(self) -> Shapes:
        """Those of all rows. For some rows of a large table, `shapes_at` takes far less time and memory."""
        return packing.unpacked(self.packed)

    def shapes_at(self, rows: Ints | Bools | slice) -> Shapes:
        return packing.unpacked(self.packed[rows])

    def moved(self, move: Callable[[Shapes], Shapes]) -> Self:
        cells = packing.changed(move, self.packed)
        return replace(self, packed=cells, bounds=packing.bounds_of(cells))

    @cached_property
    def tree(self) -> Index:
        return BoxTree(self.bounds)

    @cached_property
    def _extent_area(self) -> float:
        return float(np.prod(np.fmax.reduce(self.bounds[:, 2:]) - np.fmin.reduce(self.bounds[:, :2]))) if self else 0

    def rows_near(self, box: Sequence[float]) -> Ints:
        """The sorted rows whose bounds reach into a box. For a small one the tree is quicker, if it is built."""
        if "tree" in vars(self) and (box[2] - box[0]) * (box[3] - box[1]) < self._extent_area / 100:
            found: Ints = self.tree.near(np.array([box]))[1]
            return np.sort(found)
        left, bottom, right, top = self.bounds.T
        return np.flatnonzero((right >= box[0]) & (top >= box[1]) & (left <= box[2]) & (bottom <= box[3]))

    @cached_property
    def counts(self) -> Ints:
        """Rows by value, from 0 to 255."""
        return np.bincount(self.values, minlength=256)

    def count(self, value: int) -> int:
        return int(self.counts[value])

    def without(self, ids: Ints) -> Self:
        return self[~np.isin(self.ids, ids)]

    def by_id(self) -> Self:
        return self if (self.ids[1:] >= self.ids[:-1]).all() else self[np.argsort(self.ids, kind="stable")]

    def locate(self, ids: Ints) -> tuple[Ints, Bools]:
        """In a table that is in order of id: the row of each id, and whether it is there at all."""
        if not len(self):
            return np.zeros(len(ids), np.int64), np.zeros(len(ids), bool)
        rows = np.minimum(np.searchsorted(self.ids, ids), len(self) - 1)
        return rows, self.ids[rows] == ids

    def holds(self, other: "LabelTable") -> Bools:
        """In a table that is in order of id: which of the other's rows it has, alike to the last bit."""
        rows, same = self.locate(other.ids)
        rows = rows[same]
        alike = (self.values[rows] == other.values[same]) & (self.from_model[rows] == other.from_model[same])
        same[same] = alike & packing.identical(self.packed[rows], other.packed[same])
        return same
