"""What the overlays show of one scene of a plan, as arrays that are quick to scan for every view."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patchwright.arrays import Bools, Floats, Ints
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.ground import Ground, members
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import BACKGROUND_PATCH


def _by_column(table: NDArray[Any], rows: Bools | Ints) -> Floats:
    """Single precision is exact for whole pixels, and within 1/100 of one on a scene of 100,000."""
    return np.array([column[rows] for column in table.T], np.float32).T


@dataclass(frozen=True, eq=False)
class Subject:
    plan: PatchPlan
    scene: int

    @property
    def labels(self) -> PlacedLabels:
        return self.plan.layout.placed[self.scene]

    @cached_property
    def grounds(self) -> list[Ground]:
        return [self.plan.grounds[index] for index in np.flatnonzero(self.plan.layout.ground_scene == self.scene)]

    def _here(self, grounds: Ints) -> Bools:
        return np.asarray((self.plan.layout.ground_scene == self.scene)[grounds])

    @cached_property
    def by_status(self) -> list[tuple[int, Ints, Floats]]:
        """Each status of coverage, with the indices and bounds of the labels that have it."""
        labels, near = self.labels, self.labels.on_scene
        groups = members(self.plan.coverage.status[labels.rows[near]].astype(np.uint8))
        return [(status, near[rows], _by_column(labels.bounds, near[rows])) for status, rows in groups]

    @cached_property
    def anchors(self) -> tuple[Floats, Floats]:
        """The centroids, and the points along outlines."""
        anchors = self.plan.anchors
        here = self._here(self.plan.layout.pieces.ground[anchors.piece])
        return _by_column(anchors.xy, here & (anchors.number == 0)), _by_column(anchors.xy, here & (anchors.number > 0))

    @cached_property
    def merged(self) -> tuple[Floats, Floats]:
        """The centres of clusters with several members, and the lines from there to each member."""
        plan = self.plan
        merged = (plan.clusters.members > 1) & self._here(plan.clusters.ground)
        linked = np.flatnonzero(merged[plan.anchor_cluster])
        ends = _by_column(plan.clusters.xy, plan.anchor_cluster[linked]), _by_column(plan.anchors.xy, linked)
        return _by_column(plan.clusters.xy, merged), np.hstack(ends)

    @cached_property
    def candidates(self) -> Floats:
        """Their centres."""
        plan = self.plan
        origins = _by_column(plan.candidates.origin, self._here(plan.candidates.ground) & ~plan.vetoed)
        return origins + plan.spec.patch_size_px / 2

    @cached_property
    def windows(self) -> tuple[Floats, Floats]:
        """The bounds of all patches but chosen background, and of those."""
        patches, size = self.plan.patches, self.plan.spec.patch_size_px
        here, background = patches.scene == self.scene, patches.kind == BACKGROUND_PATCH
        first, second = (_by_column(patches.origin, here & some) for some in (~background, background))
        return np.hstack([first, first + size]), np.hstack([second, second + size])
