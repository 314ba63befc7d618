"""A quicker way through the U-Net's decoder, with the same weights and the same result.

Each block doubles its input by repeating pixels, and then convolves it by 3 × 3. That equals one transposed convolution
by 4 × 4, whose taps are sums of neighbouring ones. It takes 4/9 of the work, and never makes the doubled input.
"""

from typing import Any

import torch
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoderBlock
from torch.nn import functional

#: Which of the three taps along an axis add up to each of the four.
_TAPS = torch.tensor([[0.0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]])


class _FoldedBlock(UnetDecoderBlock):  # type: ignore[misc]
    taps: torch.Tensor

    def forward(
        self, features: torch.Tensor, height: int, width: int, skip_connection: torch.Tensor | None = None
    ) -> Any:
        if (height, width) != (2 * features.shape[2], 2 * features.shape[3]):
            return super().forward(features, height, width, skip_connection)
        convolution, *rest = self.conv1
        weights, count = convolution.weight, features.shape[1]
        with torch.autocast(features.device.type, enabled=False):
            # By input channel, tap and output channel, which is channels-last for a transposed convolution.
            folded = self.taps @ weights[:, :count].permute(1, 2, 3, 0).reshape(count, 9, -1)
        result = functional.conv_transpose2d(features, folded.view(count, 4, 4, -1).permute(0, 3, 1, 2), None, 2, 1)
        if skip_connection is not None and skip_connection.shape[1]:  # Some encoders have no such stage.
            result = result + functional.conv2d(skip_connection, weights[:, count:], None, 1, 1)
        for layer in rest:
            result = layer(result)
        return self.conv2(result)


def fold_upsampling(network: torch.nn.Module) -> None:
    """For smp's U-Net with its default decoder: nearest neighbour, no attention, and no bias before the norm."""
    for block in network.modules():
        if type(block) is UnetDecoderBlock:
            block.__class__ = _FoldedBlock
            block.register_buffer("taps", torch.kron(_TAPS, _TAPS), persistent=False)
