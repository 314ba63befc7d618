"""Which of a project's classes a model's are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from patchwright.arrays import Ints
from patchwright.labels.classes import class_key
from patchwright.labels.label_class import LabelClass


def counterparts(known: Sequence[LabelClass], own: Sequence[LabelClass]) -> dict[int, LabelClass]:
    """By the model's values: the class of its name, or else one that was renamed from it. Two lone classes are one."""
    if len(known) == len(own) == 1:
        return {known[0].value: own[0]}
    names = {class_key(one.name) for one in known}
    by_name = {class_key(one.name): one for one in own}
    renamed = {class_key(one.first_name): one for one in own if one.first_name and class_key(one.name) not in names}
    found = {
        one.value: by_name.get(class_key(one.name)) or renamed.get(class_key(one.first_name or one.name))
        for one in known
    }
    return {value: one for value, one in found.items() if one}


def as_now(known: Sequence[LabelClass], own: Sequence[LabelClass]) -> tuple[LabelClass, ...]:
    """The model's classes under the project's present names and colours."""
    found = counterparts(known, own)
    return tuple(replace(found.get(one.value, one), value=one.value) for one in known)


def own_values(known: Sequence[LabelClass], own: Sequence[LabelClass]) -> Ints:
    """The same as a table of 256 values, with 0 where the project has no such class."""
    values = np.zeros(256, np.int64)
    for value, one in counterparts(known, own).items():
        values[value] = one.value
    return values
