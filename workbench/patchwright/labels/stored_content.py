"""Content as rows of the store."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from patchwright.arrays import MAX_CLASS_VALUE, Ints
from patchwright.errors import PatchwrightError
from patchwright.labels.change_log import Mark
from patchwright.labels.content import SOURCES, VERDICTS, Content, Edit, LayerName, Swap
from patchwright.labels.label_class import LabelClass
from patchwright.labels.layered import Layered
from patchwright.labels.packing import identical
from patchwright.labels.schema import COMPLETE, LABELS, REVIEWED
from patchwright.labels.store import Store, transaction
from patchwright.labels.table import PALETTE, LabelTable
from patchwright.wording import listed

#: By layer and id, what removed rows held in the user's own fields, so that undoing brings it back.
OwnFields = dict[tuple[str, int], dict[str, Any]]
_DRAWN = "drawn"
_TABLES: dict[LayerName, str] = {"labels": LABELS, "areas": COMPLETE, "reviewed": REVIEWED}
#: What the store holds in place of a row's value, where that is a word. One that is not known reads as the first.
_WORDS: dict[str, tuple[str, ...]] = {COMPLETE: SOURCES, REVIEWED: VERDICTS}


def _classes(store: Store) -> tuple[LabelClass, ...]:
    """A class that was added in a GIS may lack a name or a colour."""
    classes = {}
    for one in store.classes():
        if one.value in range(1, MAX_CLASS_VALUE + 1):
            colour = one.colour if re.fullmatch("#[0-9a-fA-F]{6}", str(one.colour)) else None
            colour = colour or PALETTE[(one.value - 1) % len(PALETTE)]
            classes[one.value] = replace(one, name=str(one.name or one.value), colour=colour)
    return tuple(classes.values())


def require_known_classes(store: Store, path: Path) -> None:
    if (stray := store.stray_label()) is not None:
        known = listed(f"{one.value} for {one.name}" for one in _classes(store))
        raise PatchwrightError(
            path,
            f"the label with fid {stray} has a class that is not in the table 'classes'",
            f"In a GIS, set its field 'class': {known}." if known else "Fill that table in a GIS, or restore a backup.",
        )


def _table(store: Store, path: Path, layer: str, only: Ints | None = None, *, pausing: bool = False) -> LabelTable:
    ids, values, cells, bounds = store.read_packed(layer, only, pausing=pausing)
    if words := _WORDS.get(layer):
        values = np.array([words.index(word) if word in words else 0 for word in values])
    elif not {one.value for one in _classes(store)}.issuperset(values):
        require_known_classes(store, path)
    from_model = np.isin(ids, store.from_model(only) if layer == LABELS else [])
    table, empty = LabelTable(ids, values.astype(np.int64), cells, from_model, bounds), np.isnan(bounds[:, 0])
    return table[~empty] if empty.any() else table


def read_content(store: Store, path: Path, *, pausing: bool = False) -> Content:
    labels, areas, reviewed = (
        Layered(_table(store, path, layer, pausing=pausing), store.next_id(layer))
        if store.schema.has(layer)
        else Layered()
        for layer in _TABLES.values()
    )
    return Content(store.schema.crs(), _classes(store), labels, areas, reviewed, store.schema.knows(_DRAWN))


def load_content(path: Path) -> Content:
    with transaction(path) as store:
        return read_content(store, path)


def catch_up(store: Store, path: Path, known: Content, mark: Mark) -> tuple[Content, Edit | None]:
    """What the store holds now, given what it held at a mark, and the difference; None if its CRS is another."""
    classes = _classes(store)
    changed = {name: ids for name, layer in _TABLES.items() if (ids := store.log.since(mark, layer)) is not None}
    if not changed:
        now = read_content(store, path)
        if now.crs != known.crs:
            return now, None
        edit = known.edit_to(now, "")
    else:
        swaps = {
            name: Swap.between(known.layer(name).with_ids(ids), _table(store, path, _TABLES[name], ids))
            for name, ids in changed.items()
        }
        edit = Edit("", known.classes, classes).with_swaps(swaps)
    now = known.applied(edit)
    if np.delete(now.labels.counts, [one.value for one in classes]).any():
        require_known_classes(store, path)

    def renumbered(name: LayerName, layer: Layered) -> Layered:
        least = store.next_id(_TABLES[name]) if store.schema.has(_TABLES[name]) else 0
        return layer if layer.next_id >= least else replace(layer, next_id=least)

    return replace(now.with_layers(renumbered), drawn=store.schema.knows(_DRAWN)), edit


def write_edit(store: Store, edit: Edit, own: OwnFields) -> None:
    if edit.before != edit.after:
        store.set_classes(edit.after)
    if edit.draws:
        store.schema.note(_DRAWN)
    for name, swap in edit.swaps.items():
        if len(swap.removed) or len(swap.added):
            _write_swap(store, _TABLES[name], swap, np.array(_WORDS.get(_TABLES[name], range(256))), own)
    added, removed = edit.labels.added, edit.labels.removed
    marked = added.from_model | np.isin(added.ids, removed.ids[removed.from_model])
    store.set_from_model(added.ids[marked], added.from_model[marked])


def _write_swap(store: Store, layer: str, swap: Swap, attributes: Any, own: OwnFields) -> None:
    rows, kept = swap.removed.locate(swap.added.ids)
    kept[kept] = identical(swap.removed.packed[rows[kept]], swap.added.packed[kept])
    store.set_attributes(layer, attributes[swap.added.values[kept]].tolist(), swap.added.ids[kept])
    added = swap.added[~kept]
    # An id that comes back may still have a row, one whose shape a GIS has emptied.
    removed = np.concatenate([swap.removed.without(swap.added.ids).ids, added.ids])
    removed = removed[removed < store.next_id(layer)]
    own.update({(layer, fid): fields for fid, fields in store.own_fields(layer, removed).items()})
    store.remove(layer, removed.tolist())
    store.add(layer, attributes[added.values].tolist(), added.packed, added.ids)
    if own:
        store.set_own_fields(layer, {fid: own[layer, fid] for fid in added.ids.tolist() if (layer, fid) in own})
