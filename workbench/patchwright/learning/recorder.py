"""The leader's writing while a run lasts: its models, its checkpoints, and predictions to look at."""

import time

import numpy as np
import torch

from patchwright.arrays import IGNORE
from patchwright.imagery.display import scene_stretch
from patchwright.learning.checkpoint import Keeper
from patchwright.learning.data import patch_input
from patchwright.learning.glimpses import Glimpses, glimpsed_rows
from patchwright.learning.loop import Trainer
from patchwright.learning.model import Validation
from patchwright.learning.runs import Run
from patchwright.patches import PatchReader
from patchwright.progress import Glimpsed, OnEvent
from patchwright.sampling.spec import VAL

#: Predictions take this share of the time, as far as that renews them within these many seconds.
_GLIMPSE_SHARE, _GLIMPSE_EVERY_S = 0.01, (5.0, 30.0)


class Recorder:
    def __init__(self, trainer: Trainer, reader: PatchReader, run: Run, on_event: OnEvent, *, began: float) -> None:
        """`began` is when the run would have begun, by `time.monotonic`, had it never been interrupted."""
        self._trainer, self._run, self._on_event, self._began = trainer, run, on_event, began
        self.keeper = Keeper(trainer, run.checkpoint)
        plan = reader.plan
        rows = glimpsed_rows(plan)
        self._held_out = bool((plan.patches.split[rows] == VAL).all())
        self._samples = [patch_input(reader, row) for row in rows.tolist()]
        stretches = (scene_stretch(plan.scenes[n], reader, plan.project.view.display) for n in plan.patches.scene[rows])
        self._images = [s.rgba(one.image, one.mask != IGNORE) for s, one in zip(stretches, self._samples, strict=True)]
        self._glimpse_at = 0.0

    def tick(self) -> None:
        now = time.monotonic()
        self._trainer.standing.seconds = now - self._began
        self.keeper.tick()
        if now > self._glimpse_at and self._trainer.standing.step:
            self.glimpse(self._trainer.standing.step)
            self._glimpse_at = now + np.clip((time.monotonic() - now) / _GLIMPSE_SHARE, *_GLIMPSE_EVERY_S)

    def improved(self, validation: Validation | None) -> None:
        self.keeper.model(self._run.best_model, validation)

    def wind_up(self) -> None:
        """Store the last model, and a checkpoint: the final scores may take long, and be cut short too."""
        trainer = self._trainer
        if trainer.standing.step:
            trainer.standing.seconds = time.monotonic() - self._began
            self.keeper.checkpoint()
            if trainer.best is None:
                self.improved(None)
            self.keeper.model(self._run.last_model)
            self.keeper.wait()

    @torch.no_grad()
    def glimpse(self, step: int) -> None:
        model, hardware = self._trainer.model.eval(), self._trainer.hardware
        values = np.array([0, *model.card.class_values], np.uint8)
        labels, predictions = np.stack([one.mask for one in self._samples]), []
        for sample in self._samples:
            with hardware.autocast():
                logits = model(torch.tensor(sample.image[None].astype(np.float32), device=hardware.device))
            predictions.append(values[logits.max(1).indices[0].cpu().numpy()])
        every = len(labels[0]) // 257 + 1
        arrays = np.stack(self._images), labels, np.where(labels == IGNORE, IGNORE, predictions)
        images, labels, predicted = (array[:, ::every, ::every] for array in arrays)
        classes = values[1:].astype(np.int64), np.array(model.card.class_colours)
        Glimpses(images, labels, predicted, *classes, step, self._held_out).save(self._run.folder)
        self._on_event(Glimpsed(step))


class Bystander:
    """Watches for the other members of a team, who write nothing."""

    def tick(self) -> None: ...

    def improved(self, validation: Validation | None) -> None: ...
