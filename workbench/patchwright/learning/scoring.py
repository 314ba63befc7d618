"""Scoring a run's model on held-out ground: on a part of it while it learns, and on all of it at the end."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from patchwright.arrays import Ints
from patchwright.learning.batches import Group
from patchwright.learning.data import PlanData
from patchwright.learning.loop import Trainer
from patchwright.metrics import Metrics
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

    def _groups(self, tiles: Ints) -> list[Group]:
        """A GPU takes tiles of one shape together. All members must group alike, whatever memory each has."""
        groups: list[Group] = []
        for _, rows in members(tiles[:, 3] << 32 | tiles[:, 4]):
            readers = [partial(self._data.tile, row) for row in tiles[rows]]
            size = max(1, 2**20 // int(tiles[rows[0], 3:5].prod())) if self._trainer.hardware.is_gpu else 1
            groups += [readers[first : first + size] for first in range(0, len(readers), size)]
        return groups

    def so_far(self) -> Metrics:
        best = self._trainer.best
        return Metrics(
            best.scores if best else None, None, self._data.plan.project.has_complete_areas, self._watches_all
        )

    def final(self) -> Metrics | None:
        """Of the trainer's present weights, which are the best. None if the run is stopped meanwhile."""
        trainer, so_far = self._trainer, self.so_far()
        val = None if self._watches_all else trainer.evaluate(self._groups(self._data.tiles(VAL)))
        test = trainer.evaluate(self._groups(self._data.tiles(TEST)))
        if trainer.was_stopped():
            return None
        return Metrics(val[1] if val else so_far.val, test[1] if test else None, so_far.labels_complete)
