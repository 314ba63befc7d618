"""From pixel values to colours on a screen."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from pydantic import Field
from rasterio.enums import ColorInterp

from patchwright.arrays import Bools, Image
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import glance
from patchwright.spec import Spec


class DisplaySpec(Spec):
    """How imagery is shown. Models and exports get the file's own values whatever this says."""

    channels: tuple[int, int, int] | None = Field(
        default=None,
        title="Bands",
        description="Which of the scenes' bands show as red, green and blue, counted from 0 among those in use.",
    )
    stretch: Literal["auto", "percent", "range"] = Field(
        default="auto",
        title="Stretch",
        description="Which values are black and white; Automatic leaves 8-bit colour as it is, and clips the rest.",
    )
    gamma: float = Field(default=1, ge=0.3, le=3, title="Gamma", description="Above 1 lifts the shadows.")


@dataclass(frozen=True)
class Stretch:
    """Which of a scene's bands are red, green and blue, and the values shown as black and as white."""

    channels: tuple[int, int, int]
    #: A pair for each channel, or None for 8-bit colour that is shown as it is.
    limits: tuple[tuple[float, float], ...] | None
    gamma: float = 1
    #: The file's own colours for the values of its one band, as (values, 4) bytes.
    palette: bytes | None = None

    def rgba(self, image: Image, valid: Bools) -> Image:
        """(height, width, 4) uint8, all zero on nodata."""
        if self.palette:
            colours = np.frombuffer(self.palette, np.uint8).reshape(-1, 4).take(image[..., 0], axis=0, mode="clip")
            return np.asarray(colours * valid[..., None])
        planes = [self._levels(image[..., channel], target) for target, channel in enumerate(self.channels)]
        return np.asarray(cv2.merge([plane * valid for plane in (*planes, np.full(valid.shape, 255, np.uint8))]))

    def _levels(self, plane: Image, target: int) -> Image:
        if self.limits is not None:
            low, high = self.limits[target]
            with np.errstate(over="ignore", invalid="ignore"):
                scaled = (plane.astype(np.float32) - low) * (255 / (high - low or 1))
            plane = np.minimum(np.fmax(scaled, 0, out=scaled), 255, out=scaled)
            if self.gamma != 1:
                plane = 255 * (plane / 255) ** (1 / self.gamma)
        return plane.astype(np.uint8)


def shown_channels(scene: Scene, display: DisplaySpec) -> tuple[int, int, int]:
    count = len(scene.bands)
    if display.channels and all(0 <= channel < count for channel in display.channels):
        return display.channels
    # Sentinel-2 stacks have 12 or 13 bands, of which 4, 3 and 2 are true colour.
    return (3, 2, 1) if count in (12, 13) else (0, 1, 2) if count >= 3 else (0, 0, 0)


def scene_stretch(scene: Scene, reader: Reader, display: DisplaySpec | None = None) -> Stretch:
    """One stretch for the whole scene, so that tiles and patches match."""
    display = display or DisplaySpec()
    channels = shown_channels(scene, display)
    if display.stretch == "auto" and scene.dtype == "uint8" and len(scene.bands) in (3, 4):
        return Stretch(channels, None if display.gamma == 1 else ((0, 255),) * 3, display.gamma)
    if display.stretch == "auto" and len(scene.bands) == 1:
        with reader.file(scene) as file:
            if file.colorinterp[scene.bands[0] - 1] == ColorInterp.palette:
                colours = file.colormap(scene.bands[0]).values()
                return Stretch(channels, None, palette=b"".join(bytes([*colour[:3], 255]) for colour in colours))
    samples = glance(scene, reader)
    low, high = (samples.extremes if display.stretch == "range" else samples.value_range).tolist()
    return Stretch(channels, tuple((low[channel], high[channel]) for channel in channels), display.gamma)
