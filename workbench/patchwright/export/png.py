"""Images and masks as PNG."""

import cv2
import numpy as np

from patchwright.arrays import Image, Mask
from patchwright.export.items import Item, Items
from patchwright.export.layout import Layout
from patchwright.imagery.display import Stretch, shown_channels
from patchwright.imagery.scene import Scene
from patchwright.wording import counted, listed

_TO_OPENCV = {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}


def png_bytes(image: Image) -> bytes:
    if image.ndim == 3 and image.shape[2] in _TO_OPENCV:
        image = cv2.cvtColor(image, _TO_OPENCV[image.shape[2]])
    return cv2.imencode(".png", image)[1].tobytes()


def common_stretch(items: Items) -> Stretch:
    """For all of a data set: the bands that the map shows, from 2% to 98% of the training patches' values."""
    scene = items.plan.scenes[0]
    channels = shown_channels(scene, items.plan.project.view.display)
    if scene.dtype == "uint8":
        return Stretch(channels, None)
    low, high = items.data.value_range.tolist()
    return Stretch(channels, tuple((low[channel], high[channel]) for channel in channels))


class Pngs(Layout):
    suffix = ".png"

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        scene = items.plan.scenes[0]
        self._stretch = None if self.holds(scene) else common_stretch(items)
        if stretch := self._stretch:
            bands = [scene.bands[channel] for channel in stretch.channels]
            self.facts["stretch"] = {"bands": bands, "limits": stretch.limits}
            spans = listed(f"{low:.6g} to {high:.6g}" for low, high in stretch.limits or ())
            self.notices.append(
                f"This format cannot hold {counted(len(scene.bands), 'band')} of {scene.dtype}, so images are bands "
                f"{listed(bands)} as 8-bit colour{spans and f', with {spans} stretched linearly to 0 to 255'}. "
                "dataset.json records that; GeoTIFF keeps all values."
            )
        elif len(scene.bands) == 4:
            self.notices.append(
                "The fourth band is stored in the PNGs' alpha channel: read them unchanged, not as RGB."
            )

    @staticmethod
    def holds(scene: Scene) -> bool:
        """Whether the format stores the scene's values as they are."""
        return scene.dtype in ("uint8", "uint16") and len(scene.bands) in (1, 3, 4)

    def pixels(self, item: Item) -> tuple[Image, Mask]:
        image, valid = item.patch.image, item.patch.valid
        return np.ascontiguousarray(
            self._stretch.rgba(image, valid)[..., :3]
        ) if self._stretch else image, item.patch.mask

    def encode_image(self, item: Item, image: Image) -> bytes:
        return png_bytes(image)

    def encode_mask(self, item: Item, mask: Mask) -> bytes:
        return png_bytes(mask)


class ColourPngs(Pngs):
    """For tools that read nothing but 8-bit colour."""

    @staticmethod
    def holds(scene: Scene) -> bool:
        return (scene.dtype, len(scene.bands)) == ("uint8", 3)
