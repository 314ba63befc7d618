"""One step of the optimiser, on a batch that may not fit in memory at once."""

import math
from typing import NamedTuple

import torch

from patchwright.errors import PatchwrightError
from patchwright.learning.batches import Batch
from patchwright.learning.device import Hardware
from patchwright.learning.doubt import LEVELS, Stance
from patchwright.learning.losses import Objective
from patchwright.learning.memory import is_out_of_memory, release, used_bytes
from patchwright.learning.model import Segmenter
from patchwright.learning.spec import TrainSpec
from patchwright.learning.team import Team
from patchwright.progress import Notice, OnEvent
from patchwright.wording import counted

Tensors = dict[str, torch.Tensor]


class Stepped(NamedTuple):
    """One member's part of a batch."""

    loss: torch.Tensor
    confusion: torch.Tensor
    #: As `Objective.survey` counts, in a step that surveys.
    sure: torch.Tensor


def too_little_memory(hardware: Hardware, patch_size_px: int) -> PatchwrightError:
    return PatchwrightError(
        "Training",
        f"even the smallest batch of {patch_size_px} px patches does not fit in the {hardware.memory_name}",
        "Close other programs, or choose smaller patches or a smaller encoder.",
    )


class Stepper:
    def __init__(
        self, model: Segmenter, hardware: Hardware, spec: TrainSpec, objective: Objective, team: Team, on_event: OnEvent
    ) -> None:
        assert spec.batch_size
        self._model, self._hardware, self._objective, self._team = model, hardware, objective, team
        self._batch_size, self._on_event = spec.batch_size, on_event
        self._least = spec.least_at_once(model.card.patch_size_px)
        self.at_once = math.ceil(spec.batch_size / team.size)
        #: As `used_bytes` gave it while the last step held all its activations.
        self.memory = 0, 0
        kind, decay = (torch.optim.AdamW, 0.01) if spec.schedule == "one_cycle" else (torch.optim.Adam, 0.0)
        self._weights = dict(model.named_parameters())
        for layer in model.network.encoder.modules() if spec.keeps_filters else ():
            if isinstance(layer, torch.nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
        encoder = set(model.network.encoder.parameters())
        self._optimiser = kind(
            [
                {"params": [one for one in self._weights.values() if (one in encoder) == encodes], "share": share}
                for encodes, share in ((True, spec.encoder_share), (False, 1.0))
            ],
            weight_decay=decay if spec.weight_decay is None else spec.weight_decay,
            fused=hardware.device.type != "mps",
        )
        self._scaler = torch.amp.GradScaler(enabled=hardware.half == torch.float16)

    def limit(self, count: int, why: str) -> None:
        """Take no more than this many patches at once from now on, and say so."""
        if (count := max(count, self._least)) < self.at_once:
            self.at_once = count
            pieces = f"pieces of {counted(count, 'patch', 'patches')}"
            self._on_event(
                Notice(f"{why}, so each batch of {self._batch_size} goes in {pieces}, whose gradients add up.")
            )

    def step(self, batch: Batch, *, rate: float, stance: Stance) -> Stepped:
        """The device is not waited for."""
        count = len(batch[0])
        while True:
            pieces = max(1, min(math.ceil(count / self.at_once), count // self._least))
            try:
                result = self._gradients(batch, pieces, stance)
                break
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback holds on to the activations.
            self._optimiser.zero_grad()
            release(self._hardware.device)
            if self.at_once <= self._least:
                raise too_little_memory(self._hardware, self._model.card.patch_size_px)
            self.limit(math.ceil(count / pieces / 2), f"The {self._hardware.memory_name} ran out")
        # DistributedDataParallel would exchange these during the backward pass, which one member could then not retry.
        self._team.add_up([weights.grad for weights in self._weights.values() if weights.grad is not None])
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return result

    def _gradients(self, batch: Batch, pieces: int, stance: Stance) -> Stepped:
        losses, confusion = [], self._objective.no_pixels()
        sure = confusion.new_zeros((2, LEVELS))
        for images, codes in zip(*(tensor.tensor_split(pieces) for tensor in batch), strict=True):
            with self._hardware.autocast():
                logits = self._model(images)
            loss = self._objective.loss(logits, codes, stance) * (len(images) / self._batch_size)
            self.memory = used_bytes(self._hardware.device)
            self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            losses.append(loss.detach())
            confusion += self._objective.confusion(logits[..., ::2, ::2], codes[:, ::2, ::2])
            if stance.surveys:
                sure += self._objective.survey(logits, codes)
        return Stepped(torch.stack(losses).sum(), confusion, sure)

    def state(self) -> Tensors:
        """The optimiser's own tensors, not copies."""
        state = {
            f"{name}/{key}": value
            for name, weights in self._weights.items()
            for key, value in self._optimiser.state.get(weights, {}).items()
        }
        return state | {f"/{key}": torch.tensor(value) for key, value in self._scaler.state_dict().items()}

    def restore(self, state: Tensors) -> None:
        scaler = {key[1:]: value.item() for key, value in state.items() if key[0] == "/"}
        if scaler:
            self._scaler.load_state_dict(scaler)
        for full_name, value in state.items():
            name, _, key = full_name.partition("/")
            if name:
                weights = self._weights[name]
                # The fused kernels take these to have the weights' own layout, which is channels-last.
                own = torch.empty_like(weights).copy_(value) if value.dim() else value.clone()
                on_device = value.dim() or self._optimiser.defaults["fused"]
                self._optimiser.state[weights][key] = own.to(weights.device) if on_device else own
