"""All that an annotator makes, and edits to it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from patchwright.arrays import Ints, Shapes
from patchwright.labels.layered import Layered
from patchwright.labels.table import LabelClass, LabelTable

#: The two sets of polygons that can be edited: labels, and complete areas.
LayerName = Literal["labels", "areas"]
#: The value of a complete area is an index into these.
SOURCES = ("drawn", "imported", "scene")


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

    @property
    def is_empty(self) -> bool:
        rows = sum(len(swap.removed) + len(swap.added) for swap in (self.labels, self.areas))
        return not rows and self.before == self.after

    @property
    def inverse(self) -> "Edit":
        labels, areas = (Swap(swap.added, swap.removed) for swap in (self.labels, self.areas))
        return replace(self, before=self.after, after=self.before, labels=labels, areas=areas)

    def moved(self, move: Callable[[Shapes], Shapes]) -> "Edit":
        labels, areas = (s.mapped(lambda t: replace(t, shapes=move(t.shapes))) for s in (self.labels, self.areas))
        return replace(self, labels=labels, areas=areas)


@dataclass(frozen=True, eq=False)
class Content:
    """Immutable, so any thread may read it."""

    crs: str
    #: In order of value.
    classes: tuple[LabelClass, ...]
    labels: Layered
    areas: Layered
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

    def layer(self, name: LayerName) -> Layered:
        return self.labels if name == "labels" else self.areas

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
        labels, areas = (swap, Swap()) if layer == "labels" else (Swap(), swap)
        return Edit(name, self.classes, after, labels, areas)

    def edit_to(self, other: "Content", name: str) -> Edit:
        """The edit that turns this into other content of the same CRS."""
        labels = Swap.between(self.labels.table, other.labels.table)
        return Edit(name, self.classes, other.classes, labels, Swap.between(self.areas.table, other.areas.table))

    def applied(self, edit: Edit) -> "Content":
        """The edit must fit: see `reconcile`."""
        return Content(
            self.crs,
            edit.after,
            self.labels.swapped(edit.labels.removed.ids, edit.labels.added),
            self.areas.swapped(edit.areas.removed.ids, edit.areas.added),
            self.drawn or edit.draws,
        )
