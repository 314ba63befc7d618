"""Cross-entropy and Dice, with less weight on ground that nobody has verified."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from patchwright.arrays import IGNORE, UNVERIFIED
from patchwright.learning.doubt import LEVELS, Stance

#: Under full doubt.
_UNVERIFIED_WEIGHT = 0.2
#: Where the model calls a cell of unverified ground an object this surely, it and the cells around it are spared.
#: A speck or a fringe fills no cell, and the rim of an unlabelled object is not taught as background.
_LIKELY, _CELL_PX = 0.6, 4
#: The survey's levels of sureness are this far apart, in the logarithm of the probability of background.
_LEVEL_STEP = 0.25
PLAIN = Stance(doubt=0)


def _spared(chances: torch.Tensor) -> torch.Tensor:
    """From (batch, height, width) probabilities of an unlabelled object, to 1 where the loss should look away."""
    likely = (functional.avg_pool2d(chances[:, None], _CELL_PX, ceil_mode=True) > _LIKELY).float()
    around = functional.interpolate(functional.max_pool2d(likely, 3, 1, 1), scale_factor=_CELL_PX)
    return around[:, 0, : chances.shape[1], : chances.shape[2]]


class Objective:
    """Judges (batch, channels, height, width) logits against (batch, height, width) mask codes."""

    def __init__(
        self,
        class_values: Sequence[int],
        device: torch.device,
        *,
        dice: bool = True,
        weights: Sequence[float] | None = None,
    ) -> None:
        """`weights` are those of the channels in the cross-entropy."""
        self.channels = len(class_values) + 1
        self._dice = dice
        self._class_weights = torch.tensor(weights or [1.0] * self.channels, device=device)
        channel = torch.zeros(256, dtype=torch.int64)
        channel[list(class_values)] = torch.arange(1, self.channels)
        self._channel = channel.to(device)

    def loss(self, logits: torch.Tensor, codes: torch.Tensor, stance: Stance = PLAIN) -> torch.Tensor:
        """With one class this is the paper's Dice + BCE: a softmax over two channels is a sigmoid."""
        target, weight = self._channel[codes.flatten(1).int()][:, None], (codes != IGNORE).float()
        # Channels first: a softmax over a short last axis is many times slower on the CPU.
        log_p = logits.to(torch.float32, memory_format=torch.contiguous_format).flatten(2).log_softmax(1)
        p = log_p.exp()
        if stance.doubt:
            unverified = (codes == UNVERIFIED).float()
            lost: torch.Tensor | float = 1 - _UNVERIFIED_WEIGHT
            if stance.spares:
                lost = lost + _UNVERIFIED_WEIGHT * _spared(unverified * (1 - p.detach()[:, 0].view(codes.shape)))
            weight = weight - stance.doubt * lost * unverified
        weight = weight.flatten(1)[:, None]
        truth = torch.zeros_like(p).scatter_(1, target, weight)
        labelled, weights = truth.sum((0, 2)), self._class_weights
        entropy = -((log_p * truth).sum((0, 2)) * weights).sum() / (labelled * weights).sum().clamp_min(1)
        if not self._dice:
            return entropy
        overlap, total = (p * truth).sum((0, 2)), (p * weight).sum((0, 2)) + labelled
        return entropy + 1 - ((2 * overlap + 1) / (total + 1))[1:].mean()

    def survey(self, logits: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        """(2, LEVELS): the counts of a `Survey`."""
        log_p = logits.detach().to(torch.float32, memory_format=torch.contiguous_format).log_softmax(1)[:, 0]
        levels = LEVELS - 1 - (log_p.flatten() / -_LEVEL_STEP).nan_to_num().clamp(0, LEVELS - 1).long()
        kinds = torch.stack([self._channel[codes.int()] > 0, codes == UNVERIFIED]).flatten(1).int()
        return kinds.new_zeros((2, LEVELS)).scatter_add_(1, levels.expand(2, -1), kinds).long()

    def confusion(self, logits: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        """Pixel counts, labels by predictions, computed without waiting for the device."""
        cells = self._channel[codes.int()] * self.channels + logits.detach().max(1).indices
        counts = self.no_pixels().int()  # 32 bits hold a batch's counts, and every device can add them.
        counts.view(-1).scatter_add_(0, cells.flatten(), (codes != IGNORE).flatten().int())
        return counts.long()

    def no_pixels(self) -> torch.Tensor:
        """An empty confusion matrix."""
        return self._channel.new_zeros((self.channels, self.channels))
