"""Phase 2 of CP2M: connected components of a donor, pasted into the sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from patchwright.arrays import Bools, Image, Mask
from patchwright.augment.geometry import crop_into
from patchwright.augment.sample import Draw, Sample

_LEAST_PX = 16


@dataclass(frozen=True)
class Pasting:
    """The stages of the paper's Figure 5."""

    donor: Sample
    #: The donor's components, numbered from 1, and the pixels of those that were chosen.
    components: Image
    chosen: Bools
    result: Sample


def number_components(mask: Mask, classes: Sequence[int]) -> Image:
    """The 8-connected components of each of these classes, numbered from 1 throughout."""
    numbers: Image = np.zeros(mask.shape, np.int32)
    count = 0
    for value in classes:
        own = mask == value
        if np.count_nonzero(own) >= _LEAST_PX:
            found, more = cv2.connectedComponents(own.view(np.uint8), connectivity=8)
            numbers, count = (numbers + more + own * np.int32(count) if count else more), count + found - 1
    return numbers


def choose_components(numbers: Image, k: int, rng: np.random.Generator) -> Bools | None:
    """The pixels of up to `k` of them, drawn without replacement; None if there are only crumbs."""
    areas = np.bincount(numbers[numbers > 0])
    large = np.flatnonzero(areas >= _LEAST_PX)
    if not len(large):
        return None
    wanted = np.zeros(len(areas), bool)
    wanted[rng.permutation(large)[:k]] = True
    return wanted.take(numbers)


def paste(sample: Sample, draw: Draw, classes: Sequence[int], k: int, rng: np.random.Generator) -> Pasting | None:
    """The paper's equation 1: image · (1 − mask) + donor · mask, and the same for the label.

    The donor is a half-size crop, placed at one random offset. None if two donors in turn have no object.
    """
    size = len(sample.mask)
    half = size // 2
    donor = sample.blank(half)
    for _ in range(2):
        crop_into(donor, draw(), rng)
        numbers = number_components(donor.mask, classes)
        if (chosen := choose_components(numbers, k, rng)) is not None:
            top, left = rng.integers(size - half, size=2, endpoint=True).tolist()
            result = Sample(sample.image.copy(), sample.mask.copy())
            place = result.part(slice(top, top + half), slice(left, left + half))
            pixel = np.dtype((np.void, donor.image[0, 0].nbytes))  # All its bands as one item.
            np.copyto(place.image.view(pixel)[..., 0], donor.image.view(pixel)[..., 0], where=chosen)
            np.copyto(place.mask, donor.mask, where=chosen)
            return Pasting(donor, numbers, chosen, result)
    return None
