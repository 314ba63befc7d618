"""Phase 2 of CP2M: connected components of a donor, pasted into the sample."""

from collections.abc import Sequence

import cv2
import numpy as np

from patchwright.arrays import Bools, Image, Mask
from patchwright.augment.geometry import random_crop
from patchwright.augment.sample import Draw, Sample

_LEAST_PX = 16


def choose_components(mask: Mask, classes: Sequence[int], k: int, rng: np.random.Generator) -> Bools:
    """The pixels of up to `k` 8-connected components, drawn without replacement from all these classes."""
    present = np.bincount(mask.ravel(), minlength=256)
    labellings: list[tuple[Image, Bools]] = []
    components = []
    for value in classes:
        if present[value] >= _LEAST_PX:
            count, numbers, stats, _ = cv2.connectedComponentsWithStats((mask == value).view(np.uint8), connectivity=8)
            large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _LEAST_PX) + 1
            components += [(len(labellings), number) for number in large]
            labellings.append((numbers, np.zeros(count, bool)))
    for index in rng.permutation(len(components))[:k]:
        labelling, number = components[index]
        labellings[labelling][1][number] = True
    chosen = np.zeros(mask.shape, bool)
    for numbers, wanted in labellings:
        chosen |= wanted.take(numbers)
    return chosen


def paste(sample: Sample, draw: Draw, classes: Sequence[int], k: int, rng: np.random.Generator) -> Sample | None:
    """The paper's equation 1: image · (1 − mask) + donor · mask, and the same for the label.

    The donor is a half-size crop, placed at one random offset. None if two donors in turn have no object.
    """
    size = len(sample.mask)
    half = size // 2
    for _ in range(2):
        donor = random_crop(draw(), half, half, rng)
        chosen = choose_components(donor.mask, classes, k, rng)
        if chosen.any():
            top, left = rng.integers(size - half, size=2, endpoint=True)
            place = np.s_[top : top + half, left : left + half]
            image, mask = sample.image.copy(), sample.mask.copy()
            np.copyto(image[place], donor.image, where=np.repeat(chosen[..., None], image.shape[2], axis=2))
            np.copyto(mask[place], donor.mask, where=chosen)
            return Sample(image, mask)
    return None
