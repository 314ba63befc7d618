"""The training loop. It sees only arrays, so it runs where there is no GDAL or Qt."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample
from patchwright.errors import PatchwrightError
from patchwright.learning.device import Hardware
from patchwright.learning.losses import Objective
from patchwright.learning.model import Segmenter
from patchwright.learning.schedule import Schedule
from patchwright.learning.spec import TrainSpec
from patchwright.metrics import Scores, score
from patchwright.progress import Cancel, Epoch, OnEvent, Step

T = TypeVar("T")
Batch = tuple[torch.Tensor, torch.Tensor]
#: Reads one held-out tile.
Tile = Callable[[], Sample]

#: The share of the steps after which the model is good enough to say which unverified ground to doubt.
_TRUST_MODEL_AFTER = 0.3
_REPORT_EVERY_S = 0.5


def _ahead(jobs: Iterable[Callable[[], T]], workers: int) -> Generator[T, None, None]:
    """The results of the jobs in order, computed a little ahead in other threads."""
    pool = ThreadPoolExecutor(workers, thread_name_prefix="feed")
    waiting: deque[Future[T]] = deque()
    try:
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Fitted:
    steps: int
    #: Of the best epoch; None if there was none.
    scores: Scores | None


class Trainer:
    def __init__(self, model: Segmenter, hardware: Hardware, spec: TrainSpec, *, cancel: Cancel) -> None:
        self.model = model.to(hardware.device)
        self._hardware, self._spec, self._cancel = hardware, spec, cancel
        self._objective = Objective(model.card.class_values, hardware.device, doubt=spec.doubt)
        self._workers = min(4, os.cpu_count() or 1) if hardware.is_gpu else 1

    def _batches(self, groups: Iterable[Sequence[Tile]]) -> Generator[Batch, None, None]:
        """Integer imagery crosses to the device as it is, and is converted there."""

        def stack(group: Sequence[Tile]) -> Batch:
            samples = [read() for read in group]
            images = np.stack([sample.image for sample in samples])
            pair = (
                images.astype(np.float32) if images.dtype == np.uint16 else images,
                np.stack([s.mask for s in samples]),
            )
            first, second = map(torch.from_numpy, pair)
            return (first.pin_memory(), second.pin_memory()) if device.type == "cuda" else (first, second)

        device = self._hardware.device
        pinned = device.type == "cuda"
        with closing(_ahead((partial(stack, group) for group in groups), self._workers)) as batches:
            for images, codes in batches:
                yield images.to(device, non_blocking=pinned), codes.to(device, non_blocking=pinned)

    def _score(self, confusion: torch.Tensor) -> Scores:
        return score(confusion.cpu().numpy(), self.model.card.class_names)

    @torch.no_grad()
    def evaluate(self, tiles: Sequence[Tile]) -> tuple[float, Scores] | None:
        """Mean loss and pooled scores; None if the tiles hold no valid pixel or the run is stopped meanwhile."""
        self.model.eval()
        pooled = self._objective.no_pixels()
        total = torch.zeros((), device=pooled.device)
        with closing(self._batches([tile] for tile in tiles)) as batches:
            for images, codes in batches:
                if self._cancel():
                    return None
                with self._hardware.autocast():
                    logits = self.model(images)
                confusion = self._objective.confusion(logits, codes)
                total += self._objective.loss(logits, codes) * confusion.sum()
                pooled += confusion
        return (float(total / pooled.sum()), self._score(pooled)) if pooled.any() else None

    def fit(
        self,
        feed: Feed,
        validation: Sequence[Tile],
        schedule: Schedule,
        *,
        on_event: OnEvent,
        on_best: Callable[[], None],
    ) -> Fitted:
        """Follow the schedule unless stopped. `on_best` is called while the model is the best so far.

        With no validation the latest weights count as the best.
        """
        best: Scores | None = None
        best_rank = (-math.inf, -math.inf)
        done = 0
        with closing(self._steps(feed, schedule, on_event)) as stepping:
            for done in stepping:
                if not schedule.ends_epoch(done):
                    continue
                if not validation:
                    on_best()
                elif result := self.evaluate(validation):
                    loss, scores = result
                    improved = (scores.iou or 0, -loss) > best_rank
                    if improved:
                        best, best_rank = scores, (scores.iou or 0, -loss)
                        on_best()
                    on_event(Epoch(done, loss, scores.iou, improved))
                    schedule.validated(loss)
                    if schedule.exhausted:
                        break
        if done and best is None:
            on_best()
        return Fitted(done, best)

    def _steps(self, feed: Feed, schedule: Schedule, on_event: OnEvent) -> Generator[int, None, None]:
        """Yields the number of steps taken after each. The device is waited for only to report."""
        spec, hardware, size, steps = self._spec, self._hardware, self._spec.batch_size, schedule.steps
        decay = 0 if spec.schedule == "plateau" else 0.01  # With none, AdamW is the paper's Adam.
        optimiser = torch.optim.AdamW(
            self.model.parameters(), spec.learning_rate, weight_decay=decay, fused=hardware.device.type != "mps"
        )
        scaler = torch.amp.GradScaler(enabled=hardware.half == torch.float16)
        groups = ([partial(_sample, feed, step * size + n) for n in range(size)] for step in range(steps))
        losses, confusions = [], []
        reported = first_done = time.perf_counter()
        with closing(self._batches(groups)) as batches:
            for step, (images, codes) in enumerate(batches):
                if self._cancel():
                    return
                if not self.model.training:
                    self.model.train()
                optimiser.param_groups[0]["lr"] = schedule.learning_rate(step)
                with hardware.autocast():
                    logits = self.model(images)
                loss = self._objective.loss(logits, codes, trust_model=step >= _TRUST_MODEL_AFTER * steps)
                scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
                scaler.step(optimiser)
                scaler.update()
                optimiser.zero_grad()
                losses.append(loss.detach())
                confusions.append(self._objective.confusion(logits[..., ::2, ::2], codes[:, ::2, ::2]))

                done = step + 1
                if not step or schedule.ends_epoch(done) or time.perf_counter() - reported > _REPORT_EVERY_S:
                    mean = _finite(float(torch.stack(losses).mean()), done)
                    now = time.perf_counter()
                    first_done = first_done if step else now  # The first step is slow, and no guide to the rest.
                    left = (now - first_done) / step * (steps - done) if step else None
                    iou = self._score(torch.stack(confusions).sum(0)).iou
                    on_event(Step(done, mean, iou, len(losses) * size / (now - reported), left))
                    losses, confusions, reported = [], [], now
                paused = time.perf_counter()
                yield done
                reported += time.perf_counter() - paused


def _sample(feed: Feed, position: int) -> Sample:
    return feed[position].sample


def _finite(loss: float, step: int) -> float:
    if not math.isfinite(loss):
        raise PatchwrightError(
            "Training",
            f"the loss stopped being a number by step {step}",
            "Lower the learning rate, and check the imagery for an undeclared nodata value.",
        )
    return loss
