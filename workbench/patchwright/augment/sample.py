"""The unit that augmentation works on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Image, Mask


@dataclass(frozen=True)
class Sample:
    """Steps return new arrays and never write to these, which may be cached."""

    #: (size, size, bands) of uint8, uint16, int16 or float32.
    image: Image
    mask: Mask
    #: (x, y) of the pixel that the patch was cut for; crops keep it.
    focus: tuple[int, int] | None = None

    def blank(self, size: int) -> "Sample":
        """One of the same bands and data type, to be filled."""
        return Sample(np.empty((size, size, self.image.shape[2]), self.image.dtype), np.empty((size, size), np.uint8))

    def part(self, rows: slice, cols: slice) -> "Sample":
        """A view."""
        return Sample(self.image[rows, cols], self.mask[rows, cols])


def warpable(image: Image) -> Image:
    return image if image.dtype.name in ("uint8", "uint16", "int16", "float32") else image.astype(np.float32)


#: Gives a random sample of the training split.
Draw = Callable[[], Sample]
