"""From the values of a class field to classes."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from patchwright.arrays import MAX_CLASS_VALUE, Ints
from patchwright.errors import PatchwrightError
from patchwright.labels.label_class import LabelClass
from patchwright.labels.table import PALETTE

DEFAULT_CLASS = "object"
UNCLASSIFIED = "unclassified"


def class_key(name: str) -> str:
    """Names that differ only in letter case or in how an accent is composed are one class."""
    return unicodedata.normalize("NFC", name).casefold()


def heir(value: str, known: Sequence[LabelClass]) -> str | None:
    """The name of the class that a value has become: one of that name, or one that was made from it and renamed."""
    key = class_key(value)
    found = [one for one in known if class_key(one.name) == key]
    return next((one.name for one in found or known if found or class_key(one.first_name or "") == key), None)


def free_values(taken: Collection[int]) -> Iterator[int]:
    return (value for value in range(1, MAX_CLASS_VALUE + 1) if value not in taken)


def assign_classes(
    names: Sequence[str], known: Sequence[LabelClass], *, subject: str, wanted: Mapping[str, int] | None = None
) -> tuple[Ints, list[LabelClass]]:
    """The class value for each name, and the classes that are new. Row order makes no difference.

    Whole numbers from 1 to 253 keep their number as their value where all of them can. Other names take the
    lowest free values in sorted order. `wanted` gives names that count as such numbers.
    """
    values = {class_key(known_class.name): known_class.value for known_class in known}
    spellings = Counter(names)
    keys = {name: class_key(name) for name in sorted(spellings, key=lambda name: (spellings[name], name))}
    new = {key: name for name, key in keys.items() if key not in values}  # The commonest spelling comes last.
    if len(known) + len(new) > MAX_CLASS_VALUE:
        raise PatchwrightError(
            subject,
            f"the class field would make {len(known) + len(new):,} classes, and the limit is {MAX_CLASS_VALUE}",
            "Choose the field that says what each object is, not one that identifies it.",
        )
    taken = set(values.values())
    numbers = {key: int(key) for key in new if key.isdecimal() and key == str(int(key))}
    numbers |= {key: number for name, number in (wanted or {}).items() if (key := class_key(name)) in new}
    if len(set(numbers.values()).intersection(free_values(taken))) < len(numbers):
        ordered, numbers = sorted(new, key=lambda key: (numbers.get(key, np.inf), key)), {}
    else:
        ordered = sorted(new, key=lambda key: (key == UNCLASSIFIED, key))
    free = free_values({*taken, *numbers.values()})
    added = []
    uses = Counter(one.colour for one in known)
    for key, colour in zip(ordered, itertools.cycle(sorted(PALETTE, key=uses.__getitem__)), strict=False):
        value = values[key] = numbers.get(key) or next(free)
        added.append(LabelClass(value, new[key], colour, value, new[key]))
    return np.array([values[keys[name]] for name in names], np.int64), added
