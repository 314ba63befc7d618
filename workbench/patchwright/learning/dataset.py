"""Patches for a training loop of your own."""

import csv
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from patchwright.arrays import IGNORE, UNVERIFIED
from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.export.spec import AUGMENTED
from patchwright.files import DATASET_FILE, MANIFEST_FILE, PathName, absolute
from patchwright.imagery.scene import open_raster, reading
from patchwright.learning.data import PlanData, patch_input
from patchwright.patches import PatchReader
from patchwright.project import Project
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import plan_patches
from patchwright.sampling.spec import SPLITS


class _Exported:
    def __init__(self, folder: Path, split: str) -> None:
        table = folder / (f"{AUGMENTED}.csv" if split == AUGMENTED else MANIFEST_FILE)
        try:
            with table.open(encoding="utf-8-sig", newline="") as file:
                rows = [row for row in csv.DictReader(file) if row.get("split", AUGMENTED) == split]
            self._pairs = [(folder / row["image"], folder / row["mask"]) for row in rows]
            about = json.loads((folder / DATASET_FILE).read_bytes())
            self.classes = {
                about.get("mask_values", {}).get(one["name"], one["value"]): one["name"] for one in about["classes"]
            }
        except (OSError, ValueError, KeyError) as error:
            raise PatchwrightError(table, f"cannot be read ({error!r})", "Export the data set again.") from error

    def __len__(self) -> int:
        return len(self._pairs)

    def read(self, index: int, epoch: int) -> Sample:
        image, mask = self._pairs[index]
        with open_raster(image) as pixels, open_raster(mask) as values, reading(image):
            return Sample(np.nan_to_num(pixels.read()).transpose(1, 2, 0), values.read(1))


class _Planned:
    """Each process opens the imagery for itself."""

    def __init__(self, plan: PatchPlan, split: str, augment: AugmentSpec | None) -> None:
        plan.settle_split()
        self._plan, self._augment, self._rows = plan, augment, np.flatnonzero(plan.patches.split == SPLITS.index(split))
        self.classes = {one.value: one.name for one in plan.project.classes}
        self._opened: dict[int, tuple[PatchReader, Feed | None]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": {}}

    def __len__(self) -> int:
        return len(self._rows)

    def read(self, index: int, epoch: int) -> Sample:
        if os.getpid() not in self._opened:
            reader = PatchReader(self._plan)
            self._opened[os.getpid()] = reader, PlanData(reader).feed(self._augment) if self._augment else None
        reader, feed = self._opened[os.getpid()]
        return feed.sample(epoch * len(self) + index) if feed else patch_input(reader, int(self._rows[index]))


class PatchDataset(Dataset[dict[str, torch.Tensor]]):
    """Items have `image`, (bands, size, size) of the imagery's values as float32, and `mask`, (size, size) of int64.

    Masks hold 0 for background, 255 to ignore, and otherwise the class's place in `classes`, counted from 1.
    """

    def __init__(
        self, source: PatchPlan | Project | PathName, split: str = "train", augment: AugmentSpec | None = None
    ) -> None:
        """`source` is a plan, a project, or the folder of a project or an export. `augment` needs one of the first."""
        folder = None if isinstance(source, PatchPlan | Project) else absolute(source)
        is_export = folder is not None and (folder / MANIFEST_FILE).exists()
        if split not in (known := [*SPLITS, *[AUGMENTED] * is_export]):
            raise PatchwrightError("Split", f"'{split}' is not known", f"Choose one of {', '.join(known)}.")
        if augment and (is_export or split != "train"):
            raise PatchwrightError("Augmentation", "is for a project's training split", "Leave it out.")
        self._source: _Exported | _Planned
        if folder and is_export:
            self._source = _Exported(folder, split)
        else:
            project = source if isinstance(source, PatchPlan | Project) else Project(source)
            self._source = _Planned(
                project if isinstance(project, PatchPlan) else plan_patches(project), split, augment
            )
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    @property
    def epoch(self) -> int:
        """Set it before each pass, for other augmented samples. It reaches persistent workers too."""
        return int(self._epoch)

    @epoch.setter
    def epoch(self, number: int) -> None:
        self._epoch.fill_(number)

    @property
    def classes(self) -> list[str]:
        return list(self._source.classes.values())

    @cached_property
    def _channels(self) -> Any:
        channels = np.zeros(256, np.int64)
        channels[[*self._source.classes, UNVERIFIED, IGNORE]] = *range(1, len(self.classes) + 1), 0, IGNORE
        return channels

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        sample = self._source.read(range(len(self))[index], self.epoch)
        image = np.ascontiguousarray(sample.image.transpose(2, 0, 1)).astype(np.float32)
        return {"image": torch.from_numpy(image), "mask": torch.from_numpy(self._channels[sample.mask])}
