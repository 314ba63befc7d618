"""The stream of augmented samples that training consumes and the preview shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from patchwright.arrays import Floats, Ints
from patchwright.augment.geometry import flip_and_turn
from patchwright.augment.mosaic import mosaic
from patchwright.augment.paste import Pasting, paste
from patchwright.augment.radiometry import jitter_colour
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec

#: Partners and donors are among this many samples before the present one. The order is random, so they are as random
#: as any, and a small cache holds them however large the data set is.
_RECENT = 128


@dataclass(frozen=True)
class Augmented:
    sample: Sample
    #: Which of the source's samples it was made for.
    index: int
    mosaicked: bool
    #: The sample before pasting and jitter.
    base: Sample
    pasting: Pasting | None

    @property
    def pasted(self) -> bool:
        return self.pasting is not None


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
    #: The deviation of each band, where colour jitter needs it.
    deviation: Floats | None = None

    def sample(self, position: int) -> Sample:
        return self[position].sample

    def __getitem__(self, position: int) -> Augmented:
        epoch, turn = divmod(position, self.count)
        order = _order(self.seed, epoch, self.count)
        index = int(order[turn])
        spec, base = self.spec, self.load(index)
        if not (spec.p_mosaic or spec.p_paste or spec.flips or spec.colour_jitter):
            return Augmented(base, index, False, base, None)
        rng = np.random.default_rng([self.seed, epoch, index, 1])

        def draw() -> Sample:
            return self.load(int(order[turn - 1 - int(rng.random() * min(_RECENT, self.count))]))

        mosaicked, pastes = rng.random() < spec.p_mosaic, rng.random() < spec.p_paste
        if mosaicked:  # Each quadrant is flipped and rotated already.
            base = mosaic(base, draw, rng)
        elif spec.flips:
            base = flip_and_turn(base, rng)
        pasting = paste(base, draw, self.paste_classes, spec.k, rng) if pastes and self.paste_classes else None
        sample = pasting.result if pasting else base
        if spec.colour_jitter:
            sample = jitter_colour(sample, spec.colour_jitter, rng, self.deviation)
        return Augmented(sample, index, mosaicked, base, pasting)
