"""A few patches with their labels and a model's predictions, as a run keeps them. No torch."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from patchwright.arrays import Image, Ints, Mask
from patchwright.files import replacing
from patchwright.labels.colouring import coloured
from patchwright.sampling.chance import keyed_uniform
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN

_FILE = "samples.npz"
_COUNT = 6


@dataclass(frozen=True)
class Glimpses:
    #: (n, size, size, 4) RGBA, and (n, size, size) class values.
    images: Image
    labels: Mask
    predictions: Mask
    #: The values and colours of the classes, as they were for the run.
    values: Ints
    colours: Image
    step: int
    #: False where there is no validation ground, and training patches stand in.
    held_out: bool

    def save(self, folder: Path) -> None:
        with replacing(folder / _FILE) as partial:
            np.savez(partial, **vars(self))

    def pictures(self) -> list[tuple[Image, Image, Image]]:
        """The image, the label and the prediction of each patch, as RGBA."""
        colours = dict(zip(self.values.tolist(), self.colours.tolist(), strict=True))
        return list(zip(self.images, coloured(self.labels, colours), coloured(self.predictions, colours), strict=True))


def load_glimpses(folder: Path) -> Glimpses | None:
    try:
        with np.load(folder / _FILE) as file:
            return Glimpses(**{field.name: file[field.name][()] for field in fields(Glimpses)})
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None


def glimpsed_rows(plan: PatchPlan, splits: Sequence[int]) -> Ints:
    """Patches that show each class in turn, on the first of these splits that has any, and else on training ground."""
    patches, pieces, size = plan.patches, plan.layout.pieces, plan.spec.patch_size_px
    split = next((split for split in splits if (patches.split == split).any()), TRAIN)
    rows = np.flatnonzero(patches.split == split)
    rows = rows[np.argsort(keyed_uniform(0, rows))[:500]]
    objects = np.flatnonzero((plan.layout.ground_split[pieces.ground] == split) & pieces.visible)
    objects = objects[np.argsort(keyed_uniform(0, objects))[:2000]]
    gap = pieces.pin[objects] - patches.origin[rows, None]
    holds = ((gap >= 0) & (gap < size)).all(axis=2) & (pieces.ground[objects] == patches.ground[rows, None])
    by_class = [
        rows[holds[:, pieces.value[objects] == value].any(axis=1)] for value in np.unique(pieces.value[objects])
    ]
    turns = [row for turn in range(_COUNT) for some in sorted(by_class, key=len) for row in some[turn : turn + 1]]
    return np.array(list(dict.fromkeys([*turns, *rows]))[:_COUNT], np.int64)
