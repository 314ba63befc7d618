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
    #: The result of `_kernels`, once the weights need no gradients and so no longer change.
    fixed: tuple[torch.Tensor, torch.Tensor] | None = None

    def _kernels(self, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """For the first `count` input channels, which are doubled, and for the rest."""
        weights = self.conv1[0].weight
        with torch.autocast(weights.device.type, enabled=False):
            # By input channel, tap and output channel, which is channels-last for a transposed convolution.
            folded = self.taps @ weights[:, :count].permute(1, 2, 3, 0).reshape(count, 9, -1)
        return folded.view(count, 4, 4, -1).permute(0, 3, 1, 2), weights[:, count:]

    def forward(
        self, features: torch.Tensor, height: int, width: int, skip_connection: torch.Tensor | None = None
    ) -> Any:
        if (height, width) != (2 * features.shape[2], 2 * features.shape[3]):
            return super().forward(features, height, width, skip_connection)
        convolution, *rest = self.conv1
        folded, plain = self.fixed or self._kernels(features.shape[1])
        if self.fixed is None and not convolution.weight.requires_grad:
            self.fixed = folded.to(features.dtype), plain.to(features.dtype, memory_format=torch.channels_last)
        result = functional.conv_transpose2d(features, folded, convolution.bias, 2, 1)
        if skip_connection is not None and skip_connection.shape[1]:  # Some encoders have no such stage.
            result = result + functional.conv2d(skip_connection, plain, None, 1, 1)
        for layer in rest:
            result = layer(result)
        return self.conv2(result)


def fold_upsampling(network: torch.nn.Module) -> None:
    """For smp's U-Net with its default decoder: nearest neighbour, and no attention."""
    for block in network.modules():
        if type(block) is UnetDecoderBlock:
            block.__class__ = _FoldedBlock
            block.register_buffer("taps", torch.kron(_TAPS, _TAPS), persistent=False)
