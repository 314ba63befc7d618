"""The training loop. It sees only arrays, so it runs where there is no GDAL or Qt."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Protocol

import torch

from patchwright.arrays import Mask
from patchwright.augment.feed import Feed
from patchwright.errors import PatchwrightError
from patchwright.learning.batches import Batch, Group, batches
from patchwright.learning.card import Validation
from patchwright.learning.device import Hardware
from patchwright.learning.doubt import Stance, survey_steps
from patchwright.learning.losses import PLAIN, Objective
from patchwright.learning.memory import reusing_memory
from patchwright.learning.model import Segmenter
from patchwright.learning.schedule import Schedule
from patchwright.learning.spec import TrainSpec
from patchwright.learning.standing import Standing
from patchwright.learning.stepper import Stepper
from patchwright.learning.team import Team
from patchwright.metrics import Scores, score
from patchwright.progress import Cancel, Epoch, Notice, OnEvent, Step, ignore, never

_REPORT_EVERY_S = 0.5
_WILD_LOSS = 1000


class Watcher(Protocol):
    def tick(self) -> None:
        """Called often, whenever the model, the optimiser and the standing agree with each other."""

    def improved(self, validation: Validation | None) -> None:
        """The model is the best so far. With no validation ground, the latest counts as the best."""


def diverged(step: int) -> PatchwrightError:
    return PatchwrightError(
        "Training",
        f"the loss stopped being a number by step {step}",
        "Lower the learning rate, and check the imagery for an undeclared nodata value.",
    )


class Trainer:
    """One member's side of a run. `spec` is `fitted`."""

    def __init__(
        self,
        model: Segmenter,
        hardware: Hardware,
        spec: TrainSpec,
        feed: Feed,
        *,
        class_weights: Sequence[float] | None = None,
        labels_complete: bool = False,
        team: Team | None = None,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> None:
        self.model, self.hardware, self.team = model.to(hardware.device), hardware, team or Team()
        self._feed, self._on_event, self._cancel = feed, on_event, cancel
        self._objective = Objective(
            model.card.class_values, hardware.device, dice=spec.loss != "ce", weights=class_weights
        )
        self._doubts, self._labels_complete = spec.doubt, labels_complete
        self.schedule = Schedule(spec, feed.count)
        self.stepper = Stepper(self.model, hardware, spec, self._objective, self.team, on_event)
        self.standing = Standing()
        self.best: Validation | None = None
        self._stopped = self._has_warned = False
        #: Of each step since the last report: its loss and its confusion matrix.
        self._unreported: list[tuple[torch.Tensor, torch.Tensor]] = []
        self._unreported_s = 0.0
        #: The step and the time from which the pace is measured. The first step is slow, and no guide to the rest.
        self._paced_from: tuple[int, float] | None = None

    def _is_stopped(self) -> bool:
        self._stopped = self._stopped or self._cancel()
        return self._stopped

    def was_stopped(self) -> bool:
        """Whether any member has broken off."""
        return self.team.any(self._stopped)[0]

    def _score(self, confusion: torch.Tensor) -> Scores:
        return score(confusion.cpu().numpy(), self.model.card.class_names)

    @torch.no_grad()
    def evaluate(
        self,
        tiles: Sequence[Group],
        watcher: Watcher | None = None,
        *,
        each: Callable[[Mask, Mask], None] | None = None,
        plain: bool = False,
    ) -> tuple[float, Scores] | None:
        """Mean loss and pooled scores; None if the tiles hold no valid pixel or the run is stopped meanwhile.

        `each` gets the predicted channels and the codes of this member's tiles, in order. The `plain` loss is the same
        for all runs.
        """
        self.model.eval()
        objective = Objective(self.model.card.class_values, self.hardware.device) if plain else self._objective
        stance = Stance() if self._doubts and not plain else PLAIN  # The same at every epoch, so that they compare.
        pooled, stopped = self._objective.no_pixels(), False
        total = torch.zeros((), device=pooled.device)
        with closing(batches(self.team.share(tiles), pooled.device, sharers=self.team.local_size)) as stream:
            for images, codes in stream:
                if stopped := self._is_stopped():
                    break
                # Without gradients, twice a training piece's pixels are sure to fit.
                count = max(1, 2 * self.stepper.at_once * self.model.card.patch_size_px**2 // codes[0].numel())
                with self.hardware.autocast():
                    logits = torch.cat([self.model(some) for some in torch.split(images, count)])
                for one in zip(logits[:, None], codes[:, None], strict=True):  # Dice would depend on the grouping.
                    confusion = self._objective.confusion(*one)
                    total += objective.loss(*one, stance) * confusion.sum()
                    pooled += confusion
                    if each:
                        each(one[0][0].max(0).indices.byte().cpu().numpy(), one[1][0].cpu().numpy())
                if watcher:
                    watcher.tick()
        if self.team.any(stopped)[0] or not self.team.total(pooled).any():
            return None
        return float(self.team.total(total) / pooled.sum()), self._score(pooled)

    def fit(self, validation: Sequence[Group], watcher: Watcher) -> bool:
        """Follow the schedule from the present standing, and say whether it came to its end."""
        standing, schedule, size = self.standing, self.schedule, self.schedule.batch_size
        groups = (
            [partial(self._feed.sample, step * size + n) for n in self.team.share(range(size))]
            for step in range(standing.step, schedule.steps)
        )
        with reusing_memory(), closing(batches(groups, self.hardware.device, sharers=self.team.local_size)) as stream:
            while True:
                if standing.validated < standing.step and schedule.ends_epoch(standing.step):
                    self._validate(validation, watcher)
                if standing.validated == standing.step and schedule.is_over(standing.step, standing.plateau):
                    return True
                stop, report = self.team.any(self._is_stopped(), self._unreported_s > _REPORT_EVERY_S)
                if stop or report:
                    self._report()
                if stop:
                    return False
                watcher.tick()
                began = time.perf_counter()
                if not self.model.training:
                    self.model.train()
                # Dropout then depends on the step alone, so a checkpoint needs no state of a generator.
                self.hardware.seed(hash((self._feed.seed, standing.step, self.team.rank)))
                rate = schedule.learning_rate(standing.step, standing.plateau)
                self._step(next(stream), rate)
                self._unreported_s += time.perf_counter() - began
                if self._paced_from is None:
                    self._report()

    def _step(self, batch: Batch, rate: float) -> None:
        standing, survey, steps = self.standing, self.standing.survey, self.schedule.steps
        steps_per_pass = self._feed.count / self.schedule.batch_size
        stance = survey.stance(standing.step, steps, steps_per_pass=steps_per_pass) if self._doubts else PLAIN
        with self.hardware.tuned():
            loss, confusion, sure = self.stepper.step(batch, rate=rate, stance=stance)
        self._unreported.append((loss, confusion))
        standing.step += 1
        if stance.surveys:
            survey.add(*self.team.total(sure).tolist())
        if standing.step == survey_steps(steps).stop and any(survey.unverified):
            self._on_event(Notice(str(survey)))

    def _report(self) -> None:
        """But for the survey, the only place where a step waits for the device."""
        if not self._unreported:
            return
        standing, began = self.standing, time.perf_counter()
        losses, confusions = (torch.stack(column) for column in zip(*self._unreported, strict=True))
        loss, scores = float(self.team.total(losses.mean())), self._score(self.team.total(confusions.sum(0)))
        if not math.isfinite(loss):
            raise diverged(standing.step)
        now = time.perf_counter()
        step, then = self._paced_from = self._paced_from or (standing.step, now)
        pace = (now - then) / (standing.step - step) if standing.step > step else None
        memory, gpu_memory = self.stepper.memory
        standing.peak_memory_bytes = max(standing.peak_memory_bytes, memory)
        standing.peak_gpu_bytes = max(standing.peak_gpu_bytes, gpu_memory)
        event = Step(
            step=standing.step,
            loss=loss,
            iou=scores.iou,
            patches_per_s=len(losses) * self.schedule.batch_size / (self._unreported_s + now - began),
            seconds_left=None if pace is None else pace * (self.schedule.steps - standing.step),
            learning_rate=self.schedule.learning_rate(standing.step - 1, standing.plateau),
            memory_bytes=memory,
            gpu_memory_bytes=gpu_memory or None,
        )
        self._unreported, self._unreported_s = [], 0
        self._on_event(event)

    def _validate(self, tiles: Sequence[Group], watcher: Watcher) -> None:
        self._report()
        standing = self.standing
        # Each member's batch normalisation has seen only its own patches.
        averages = [buffer for name, buffer in self.model.named_buffers() if ".running_" in name]
        self.team.add_up(averages, scale=1 / self.team.size)
        if result := self.evaluate(tiles, watcher):
            loss, scores = result
            if not math.isfinite(loss):
                raise diverged(standing.step)
            if loss > _WILD_LOSS and not self._has_warned:
                self._has_warned = True
                self._on_event(Notice(f"A validation loss of {loss:,.0f} suggests that the learning rate is too high."))
            validation = Validation(step=standing.step, loss=loss, scores=scores)
            rank = partial(Validation.rank, labels_complete=self._labels_complete)
            if improved := self.best is None or rank(validation) >= rank(self.best):
                self.best = validation
                watcher.improved(validation)
            standing.plateau.note(loss)
            standing.validated = standing.step
            self._on_event(Epoch(standing.step, loss, scores.iou, improved, class_iou=scores.class_iou))
        elif not self.was_stopped():
            standing.validated = standing.step
            watcher.improved(None)
