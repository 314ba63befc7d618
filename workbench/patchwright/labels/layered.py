"""A label table that can be edited at a cost that does not grow with its length."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from patchwright.arrays import Floats, Ints, distinct
from patchwright.labels.table import LabelTable

#: Past this many differences, they are folded into a new base.
_MOST_DIFFERENCES = 20_000


@dataclass(frozen=True, eq=False)
class Layered:
    """A large table that all versions share, less some of its rows, plus a small one. Immutable."""

    base: LabelTable = field(default_factory=LabelTable)
    #: Greater than any id that was ever in use.
    next_id: int = 1
    #: Rows of `base`, sorted.
    gone: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    new: LabelTable = field(default_factory=LabelTable)

    def __len__(self) -> int:
        return len(self.base) - len(self.gone) + len(self.new)

    @cached_property
    def counts(self) -> Ints:
        """Rows by value, from 0 to 255."""
        return self.base.counts - np.bincount(self.base.values[self.gone], minlength=256) + self.new.counts

    def swapped(self, removed: Ints, added: LabelTable) -> "Layered":
        """Without the rows of these ids, and with these rows."""
        if not len(removed) and not len(added):
            return self
        rows, found = self.base.locate(removed)
        new = LabelTable.joined([self.new.without(removed), added]).by_id()
        next_id = max(self.next_id, int(added.ids.max(initial=0)) + 1)
        result = Layered(self.base, next_id, distinct(np.append(self.gone, rows[found])), new)
        if len(result.gone) + len(new) > _MOST_DIFFERENCES:
            return Layered(result._merged()[0], next_id)
        return result

    def _picked(self, base_rows: Ints, new_rows: Ints) -> LabelTable:
        found = self.base[base_rows]
        return (LabelTable.joined([found, self.new[new_rows]]) if len(new_rows) else found).by_id()

    def _alive(self, rows: Ints) -> Ints:
        return rows[~np.isin(rows, self.gone)] if len(self.gone) else rows

    def with_ids(self, ids: Ints) -> LabelTable:
        """Those of these distinct ids that exist, in order of id."""
        (base_rows, in_base), (new_rows, in_new) = self.base.locate(ids), self.new.locate(ids)
        return self._picked(self._alive(base_rows[in_base]), new_rows[in_new])

    def rows_near(self, box: Sequence[float]) -> tuple[Ints, Ints]:
        """The rows of `base` and of `new` whose bounds reach into a box."""
        return self._alive(self.base.rows_near(box)), self.new.rows_near(box)

    def near(self, box: Sequence[float]) -> LabelTable:
        """The labels whose bounds reach into a box, in order of id."""
        return self._picked(*self.rows_near(box))

    def _merged(self) -> tuple[LabelTable, Ints]:
        """All rows, and the place among them of each row of `base` and then of `new`; -1 for those that are gone."""
        both = LabelTable.joined([self.base, self.new])
        alive = np.delete(np.arange(len(both)), self.gone)
        order = alive[np.argsort(both.ids[alive], kind="stable")]
        places = np.full(len(both), -1)
        places[order] = np.arange(len(order))
        return both[order], places

    @cached_property
    def table(self) -> LabelTable:
        """All rows in order of id. This takes time in proportion to their number."""
        if not len(self.gone) and not len(self.new):
            return self.base
        table, places = self._merged()
        vars(table)["tree"] = _PatchedTree(self.base, self.new, places)
        return table


@dataclass(frozen=True, eq=False)
class _PatchedTree:
    """Answers from the trees of both parts, so that an edit builds only the small one anew."""

    base: LabelTable
    new: LabelTable
    places: Ints

    def near(self, bounds: Floats) -> Ints:
        first, second = (table.tree.near(bounds) for table in (self.base, self.new))
        second[1] += len(self.base)
        pairs: Ints = np.hstack([first, second])
        pairs[1] = self.places[pairs[1]]
        return pairs[:, pairs[1] >= 0]
