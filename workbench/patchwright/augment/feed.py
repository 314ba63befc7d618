"""The stream of augmented samples that training consumes and the preview shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from patchwright.arrays import Ints
from patchwright.augment.geometry import flip_and_turn
from patchwright.augment.mosaic import mosaic
from patchwright.augment.paste import paste
from patchwright.augment.radiometry import jitter_colour
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec


@dataclass(frozen=True)
class Augmented:
    sample: Sample
    #: Which of the source's samples it was made for.
    index: int
    mosaicked: bool
    pasted: bool


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(count)


@dataclass(frozen=True)
class Feed:
    """Endless passes over `count` samples. Each item depends on its position and the seed alone."""

    load: Callable[[int], Sample]
    count: int
    spec: AugmentSpec
    paste_classes: Sequence[int]
    seed: int

    def __getitem__(self, position: int) -> Augmented:
        epoch, turn = divmod(position, self.count)
        index = int(_order(self.seed, epoch, self.count)[turn])
        rng = np.random.default_rng([self.seed, epoch, index, 1])

        def draw() -> Sample:
            return self.load(int(rng.integers(self.count)))

        spec, sample = self.spec, self.load(index)
        mosaicked, pasting = (rng.random(2) < (spec.p_mosaic, spec.p_paste)).tolist()
        if mosaicked:  # Each quadrant is flipped and rotated already.
            sample = mosaic(sample, draw, rng)
        elif spec.flips:
            sample = flip_and_turn(sample, rng)
        pasted = paste(sample, draw, self.paste_classes, spec.k, rng) if pasting and self.paste_classes else None
        sample = pasted or sample
        if spec.colour_jitter:
            sample = jitter_colour(sample, spec.colour_jitter, rng)
        return Augmented(sample, index, mosaicked, pasted is not None)
