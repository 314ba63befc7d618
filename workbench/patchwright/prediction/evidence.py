"""What a model makes of each pixel, in three bytes from which any threshold's answer follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from patchwright.arrays import IGNORE, Bools, Floats, Mask

#: The share that each byte of `lead` stands for.
_SHARES = ((np.arange(256) + 0.5) / 256).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Evidence:
    #: (3, height, width): `value`, `lead`, and what the likeliest class and background have together, in 255ths.
    planes: Mask

    @classmethod
    def of(cls, probabilities: Floats, valid: Bools, values: Sequence[int]) -> Self:
        """From (1 + classes, height, width), background first."""
        planes = np.empty((3, *valid.shape), np.uint8)
        best, planes[0] = probabilities[1], values[0]
        for value, other in zip(values[1:], probabilities[2:], strict=True):
            np.copyto(planes[0], value, where=other > best)
            best = np.maximum(best, other)
        both = best + probabilities[0]
        planes[1] = np.minimum(best / both * 256, 255)
        planes[2] = cv2.convertScaleAbs(both, alpha=255)
        planes *= valid
        return cls(planes)

    @property
    def value(self) -> Mask:
        """Of the likeliest class apart from background; 0 where nothing was predicted."""
        return np.asarray(self.planes[0])

    @property
    def lead(self) -> Mask:
        """That class's share of what it and background have together, in 256ths."""
        return np.asarray(self.planes[1])

    @property
    def valid(self) -> Bools:
        return np.asarray(self.value != 0)

    def objects(self, threshold: float) -> Mask:
        """Class values, and 0 elsewhere. At 0.5 that is the likeliest of all classes and background."""
        return np.asarray(self.value * (self.lead >= round(256 * threshold)))

    def classes(self, threshold: float) -> Mask:
        """The same, with `IGNORE` where nothing was predicted."""
        return np.asarray(self.objects(threshold) | (~self.valid).view(np.uint8) * np.uint8(IGNORE))

    def _share(self, shares: Floats) -> Mask:
        return np.asarray(cv2.multiply(cv2.LUT(self.lead, shares), self.planes[2], dtype=cv2.CV_8U))

    @property
    def confidence(self) -> Mask:
        """The probability of the likeliest class, in 255ths."""
        return self._share(_SHARES)

    @property
    def background(self) -> Mask:
        """The probability of background, in 255ths."""
        return self._share(1 - _SHARES)
