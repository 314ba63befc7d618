"""Fitting an edit to content that another program may have changed since. Nobody's work is overwritten."""

from dataclasses import replace

import numpy as np

from patchwright.arrays import Ints, distinct
from patchwright.labels.classes import class_key, free_values
from patchwright.labels.content import LAYER_NAMES, Content, Edit, LayerName, Swap
from patchwright.labels.label_class import LabelClass
from patchwright.labels.layered import Layered
from patchwright.labels.table import NEW


class Reconciler:
    """Remembers the rows that it has renumbered, since later edits and the undo history name them by their old ids."""

    def __init__(self) -> None:
        self._aliases: dict[LayerName, dict[int, int]] = {name: {} for name in LAYER_NAMES}

    def fit(self, edit: Edit, content: Content) -> tuple[Edit, int]:
        """The edit as it can be applied, with ids for its new rows, and the number of conflicts.

        A row that both sides have changed is kept in both versions. A class that both have changed stays as the
        other side has it, and one that still has labels is not removed.
        """
        swaps, conflicts = edit.swaps, 0
        classes = {one.value: one for one in edit.after}
        spare = {one.value: one for one in edit.before}
        if edit.before != content.classes:
            classes, spare, values, conflicts = _merged_classes(edit, content)
            swaps["labels"] = edit.labels.mapped(lambda table: replace(table, values=values[table.values]))
        for name in LAYER_NAMES:
            swaps[name], count = _fitted(swaps[name], content.layer(name), self._aliases[name])
            conflicts += count
        labels = swaps["labels"]
        for value in np.flatnonzero(content.labels.counts - labels.removed.counts + labels.added.counts).tolist():
            if value not in classes:
                classes[value] = spare[value]
                conflicts += 1
        after = tuple(classes[value] for value in sorted(classes))
        return replace(edit, before=content.classes, after=after).with_swaps(swaps), conflicts


def _merged_classes(edit: Edit, content: Content) -> tuple[dict[int, LabelClass], dict[int, LabelClass], Ints, int]:
    """The classes to have, those to fall back on, what each of the edit's values stands for now, and the conflicts."""
    before, after, theirs = ({one.value: one for one in group} for group in (edit.before, edit.after, content.classes))
    named = {class_key(one.name): one for one in content.classes}
    our_names = {class_key(one.name) for one in edit.before}
    free = free_values({*before, *after, *theirs})
    classes, spare, values, conflicts = dict(theirs), dict(theirs), np.arange(256), 0
    for value, ours in (after | before).items():
        old, new, their = before.get(value), after.get(value), named.get(class_key(ours.name))
        if their is None and old and value in theirs and class_key(theirs[value].name) not in our_names:
            first_names = {old.first_name, theirs[value].first_name} - {None}
            their = theirs[value] if len(first_names) < 2 else None  # They have renamed it.
        if their is None:
            values[value] = place = next(free, value) if value in theirs else value
            spare.setdefault(place, replace(new or ours, value=place))
            if old is None:
                classes[place] = spare[place]
            continue
        values[value] = their.value
        if old and new is None:
            del classes[their.value]
        elif old and new:
            for field in ("name", "colour", "order"):
                was, wanted, now = (getattr(one, field) for one in (old, new, their))
                taken = field == "name" and named.get(class_key(wanted), their) != their
                if wanted not in (was, now):
                    if now == was and not taken:
                        classes[their.value] = replace(classes[their.value], **{field: wanted})
                    else:
                        conflicts += 1
    return classes, spare, values, conflicts


def _fitted(swap: Swap, layer: Layered, aliases: dict[int, int]) -> tuple[Swap, int]:
    if not len(swap.removed) and not len(swap.added):
        return swap, 0
    removed, added = swap.removed.by_id(), swap.added
    ids, found = removed.ids.copy(), layer.with_ids(removed.ids).holds(removed)
    conflicts = int(np.count_nonzero(~found))
    while len(rows := np.array([row for row in np.flatnonzero(~found) if ids[row] in aliases], np.int64)):
        ids[rows] = [aliases[old] for old in ids[rows].tolist()]
        found[rows] = layer.with_ids(np.unique(ids[rows])).holds(replace(removed[rows], ids=ids[rows]))
        conflicts -= int(np.count_nonzero(found[rows]))

    before, changed = removed.locate(added.ids)
    wanted = added.ids.copy()
    wanted[changed] = ids[before[changed]]
    added, removed = replace(added, ids=wanted), replace(removed, ids=ids)[found]
    others = layer.with_ids(distinct(wanted[(wanted != NEW) & ~np.isin(wanted, removed.ids)]))
    added = added[~others.holds(added)]  # The other side has made the same change.
    clashing = others.locate(added.ids)[1]
    fresh = np.flatnonzero(clashing | (added.ids == NEW))
    numbered = added.ids.copy()
    numbered[fresh] = max(layer.next_id, int(numbered.max(initial=0)) + 1) + np.arange(len(fresh))
    aliases.update(zip(added.ids[clashing].tolist(), numbered[clashing].tolist(), strict=True))
    return Swap(removed.by_id(), replace(added, ids=numbered).by_id()), conflicts
