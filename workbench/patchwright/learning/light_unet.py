"""A U-Net that decodes to a quarter of the resolution, and interpolates its answer from there.

The two blocks that it leaves out take a third of a step's time, and under a ConvNeXt they have no skip connection to
add detail from.
"""

from typing import Any

import segmentation_models_pytorch as smp
from torch import nn

#: Of the blocks at 1/16, 1/8 and 1/4 of the resolution.
_CHANNELS = (128, 96, 64)


def light_unet(encoder: str, *, classes: int, **options: Any) -> nn.Module:
    network: Any = smp.Unet(encoder, classes=classes, decoder_channels=(*_CHANNELS, 1, 1), **options)
    del network.decoder.blocks[len(_CHANNELS) :]
    # smp's own head aligns corners, which would shift outlines by an amount that depends on the window.
    network.segmentation_head = nn.Sequential(
        nn.Conv2d(_CHANNELS[-1], classes, 3, padding=1), nn.Upsample(scale_factor=4, mode="bilinear")
    )
    light: nn.Module = network
    return light
