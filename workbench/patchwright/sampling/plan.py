"""The plan: the one list of patches that the map draws, the trainer reads and exporters write."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patchwright.arrays import Bools, Ints
from patchwright.columns import Columns
from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene
from patchwright.labels.placed import PlacedLabels
from patchwright.project import Project
from patchwright.sampling.anchors import Anchors
from patchwright.sampling.background import Candidates
from patchwright.sampling.coverage import CUT, MISSED, TOO_LARGE, WHOLE, Coverage, measure_coverage
from patchwright.sampling.ground import Ground, window_bounds
from patchwright.sampling.objects import Clusters
from patchwright.sampling.pieces import Pieces
from patchwright.sampling.spec import BACKGROUND_PATCH, OBJECT, SPLITS, TRAIN, SamplingSpec
from patchwright.sampling.split import Regions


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

    @property
    def col(self) -> Ints:
        return self.origin[:, 0]

    @property
    def row(self) -> Ints:
        return self.origin[:, 1]


@dataclass(frozen=True, eq=False)
class Layout:
    """What a plan builds on, and what no slider changes: the labels and the splits on each scene's grid."""

    placed: tuple[PlacedLabels, ...]
    regions: Regions
    #: The regions that are not stored in the project yet.
    provisional: Regions
    grounds: tuple[Ground, ...]
    pieces: Pieces

    @cached_property
    def scenes(self) -> tuple[Scene, ...]:
        return tuple(labels.scene for labels in self.placed)

    @cached_property
    def ground_scene(self) -> Ints:
        return np.array([ground.scene for ground in self.grounds], np.int64)

    @cached_property
    def ground_split(self) -> Ints:
        return np.array([ground.split for ground in self.grounds], np.int64)

    @cached_property
    def extents(self) -> Ints:
        """The width and height of each ground's scene."""
        return np.array([(scene.width, scene.height) for scene in self.scenes])[self.ground_scene]

    @cached_property
    def class_counts(self) -> Ints:
        """(3 splits, 256 values): objects, each counted in the split that holds its largest piece."""
        pieces = self.pieces
        largest = np.zeros(pieces.label.max(initial=-1) + 1, np.int64) - 1
        order = np.argsort(pieces.area_px, kind="stable")
        largest[pieces.label[order]] = order
        rows = largest[largest >= 0]
        cells = self.ground_split[pieces.ground[rows]] * 256 + pieces.value[rows]
        return np.bincount(cells, minlength=3 * 256).reshape(3, 256)


@dataclass(frozen=True, eq=False)
class PatchPlan:
    """Coordinates are pixels of `scenes`, which are the project's scenes at the working pixel size."""

    #: A snapshot: later changes to the project do not reach it.
    project: Project
    spec: SamplingSpec
    layout: Layout
    patches: Patches
    #: Anchors and their clusters are there for every strategy; only `object` places patches on them.
    anchors: Anchors
    clusters: Clusters
    anchor_cluster: Ints
    candidates: Candidates
    vetoed: Bools
    #: How many more background patches the ratio asked for.
    background_shortfall: int

    def __len__(self) -> int:
        return len(self.patches)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return self.layout.scenes

    @property
    def grounds(self) -> tuple[Ground, ...]:
        return self.layout.grounds

    @cached_property
    def bounds(self) -> Ints:
        return window_bounds(self.patches.origin, self.spec.patch_size_px)

    @cached_property
    def coverage(self) -> Coverage:
        """What the patches show of each label."""
        anchors = self.anchors
        held = anchors.piece[anchors.whole] if self.spec.strategy == "object" else np.empty(0, np.int64)
        return measure_coverage(
            self.layout.pieces, held, self.patches.ground, self.bounds, len(self.project.labels), self.spec
        )

    def summary(self) -> dict[str, object]:
        """The counts that `patchwright plan --json` prints."""
        kinds = np.bincount(self.patches.kind, minlength=4).tolist()
        status = np.bincount(self.coverage.status, minlength=4).tolist()
        return {
            "patches": len(self),
            "object_patches": kinds[OBJECT],
            "background_patches": kinds[BACKGROUND_PATCH],
            "background_candidates": int(np.count_nonzero(~self.vetoed)),
            "background_shortfall": self.background_shortfall,
            "merged_clusters": int(np.count_nonzero(self.clusters.members > 1)),
            "objects": len(self.project.labels),
            "objects_whole": status[WHOLE],
            "objects_cut": status[CUT] + status[TOO_LARGE],
            "objects_too_large": status[TOO_LARGE],
            "objects_missed": status[MISSED],
            "by_split": self.by_split,
        }

    @property
    def by_split(self) -> dict[str, int]:
        return dict(zip(SPLITS, np.bincount(self.patches.split, minlength=3).tolist(), strict=True))

    def settle_split(self) -> None:
        """Store the split of all ground that gives patches. Training and export do, since both rely on it."""
        new = self.layout.provisional
        if len(new) and self.spec.split == self.project.settings.sampling.split:
            used = [
                self.scenes[index].footprint(self.project.crs, margin_px=-0.25)
                for index in set(self.patches.scene)
            ]
            rows = np.unique(new.tree.query(used, predicate="intersects")[1])
            self.project.extend_split(new[rows])

    @property
    def training_rows(self) -> Ints:
        return np.flatnonzero(self.patches.split == TRAIN)

    def require_training_patches(self) -> None:
        if not len(self.project.labels):
            raise PatchwrightError(self.project.folder, "has no labels", "Import polygons first.")
        if not len(self.training_rows):
            raise PatchwrightError(
                self.project.folder,
                "these settings give no training patch",
                "Check that labels lie on training ground and are above the smallest object size.",
            )
