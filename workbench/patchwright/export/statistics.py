"""Band statistics and class counts of what an export holds."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from patchwright.arrays import Bools, Floats, Image, Ints, Mask


@dataclass(frozen=True)
class Statistics:
    #: Of valid pixels.
    pixels: int
    #: (4, bands): mean, variance, least and greatest.
    bands: Floats
    #: (2, 256): by mask value, the pixels and the patches that have it.
    classes: Ints
    patches: int = 1

    @classmethod
    def of(cls, image: Image, valid: Bools, mask: Mask) -> "Statistics":
        exact = image if image.dtype.name in ("uint8", "uint16", "int16", "float32") else image.astype(np.float64)
        where = None if valid.all() else valid.view(np.uint8)
        planes = (np.ascontiguousarray(exact[..., band]) for band in range(image.shape[2]))
        bands = np.array(
            [[*np.ravel(cv2.meanStdDev(one, mask=where)), *cv2.minMaxLoc(one, where)[:2]] for one in planes]
        ).T
        bands[1] **= 2
        counts = cv2.calcHist([mask], [0], None, [256], [0, 256]).ravel().astype(np.int64)
        return cls(int(np.count_nonzero(valid)), bands, np.array([counts, counts > 0]))

    def __add__(self, other: "Statistics") -> "Statistics":
        pixels, (first, second) = self.pixels + other.pixels, (self.bands, other.bands)
        bands = first if self.pixels else second
        if self.pixels and other.pixels:
            share, gap = other.pixels / pixels, second[0] - first[0]
            variance = first[1] + share * (second[1] - first[1]) + share * (1 - share) * gap**2
            mean, low, high = first[0] + share * gap, np.minimum(first[2], second[2]), np.maximum(first[3], second[3])
            bands = np.array([mean, variance, low, high])
        return Statistics(pixels, bands, self.classes + other.classes, self.patches + other.patches)

    def band_rows(self) -> list[dict[str, Any]]:
        return [
            {"mean": mean, "std": variance**0.5, "min": low, "max": high}
            for mean, variance, low, high in self.bands.T.tolist()
        ]
