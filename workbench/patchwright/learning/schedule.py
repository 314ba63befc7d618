"""When a run validates, how fast it learns, and when it has had enough."""

import math
from dataclasses import dataclass

from patchwright.learning.spec import TrainSpec

_WARM_UP = 0.1
#: The sampling paper's factor and patience. It names no patience for stopping, so that one is ours.
_FACTOR, _PATIENCE, _STOP_AFTER = 0.2, 4, 10
#: The last two are the papers'.
_PASSES = {"one_cycle": 40, "plateau": 100, "constant": 50}


@dataclass
class Plateau:
    """What the validation losses so far mean for the learning rate."""

    share: float = 1.0
    least_loss: float | None = None
    stale: int = 0

    def note(self, loss: float) -> None:
        if self.least_loss is None or loss < self.least_loss:
            self.least_loss, self.stale = loss, 0
        else:
            self.stale += 1
            self.share *= 1 if self.stale % (_PATIENCE + 1) else _FACTOR


def fitted(spec: TrainSpec, patches: int, patch_size_px: int, *, gpu: bool, processes: int) -> TrainSpec:
    """With the choices made that depend on the machine, so that the run can go on unchanged on another."""
    # A GPU idles on small batches, but a small data set needs its steps more.
    each = min(max(8, 32 * 256**2 // patch_size_px**2), 32, max(8, patches // processes // 64 * 8)) if gpu else 8
    size = spec.batch_size or each * processes
    if spec.schedule == "one_cycle" and not (spec.steps or spec.epochs):
        least, most = (1000, 20_000) if gpu else (300, 1000)  # What a coffee break allows.
        spec = spec.changed(steps=min(max(_PASSES["one_cycle"] * patches // size, least), most))
    return spec.changed(batch_size=size)


class Schedule:
    def __init__(self, spec: TrainSpec, patches: int) -> None:
        """`spec` is `fitted`."""
        assert spec.batch_size
        self._spec, self.batch_size = spec, spec.batch_size
        self.epoch_steps = math.ceil(patches / spec.batch_size)
        self.steps = spec.steps or (spec.epochs or _PASSES[spec.schedule]) * self.epoch_steps
        if spec.schedule == "one_cycle":  # An epoch is a fixed stretch, so all runs chart alike.
            self.epoch_steps = max(math.ceil(self.steps / 20), min(25, math.ceil(self.steps / 3)))

    def ends_epoch(self, done: int) -> bool:
        return done == self.steps or not done % self.epoch_steps

    def learning_rate(self, step: int, plateau: Plateau) -> float:
        if self._spec.schedule != "one_cycle":
            return self._spec.learning_rate * (plateau.share if self._spec.schedule == "plateau" else 1)
        rise = max(1.0, _WARM_UP * self.steps)
        fall = (1 + math.cos(math.pi * max(0, step - rise) / max(self.steps - rise, 1))) / 2
        return self._spec.learning_rate * min(1, (step + 1) / rise) * fall

    def is_over(self, done: int, plateau: Plateau) -> bool:
        """A number of steps that the user has set is always taken in full."""
        stops_early = self._spec.schedule == "plateau" and self._spec.steps is None and done > 0
        return done >= self.steps or (stops_early and plateau.stale >= _STOP_AFTER)
