"""The unit that augmentation works on."""

from collections.abc import Callable
from dataclasses import dataclass

from patchwright.arrays import Image, Mask


@dataclass(frozen=True)
class Sample:
    """Steps return new arrays and never write to these, which may be cached."""

    #: (size, size, bands) of uint8, uint16, int16 or float32.
    image: Image
    mask: Mask
    #: (x, y) of the pixel that the patch was cut for; crops keep it.
    focus: tuple[int, int] | None = None


#: Gives a random sample of the training split.
Draw = Callable[[], Sample]
