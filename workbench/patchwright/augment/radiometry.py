"""Random brightness, contrast and colour, for any bands."""

import cv2
import numpy as np

from patchwright.arrays import Floats
from patchwright.augment.sample import Sample

#: In deviations.
_MOST_LEVEL = 4


def jitter_colour(sample: Sample, strength: float, rng: np.random.Generator, deviation: Floats | None) -> Sample:
    image = sample.image
    bands = image.shape[2]
    brightness, contrast = 1 + rng.uniform(-strength, strength, 2)
    gain = brightness * (1 + rng.uniform(-strength, strength, bands) / 3)
    mean = image[::8, ::8].mean(axis=(0, 1))
    # In a band far from zero, such as elevation or temperature, a share of the level would drown all the detail.
    level = mean if deviation is None else np.clip(mean, -_MOST_LEVEL * deviation, _MOST_LEVEL * deviation)
    scale = (gain * contrast).astype(np.float32)
    offset = (mean * (1 - gain * contrast) + level * (gain - 1)).astype(np.float32)
    by_table = image.dtype == np.uint8 and bands <= 4
    values = (np.arange(256, dtype=np.uint8)[None, :, None] if by_table else image) * scale + offset
    if image.dtype.kind != "f":
        values = values.round().clip(np.iinfo(image.dtype).min, np.iinfo(image.dtype).max).astype(image.dtype)
    return Sample(cv2.LUT(image, values).reshape(image.shape) if by_table else values, sample.mask)
