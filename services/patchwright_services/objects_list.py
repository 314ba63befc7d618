"""The coverage of each object, as rows for a list."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Ints
from patchwright.columns import Columns
from patchwright.sampling.plan import PatchPlan


@dataclass(frozen=True, eq=False)
class ObjectRows(Columns):
    #: Row of the label table, and that label's id and class value.
    label: Ints
    id: Ints
    value: Ints
    #: Indices into the coverage's `STATUSES` and `REASONS`.
    status: Ints
    reason: Ints
    #: These three are -1 for a label that is on no ground.
    scene: Ints
    split: Ints
    length_px: Ints


def object_rows(plan: PatchPlan, statuses: tuple[int, ...]) -> ObjectRows:
    coverage, layout, labels = plan.coverage, plan.layout, plan.project.labels
    rows = np.flatnonzero(np.isin(coverage.status, statuses))
    placed = coverage.piece[rows] >= 0
    pieces = coverage.piece[rows[placed]]
    scene, split, length = np.full((3, len(rows)), -1)
    ground, box = layout.pieces.ground[pieces], layout.pieces.label_box[pieces]
    scene[placed], split[placed] = layout.ground_scene[ground], layout.ground_split[ground]
    length[placed] = (box[:, 2:] - box[:, :2]).max(axis=1)
    return ObjectRows(
        rows, labels.ids[rows], labels.values[rows], coverage.status[rows], coverage.reason[rows], scene, split, length
    )
