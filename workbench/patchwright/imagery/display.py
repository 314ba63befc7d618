"""From pixel values to colours on a screen."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Bools, Floats, Image
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import survey


@dataclass(frozen=True)
class Stretch:
    """Which of a scene's bands are red, green and blue, and the values shown as black and as white."""

    channels: tuple[int, int, int]
    #: (2, 3), or None for 8-bit colour, which is shown as it is.
    limits: Floats | None

    def rgba(self, image: Image, valid: Bools) -> Image:
        """(height, width, 4) uint8, all zero on nodata."""
        result = np.empty((*valid.shape, 4), np.uint8)
        for target, channel in enumerate(self.channels):
            plane = image[..., channel]
            if self.limits is not None:
                low, high = self.limits[:, target]
                with np.errstate(over="ignore", invalid="ignore"):
                    scaled = (plane.astype(np.float32) - float(low)) * float(255 / (high - low or 1))
                plane = np.nan_to_num(scaled).clip(0, 255)
            result[..., target] = plane
        result[..., 3] = 255
        result[~valid] = 0
        return result


def scene_stretch(scene: Scene, reader: Reader) -> Stretch:
    """One stretch for the whole scene, so that tiles and patches match."""
    count = len(scene.bands)
    # Sentinel-2 stacks have 12 or 13 bands, of which 4, 3 and 2 are true colour.
    channels = (3, 2, 1) if count in (12, 13) else (0, 1, 2) if count >= 3 else (0, 0, 0)
    if scene.dtype == "uint8" and count in (3, 4):
        return Stretch(channels, None)
    return Stretch(channels, survey(scene, reader).value_range[:, list(channels)])
