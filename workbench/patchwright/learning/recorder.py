"""The leader's writing while a run lasts: its models, its checkpoints, and predictions to look at."""

import time

import numpy as np

from patchwright.learning.card import Validation
from patchwright.learning.checkpoint import Keeper
from patchwright.learning.glimpser import Glimpser
from patchwright.learning.loop import Trainer
from patchwright.learning.model import load_model
from patchwright.learning.runs import Run
from patchwright.learning.stepper import Tensors
from patchwright.metrics import Metrics
from patchwright.patches import PatchReader
from patchwright.progress import Glimpsed, OnEvent, Started, Trained
from patchwright.sampling.spec import VAL

#: Predictions take this share of the time, as far as that renews them within these many seconds.
_GLIMPSE_SHARE, _GLIMPSE_EVERY_S = 0.01, (5.0, 30.0)


class Recorder:
    def __init__(
        self, trainer: Trainer, reader: PatchReader, run: Run, started: Started, on_event: OnEvent, *, began: float
    ) -> None:
        """`began` is when this sitting did, by `time.monotonic`. Close it."""
        self._trainer, self._run, self._started, self._on_event = trainer, run, started, on_event
        self._began = began - trainer.standing.seconds
        self._keeper = Keeper(trainer, run.checkpoint)
        self._glimpser = Glimpser(reader, (VAL,))
        self._glimpse_at = 0.0

    def tick(self) -> None:
        now = time.monotonic()
        self._trainer.standing.seconds = now - self._began
        self._keeper.tick()
        if now > self._glimpse_at and self._trainer.standing.step:
            self._glimpse(self._trainer.standing.step)
            self._glimpse_at = now + np.clip((time.monotonic() - now) / _GLIMPSE_SHARE, *_GLIMPSE_EVERY_S)

    def improved(self, validation: Validation | None) -> None:
        self._keeper.model(self._run.best_model, validation)

    def wind_up(self) -> None:
        """Store the last model, and a checkpoint: the final scores may take long, and be cut short too."""
        trainer = self._trainer
        if trainer.standing.step:
            trainer.standing.seconds = time.monotonic() - self._began
            self._keeper.checkpoint()
            if trainer.best is None:
                self.improved(None)
            self._keeper.model(self._run.last_model)
            self._keeper.wait()

    def best_weights(self) -> Tensors:
        return load_model(self._run.best_model).state_dict()

    def conclude(self, metrics: Metrics, *, finished: bool) -> Trained:
        """If the run has finished, the trainer has the best weights by now."""
        run, standing, best = self._run, self._trainer.standing, self._trainer.best
        if finished:
            self._glimpse(best.step if best else standing.step)
        result = Trained(
            run=run.folder,
            model=run.best_model if standing.step else None,
            device=self._started.device,
            steps=standing.step,
            seconds=time.monotonic() - self._began,
            stopped=not finished,
            metrics=metrics if metrics.val or metrics.test else None,
            resumed_from_step=self._started.resumed_from_step,
            peak_memory_bytes=standing.peak_memory_bytes or None,
            peak_gpu_bytes=standing.peak_gpu_bytes or None,
        )
        run.record(result)
        if finished:  # It is three times the size of a model.
            run.checkpoint.unlink(missing_ok=True)
        self._on_event(result)
        return result

    def close(self) -> None:
        self._keeper.close()

    def _glimpse(self, step: int) -> None:
        self._glimpser.glimpse(self._trainer.model, self._trainer.hardware, step).save(self._run.folder)
        self._on_event(Glimpsed(step))


class Bystander:
    """Watches for the other members of a team, who write nothing."""

    def tick(self) -> None: ...

    def improved(self, validation: Validation | None) -> None: ...
