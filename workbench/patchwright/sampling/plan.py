"""The plan: the one list of patches that the map draws, the trainer reads and exporters write."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from patchwright.arrays import Bools, Ints, Shapes
from patchwright.columns import Columns
from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene
from patchwright.project import Project
from patchwright.sampling.anchors import Anchors
from patchwright.sampling.background import Candidates
from patchwright.sampling.coverage import CUT, MISSED, TOO_LARGE, WHOLE, Coverage, measure_coverage
from patchwright.sampling.ground import Ground, window_bounds
from patchwright.sampling.layout import Layout
from patchwright.sampling.objects import Clusters
from patchwright.sampling.regions import Regions
from patchwright.sampling.spec import BACKGROUND_PATCH, OBJECT, SPLITS, TRAIN, SamplingSpec
from patchwright.sampling.stored import extend_split


@dataclass(frozen=True, eq=False)
class Patches(Columns):
    """One row per patch. No window occurs twice."""

    #: Indices into `PatchPlan.scenes` and `PatchPlan.grounds`.
    scene: Ints
    ground: Ints
    #: (n, 2): the column and row of each window's top-left pixel.
    origin: Ints
    #: (n, 2): the pixel that the patch was cut for, which a crop must keep; (-1, -1) where there is none.
    focus: Ints
    #: Indices into `KINDS` and `SPLITS`.
    kind: Ints
    split: Ints

    @classmethod
    def at(cls, layout: Layout, owners: Ints, origins: Ints, kind: int, focus: Ints | None = None) -> Self:
        """Identical windows count once."""
        rows = layout.distinct(owners, origins)
        ground = owners[rows].astype(np.int64)
        return cls(
            scene=layout.ground_scene[ground],
            ground=ground,
            origin=origins[rows],
            focus=np.full((len(rows), 2), -1) if focus is None else focus[rows].astype(np.int64),
            kind=np.full(len(rows), kind),
            split=layout.ground_split[ground],
        )

    @property
    def is_hard_negative(self) -> Bools:
        """Background patches that were cut for a rejected proposal. They come on top of the background ratio."""
        return np.asarray((self.kind == BACKGROUND_PATCH) & (self.focus[:, 0] >= 0))

    @property
    def col(self) -> Ints:
        return self.origin[:, 0]

    @property
    def row(self) -> Ints:
        return self.origin[:, 1]


@dataclass(frozen=True, eq=False)
class PatchPlan:
    """Coordinates are pixels of `scenes`, which are the project's scenes at the working pixel size."""

    #: A snapshot: later changes to the project do not reach it.
    project: Project
    spec: SamplingSpec
    layout: Layout
    patches: Patches
    #: The object-centric patches and what led to them. They are there for every strategy.
    centred: Patches
    anchors: Anchors
    clusters: Clusters
    anchor_cluster: Ints
    candidates: Candidates
    #: Which candidates overlap one of the `vetoes`, which are in the project's CRS.
    vetoed: Bools
    vetoes: Shapes
    background_wanted: int

    def __len__(self) -> int:
        return len(self.patches)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return self.layout.scenes

    @property
    def grounds(self) -> tuple[Ground, ...]:
        return self.layout.grounds

    @property
    def background_shortfall(self) -> int:
        """How many more background patches the ratio asked for."""
        chosen = int(np.count_nonzero((self.patches.kind == BACKGROUND_PATCH) & ~self.patches.is_hard_negative))
        return self.background_wanted - chosen if self.spec.strategy == "object" else 0

    @cached_property
    def bounds(self) -> Ints:
        return window_bounds(self.patches.origin, self.spec.patch_size_px)

    @cached_property
    def coverage(self) -> Coverage:
        """What the patches show of each label."""
        anchors = self.anchors
        held = anchors.piece[anchors.whole] if self.spec.strategy == "object" else np.empty(0, np.int64)
        return measure_coverage(
            self.layout, held, self.patches.ground, self.bounds, len(self.project.labels), self.spec
        )

    def summary(self) -> dict[str, object]:
        """The counts that `patchwright plan --json` prints."""
        kinds = np.bincount(self.patches.kind, minlength=4).tolist()
        status = np.bincount(self.coverage.status, minlength=4).tolist()
        return {
            "patches": len(self),
            "object_patches": kinds[OBJECT],
            "background_patches": kinds[BACKGROUND_PATCH],
            "hard_negatives": int(np.count_nonzero(self.patches.is_hard_negative)),
            "background_candidates": int(np.count_nonzero(~self.vetoed)),
            "background_shortfall": self.background_shortfall,
            "merged_clusters": int(np.count_nonzero(self.clusters.members > 1)),
            "objects": len(self.project.labels),
            "objects_whole": status[WHOLE],
            "objects_cut": status[CUT] + status[TOO_LARGE],
            "objects_too_large": status[TOO_LARGE],
            "objects_missed": status[MISSED],
            "by_split": self.by_split,
            "shared_pixels": self.layout.shared_pixels,
        }

    @property
    def by_split(self) -> dict[str, int]:
        return dict(zip(SPLITS, np.bincount(self.patches.split, minlength=3).tolist(), strict=True))

    def used(self, regions: Regions) -> Regions:
        """Those that lie on a scene with patches."""
        scenes = [self.scenes[index].footprint(self.project.crs, margin_px=-0.25) for index in set(self.patches.scene)]
        return regions[np.unique(regions.tree.query(scenes, predicate="intersects")[1])]

    def settle_split(self) -> None:
        """Store the split of all ground that gives patches. Training and export do, since both rely on it."""
        new, own = self.layout.provisional, self.project.settings.sampling
        holds_out = (self.layout.regions.splits != TRAIN).any()
        # One call's sizes must not leave the project without held-out ground for good.
        if len(new) and self.spec.split == own.split and (holds_out or self.spec.same_sizes(own)):
            extend_split(self.project, self.used(new))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for plans that give a model the same patches in the same order, wherever their files lie."""
        patches, pieces = self.patches, self.layout.pieces
        sizes = [self.spec.patch_size_px, *(n for scene in self.scenes for n in (scene.width, scene.height))]
        columns = (np.array(sizes), patches.scene, patches.origin, patches.split, pieces.value, pieces.box)
        return hashlib.sha256(b"".join(column.astype("<i8").tobytes() for column in columns)).hexdigest()

    @property
    def training_rows(self) -> Ints:
        return np.flatnonzero(self.patches.split == TRAIN)

    def require_own_split(self) -> None:
        if self.spec.split != self.project.settings.sampling.split:
            raise PatchwrightError(
                "Split", "this plan has other shares than the project", "Plan with the project's own split first."
            )

    def require_training_patches(self) -> None:
        if not len(self.project.labels):
            raise PatchwrightError(self.project.folder, "has no labels", "Draw or import polygons first.")
        if not len(self.training_rows):
            raise PatchwrightError(
                self.project.folder,
                "these settings give no training patch",
                "Check that labels lie on training ground and are above the smallest object size.",
            )
