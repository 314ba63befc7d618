"""Phase 1 of CP2M: four crops in four quadrants."""

import numpy as np

from patchwright.augment.geometry import crop_into
from patchwright.augment.sample import Draw, Sample


def mosaic(sample: Sample, draw: Draw, rng: np.random.Generator) -> Sample:
    """A sample of the same size and scale; `sample` fills one quadrant and three drawn ones the others."""
    size = len(sample.mask)
    result, own = sample.blank(size), rng.integers(4)
    halves = (slice(0, size // 2), slice(size // 2, size))
    for quadrant in range(4):
        crop_into(result.part(halves[quadrant // 2], halves[quadrant % 2]), sample if quadrant == own else draw(), rng)
    return result
