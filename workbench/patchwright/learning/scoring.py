"""Scoring a run's model on held-out ground: on a part of it while it learns, and on all of it at the end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from patchwright.arrays import IGNORE, Ints, Mask
from patchwright.learning.batches import Group
from patchwright.learning.data import PlanData
from patchwright.learning.loop import Trainer
from patchwright.metrics import Metrics, Scores
from patchwright.prediction.matching import TileObjects, count_objects
from patchwright.sampling.ground import members
from patchwright.sampling.spec import TEST, VAL

_LEAST_WATCHED_PX = 4_000_000


class Examiner:
    def __init__(self, trainer: Trainer, data: PlanData, *, seen: Sequence[Any]) -> None:
        self._trainer, self._data = trainer, data
        data.leave_unscored(seen)
        self._patch_px = data.plan.spec.patch_size_px**2
        tiles, schedule = data.tiles(VAL), trainer.schedule
        # A fixed sample with about an epoch's pixels, so that validating never outweighs training.
        budget = max(schedule.epoch_steps * schedule.batch_size * self._patch_px, _LEAST_WATCHED_PX)
        order = np.random.default_rng(0).permutation(len(tiles))
        count = np.searchsorted(np.cumsum(tiles[order, 3] * tiles[order, 4]), budget) + 1
        self.watched, self._watches_all = self._groups(tiles[np.sort(order[:count])]), bool(count >= len(tiles))

    def _batched(self, tiles: Ints) -> list[Ints]:
        """A GPU takes tiles of one shape together. All members must group alike, whatever memory each has."""
        batches: list[Ints] = []
        for _, rows in members(tiles[:, 3] << 32 | tiles[:, 4]):
            size = max(1, 2**20 // int(tiles[rows[0], 3:5].prod())) if self._trainer.hardware.is_gpu else 1
            batches += [tiles[rows[first : first + size]] for first in range(0, len(rows), size)]
        return batches

    def _groups(self, tiles: Ints) -> list[Group]:
        return [[partial(self._data.tile, row) for row in batch] for batch in self._batched(tiles)]

    def so_far(self) -> Metrics:
        val = self._with_labels(best.scores, VAL) if (best := self._trainer.best) else None
        return Metrics(val, None, self._data.plan.project.has_complete_areas, self._watches_all)

    def final(self) -> Metrics | None:
        """Of the trainer's present weights, which are the best. None if the run is stopped meanwhile."""
        val, test = self._whole(VAL), self._whole(TEST)
        return None if self._trainer.was_stopped() else Metrics(val, test, self._data.plan.project.has_complete_areas)

    def _whole(self, split: int) -> Scores | None:
        trainer, plan, tiles = self._trainer, self._data.plan, self._data.tiles(split)
        values = np.array([0, *trainer.model.card.class_values], np.uint8)
        places = (tile for batch in trainer.team.share(self._batched(tiles)) for tile in batch.tolist())
        found: list[tuple[int, TileObjects]] = []

        def outline(channels: Mask, codes: Mask) -> None:
            ground, col, row, *_ = next(places)
            found.append((ground, TileObjects.of(values[channels], codes != IGNORE, col, row)))

        if (result := trainer.evaluate(self._groups(tiles), each=outline, plain=True)) is None:
            return None
        found, counts = trainer.team.gathered(found), np.zeros((256, 3), np.int64)
        for ground, rows in members(np.array([ground for ground, _ in found])):
            labels = plan.layout.placed[plan.grounds[ground].scene]
            counts += count_objects([found[row][1] for row in rows], labels, plan.spec.min_object_px)
        return self._with_labels(replace(result[1], loss=result[0]).with_objects(counts[values[1:]]), split)

    def _with_labels(self, scores: Scores, split: int) -> Scores:
        """A model that is scored against its own earlier proposals is flattered."""
        plan = self._data.plan
        pieces = plan.layout.pieces
        rows = np.unique(pieces.label[plan.layout.ground_split[pieces.ground] == split])
        return replace(scores, labels=len(rows), labels_from_model=int(plan.project.labels.from_model[rows].sum()))
