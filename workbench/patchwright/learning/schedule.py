"""When a run validates, how fast it learns, and when it has had enough."""

import math

from patchwright.learning.spec import TrainSpec

_WARM_UP = 0.1
#: The sampling paper's factor and patience. It names no patience for stopping, so that one is ours.
_FACTOR, _PATIENCE, _STOP_AFTER = 0.2, 4, 10


class Schedule:
    def __init__(self, spec: TrainSpec, patches: int, *, gpu: bool) -> None:
        self._spec = spec
        one_pass = math.ceil(patches / spec.batch_size)
        if spec.schedule == "plateau":
            self.steps, self.epoch_steps = spec.steps or 100 * one_pass, one_pass
        else:
            # 40 passes, within what a coffee break allows. An epoch is a fixed stretch, so all runs chart alike.
            least, most = (1000, 20_000) if gpu else (300, 1000)
            self.steps = spec.steps or min(max(40 * patches // spec.batch_size, least), most)
            self.epoch_steps = max(math.ceil(self.steps / 20), min(25, math.ceil(self.steps / 3)))
        self._share, self._least_loss, self._stale = 1.0, math.inf, 0

    def ends_epoch(self, done: int) -> bool:
        return done == self.steps or not done % self.epoch_steps

    def learning_rate(self, step: int) -> float:
        if self._spec.schedule == "plateau":
            return self._spec.learning_rate * self._share
        rise = max(1.0, _WARM_UP * self.steps)
        fall = (1 + math.cos(math.pi * max(0, step - rise) / max(self.steps - rise, 1))) / 2
        return self._spec.learning_rate * min(1, (step + 1) / rise) * fall

    def validated(self, loss: float) -> None:
        self._stale = 0 if loss < self._least_loss else self._stale + 1
        self._least_loss = min(loss, self._least_loss)
        if self._stale and not self._stale % (_PATIENCE + 1):
            self._share *= _FACTOR

    @property
    def exhausted(self) -> bool:
        """Early stopping. A number of steps that the user has set is always taken in full."""
        return self._spec.schedule == "plateau" and self._spec.steps is None and self._stale >= _STOP_AFTER
