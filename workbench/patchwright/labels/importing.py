"""From polygons that were read to the edit that adds them."""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from patchwright.arrays import Ints
from patchwright.labels.adding import repeated
from patchwright.labels.classes import UNCLASSIFIED, assign_classes, class_key, heir
from patchwright.labels.content import Content, Edit
from patchwright.labels.table import LabelTable
from patchwright.labels.vector import Polygons, as_text
from patchwright.wording import counted, listed


def importing_polygons(
    content: Content,
    found: Polygons,
    sources: Ints,
    *,
    unnamed: str | None,
    class_map: Mapping[str, str | None],
    subject: str,
) -> tuple[Edit, list[str]]:
    """`unnamed` is the class of all where no field was chosen. `class_map` leads from values to classes, or to None."""
    chosen = {class_key(as_text(value)): as_text(name) or None for value, name in class_map.items()}
    counts, notes = Counter(found.names), list(found.notes)
    targets = {
        value: chosen.get(class_key(value), heir(value, content.classes) or value if value else unnamed or UNCLASSIFIED)
        for value in counts
    }
    if counts[""] and not unnamed and "" not in chosen:
        notes.append(f"Put {counted(counts[''], 'polygon')} with an empty class value in the class '{UNCLASSIFIED}'.")
    if absent := sorted(set(chosen) - set(map(class_key, counts))):
        notes.append(f"No polygon has the value {listed(repr(value) for value in absent)}.")
    if skipped := [value for value, target in targets.items() if target is None]:
        texts = listed(value or "an empty value" for value in skipped)
        notes.append(f"Skipped {counted(sum(map(counts.__getitem__, skipped)), 'polygon')} with {texts}, as asked.")
    wanted = np.array([targets[value] is not None for value in found.names], bool)
    rows = LabelTable.of(found.shapes, 0)
    new = ~repeated(rows, sources, content.labels.table) & wanted
    if known := int(np.count_nonzero(wanted & ~new)):
        notes.append(f"Skipped {counted(known, 'polygon')} that the project already has.")
    names = [targets[value] or "" for value in itertools.compress(found.names, new)]
    numbers = {
        target: int(value)
        for value, target in sorted(targets.items(), reverse=True)
        if target and value.isdecimal() and target != value
    }
    values, classes = assign_classes(names, content.classes, subject=subject, wanted=numbers)
    if classes and any(counts):
        notes.append(f"In masks, {listed(f'{one.name} is {one.value}' for one in classes)}.")
    added = replace(rows[new], values=values)
    return content.edit("the import", added=added, classes=(*content.classes, *classes)), notes
