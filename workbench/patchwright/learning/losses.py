"""Cross-entropy and Dice, with less weight on ground that nobody has verified."""

from collections.abc import Sequence

import torch

from patchwright.arrays import IGNORE, UNVERIFIED

_UNVERIFIED_WEIGHT = 0.2
#: Unverified pixels that the model calls an object this surely are left out of the loss.
_SURE = 0.6


class Objective:
    """Judges (batch, channels, height, width) logits against (batch, height, width) mask codes."""

    def __init__(
        self,
        class_values: Sequence[int],
        device: torch.device,
        *,
        doubt: bool,
        dice: bool = True,
        weights: Sequence[float] | None = None,
    ) -> None:
        """`weights` are those of the channels in the cross-entropy."""
        self.channels = len(class_values) + 1
        self._doubt, self._dice = doubt, dice
        self._class_weights = torch.tensor(weights or [1.0] * self.channels, device=device)
        channel, weight = torch.zeros(256, dtype=torch.int64), torch.ones(256)
        channel[list(class_values)] = torch.arange(1, self.channels)
        weight[IGNORE], weight[UNVERIFIED] = 0, _UNVERIFIED_WEIGHT if doubt else 1
        self._channel, self._weight = channel.to(device), weight.to(device)

    def loss(self, logits: torch.Tensor, codes: torch.Tensor, *, trust_model: bool = False) -> torch.Tensor:
        """With one class this is the paper's Dice + BCE: a softmax over two channels is a sigmoid."""
        index = codes.flatten(1).int()
        target, weight = self._channel[index][:, None], self._weight[index][:, None]
        # Channels first: a softmax over a short last axis is many times slower on the CPU.
        log_p = logits.to(torch.float32, memory_format=torch.contiguous_format).flatten(2).log_softmax(1)
        p = log_p.exp()
        if self._doubt and trust_model:
            weight = weight * ~((index[:, None] == UNVERIFIED) & (p.detach()[:, :1] < 1 - _SURE))
        truth = torch.zeros_like(p).scatter_(1, target, weight)
        labelled, weights = truth.sum((0, 2)), self._class_weights
        entropy = -((log_p * truth).sum((0, 2)) * weights).sum() / (labelled * weights).sum().clamp_min(1)
        if not self._dice:
            return entropy
        overlap, total = (p * truth).sum((0, 2)), (p * weight).sum((0, 2)) + labelled
        return entropy + 1 - ((2 * overlap + 1) / (total + 1))[1:].mean()

    def confusion(self, logits: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        """Pixel counts, labels by predictions, computed without waiting for the device."""
        cells = self._channel[codes.int()] * self.channels + logits.detach().max(1).indices
        counts = self.no_pixels().int()  # 32 bits hold a batch's counts, and every device can add them.
        counts.view(-1).scatter_add_(0, cells.flatten(), (codes != IGNORE).flatten().int())
        return counts.long()

    def no_pixels(self) -> torch.Tensor:
        """An empty confusion matrix."""
        return self._channel.new_zeros((self.channels, self.channels))
