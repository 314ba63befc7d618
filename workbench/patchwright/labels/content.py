"""All that an annotator makes, and edits to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, cast

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.labels.label_class import LabelClass
from patchwright.labels.layered import Layered
from patchwright.labels.table import LabelTable

#: The sets of polygons that can be edited: labels, complete areas, and outlines that were reviewed.
LayerName = Literal["labels", "areas", "reviewed"]
LAYER_NAMES: tuple[LayerName, ...] = ("labels", "areas", "reviewed")
#: The value of a complete area is an index into these.
SOURCES = ("drawn", "imported", "scene", "mask", "ignored")
#: One of the last kind is the opposite: ground that a mask has left unlabelled, and that counts as nodata.
FROM_MASK, IGNORED = 3, 4
#: That of a reviewed outline is one into these. What is rejected is background; what is settled is not raised again.
VERDICTS = ("settled", "rejected")
SETTLED, REJECTED = range(2)


@dataclass(frozen=True, eq=False)
class Swap:
    """Rows removed and rows added. An id that is in both is a row that changes."""

    removed: LabelTable = field(default_factory=LabelTable)
    added: LabelTable = field(default_factory=LabelTable)

    @property
    def size(self) -> int:
        """How many rows it touches."""
        return len(self.removed) + int(np.count_nonzero(~np.isin(self.added.ids, self.removed.ids)))

    @classmethod
    def between(cls, old: LabelTable, new: LabelTable) -> "Swap":
        """What turns one table into another; both are in order of id."""
        return cls(old[~new.holds(old)], new[~old.holds(new)])

    def mapped(self, change: Callable[[LabelTable], LabelTable]) -> "Swap":
        return Swap(change(self.removed), change(self.added))


@dataclass(frozen=True, eq=False)
class Edit:
    """One step that can be undone."""

    #: Follows the word "Undo", as in "Undo drawing".
    name: str
    #: All classes, before and after.
    before: tuple[LabelClass, ...]
    after: tuple[LabelClass, ...]
    labels: Swap = field(default_factory=Swap)
    areas: Swap = field(default_factory=Swap)
    #: Whether it adds labels one by one, as opposed to importing them.
    draws: bool = False
    reviewed: Swap = field(default_factory=Swap)

    @property
    def swaps(self) -> dict[LayerName, Swap]:
        return {name: getattr(self, name) for name in LAYER_NAMES}

    @property
    def size(self) -> int:
        """How many rows it touches."""
        return sum(swap.size for swap in self.swaps.values())

    @property
    def tables(self) -> list[LabelTable]:
        """Those that have rows, of all that it adds and removes."""
        return [table for swap in self.swaps.values() for table in (swap.added, swap.removed) if table]

    def with_swaps(self, swaps: Mapping[LayerName, Swap]) -> "Edit":
        return replace(self, **cast(dict[str, Any], swaps))

    @property
    def is_empty(self) -> bool:
        return not self.tables and self.before == self.after

    @property
    def inverse(self) -> "Edit":
        swaps = {name: Swap(swap.added, swap.removed) for name, swap in self.swaps.items()}
        return replace(self, before=self.after, after=self.before).with_swaps(swaps)

    def moved(self, move: Callable[[Shapes], Shapes]) -> "Edit":
        swaps = self.swaps.items()
        return self.with_swaps({name: swap.mapped(lambda table: table.moved(move)) for name, swap in swaps})


@lru_cache(maxsize=4)
def _complete(areas: Layered) -> Any:
    return shapely.union_all(shapely.make_valid(areas.table.shapes[areas.table.values != IGNORED]))


@dataclass(frozen=True, eq=False)
class Content:
    """Immutable, so any thread may read it."""

    crs: str
    #: In order of value.
    classes: tuple[LabelClass, ...]
    labels: Layered
    areas: Layered
    reviewed: Layered
    #: Whether any label was ever drawn, as opposed to imported.
    drawn: bool

    @cached_property
    def painted(self) -> tuple[LabelClass, ...]:
        """The classes in the order in which they are painted: the last is on top."""
        return tuple(sorted(self.classes, key=lambda one: (one.order, one.value)))

    @cached_property
    def ranks(self) -> Ints:
        """Each value's place in `painted`."""
        ranks = np.zeros(256, np.int64)
        ranks[[one.value for one in self.painted]] = np.arange(len(self.classes))
        return ranks

    @property
    def complete(self) -> Any:
        """The union of the complete areas, which may be empty."""
        return _complete(self.areas)

    @property
    def rejected(self) -> Shapes:
        table = self.reviewed.table
        return table[table.values == REJECTED].shapes

    def layer(self, name: LayerName) -> Layered:
        found: Layered = getattr(self, name)
        return found

    def with_layers(self, change: Callable[[LayerName, Layered], Layered]) -> "Content":
        layers: dict[str, Any] = {name: change(name, self.layer(name)) for name in LAYER_NAMES}
        return replace(self, **layers)

    def edit(
        self,
        name: str,
        *,
        layer: LayerName = "labels",
        removed: LabelTable | None = None,
        added: LabelTable | None = None,
        classes: tuple[LabelClass, ...] | None = None,
    ) -> Edit:
        """An edit of this content. `classes` are all that there will be."""
        swap = Swap(removed or LabelTable(), added or LabelTable())
        after = self.classes if classes is None else tuple(sorted(classes, key=lambda one: one.value))
        return Edit(name, self.classes, after).with_swaps({layer: swap})

    def edit_to(self, other: "Content", name: str) -> Edit:
        """The edit that turns this into other content of the same CRS."""
        swaps = {one: Swap.between(self.layer(one).table, other.layer(one).table) for one in LAYER_NAMES}
        return Edit(name, self.classes, other.classes).with_swaps(swaps)

    def applied(self, edit: Edit) -> "Content":
        """The edit must fit: see `reconcile`."""
        swaps = edit.swaps
        changed = self.with_layers(lambda name, layer: layer.swapped(swaps[name].removed.ids, swaps[name].added))
        return replace(changed, classes=edit.after, drawn=self.drawn or edit.draws)
