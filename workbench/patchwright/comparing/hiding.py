"""Making labels incomplete on purpose."""

from dataclasses import replace

import numpy as np
import shapely

from patchwright.arrays import Ints
from patchwright.comparing.spec import CompareSpec
from patchwright.geometry import parts_of
from patchwright.labels.content import IGNORED, Content, Swap
from patchwright.labels.table import LabelTable
from patchwright.sampling.ground import members
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN

_CLUMPS = 2


def hidden_rows(plan: PatchPlan, spec: CompareSpec, rng: np.random.Generator) -> Ints:
    """Rows of the project's labels. One that reaches onto held-out ground is never among them."""
    layout, pieces = plan.layout, plan.layout.pieces
    trains = layout.ground_split[pieces.ground] == TRAIN
    free = np.flatnonzero(trains & ~np.isin(pieces.label, pieces.label[~trains]))
    free = free[np.unique(pieces.label[free], return_index=True)[1]]
    # Shares are rounded over all scenes so far, so that many scenes of a few labels each still add up.
    hidden: list[Ints] = [np.empty(0, np.int64)]
    seen = 0
    for _, rows in members(layout.ground_scene[pieces.ground[free]]):
        own = rng.permutation(free[rows])
        if spec.hiding == "clumps":
            centres = pieces.centre[own]
            own = own[np.argsort(np.linalg.norm(centres[:, None] - centres[:_CLUMPS], axis=2).min(1), kind="stable")]
        count = round(spec.hide * (seen + len(own))) - round(spec.hide * seen)
        hidden.append(pieces.label[own[len(own) - count :]])
        seen += len(own)
    return np.sort(np.concatenate(hidden))


def with_labels_hidden(plan: PatchPlan, spec: CompareSpec, seed: int) -> Content:
    """No area is complete any longer, or hidden objects would be known background. The scored ground stays the same."""
    content, layout = plan.project.content, plan.layout
    if not spec.hide:
        return content
    areas, unscored = content.areas.table, LabelTable()
    if plan.project.has_complete_areas:
        held_out = shapely.union_all(layout.regions.shapes[layout.regions.splits != TRAIN])
        if len(parts := parts_of(held_out.difference(content.complete))):
            unscored = LabelTable.of(parts, IGNORED, areas.ids.max() + 1 + np.arange(len(parts)))
    hidden = plan.project.labels[hidden_rows(plan, spec, np.random.default_rng([seed, 2]))]
    edit = content.edit("hiding labels", removed=hidden)
    return content.applied(replace(edit, areas=Swap(areas[areas.values != IGNORED], unscored)))
