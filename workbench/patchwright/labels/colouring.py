"""Masks in colour."""

from collections.abc import Mapping

import numpy as np

from patchwright.arrays import BACKGROUND, IGNORE, UNVERIFIED, Image, Mask
from patchwright.labels.label_class import LabelClass

_GROUNDS = [
    (BACKGROUND, "background", "#000000"),
    (UNVERIFIED, "unverified", "#3a4150"),
    (IGNORE, "ignored", "#7d3c4a"),
]


def mask_legend(classes: tuple[LabelClass, ...]) -> list[tuple[int, str, str]]:
    """The value, name and colour of all that a mask can hold."""
    return [(one.value, one.name, one.colour) for one in classes] + _GROUNDS


def coloured(mask: Mask, colours: Mapping[int, str]) -> Image:
    """RGBA, from the colours of the classes by value."""
    table = np.zeros((256, 4), np.uint8)
    for value, colour in [*((value, colour) for value, _, colour in _GROUNDS), *colours.items()]:
        table[value] = [*bytes.fromhex(colour[1:]), 255]
    return np.asarray(table[mask])
