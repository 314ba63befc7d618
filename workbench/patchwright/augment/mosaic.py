"""Phase 1 of CP2M: four crops in four quadrants."""

import numpy as np

from patchwright.augment.geometry import random_crop
from patchwright.augment.sample import Draw, Sample


def mosaic(sample: Sample, draw: Draw, rng: np.random.Generator) -> Sample:
    """A sample of the same size and scale; `sample` fills one quadrant and three drawn ones the others."""
    size = len(sample.mask)
    image, mask = np.empty_like(sample.image), np.empty_like(sample.mask)
    halves = (slice(0, size // 2), slice(size // 2, size))
    own = rng.integers(4)
    for quadrant in range(4):
        rows, cols = halves[quadrant // 2], halves[quadrant % 2]
        source = sample if quadrant == own else draw()
        crop = random_crop(source, cols.stop - cols.start, rows.stop - rows.start, rng)
        image[rows, cols], mask[rows, cols] = crop.image, crop.mask
    return Sample(image, mask)
