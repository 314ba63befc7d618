"""Where a plan falls short of what was asked, or may mislead, in words."""

from collections.abc import Iterator

import numpy as np

from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.resolution import automatic_pixel_size
from patchwright.sampling.spec import BACKGROUND_PATCH, SPLIT_WORDS, TEST, TRAIN, VAL
from patchwright.wording import counted, length, listed


def plan_notices(plan: PatchPlan) -> list[str]:
    """The gravest first."""
    if not len(plan.project.labels):
        return ["There are no labels yet. Draw or import polygons to place patches on.", *_scenes(plan)]
    empty = [] if len(plan) else ["There are no patches: no object reaches the smallest object size."]
    return [*empty, *_split(plan), *(_background(plan) if plan.spec.strategy == "object" else ()), *_scenes(plan)]


def _split(plan: PatchPlan) -> Iterator[str]:
    project, layout = plan.project, plan.layout
    absent = [split for split in (VAL, TEST) if plan.spec.split[split] and split not in layout.ground_split]
    set_aside = np.isin(absent, layout.regions.splits).any()
    if absent:
        effect = ", so training keeps its last weights and reports no score" if len(absent) == 2 else ""
        cause = (
            "none of it lies in a complete area. Mark some of it complete, or remake the split"
            if set_aside and project.has_complete_areas
            else "too little labelled ground is held out. Label more or use smaller patches"
            + ("" if len(layout.provisional) else ", then remake the split")
        )
        yield f"There is no {' or '.join(SPLIT_WORDS[split] for split in absent)} ground{effect}: {cause}."
    if project.has_complete_areas:
        on_imagery = np.zeros(len(project.labels), bool)
        for labels in layout.placed:
            on_imagery[labels.rows[labels.on_scene]] = True
        if count := int(np.count_nonzero(on_imagery & (plan.coverage.piece < 0))):
            remedy = "" if set_aside else " Mark that ground complete, or remake the split."
            yield f"Held-out ground outside the complete areas is not used, and has {counted(count, 'label')}.{remedy}"
    counts = layout.class_counts
    for split in (TRAIN, VAL, TEST):
        lacking = [one.name for one in project.classes if counts[:, one.value].any() and not counts[split, one.value]]
        if lacking and (split == TRAIN or split in layout.ground_split):
            yield f"The {SPLIT_WORDS[split]} split has no object of class {listed(lacking)}."


def _background(plan: PatchPlan) -> Iterator[str]:
    chosen = plan.patches[(plan.patches.kind == BACKGROUND_PATCH) & ~plan.patches.is_hard_negative]
    # Where the classes cover nearly all ground, there is no background to learn.
    is_covered = plan.layout.pieces.area_px.sum() > 0.9 * sum(ground.shape.area for ground in plan.grounds)
    if (short := plan.background_shortfall) and not is_covered:
        where = "inside complete areas" if plan.project.has_complete_areas else "far enough from every label"
        yield (
            f"Background is {counted(short, 'patch', 'patches')} short ({len(chosen):,} of {len(chosen) + short:,}): "
            f"too little ground with visible detail lies {where}."
        )
    if plan.project.has_complete_areas:
        return
    placed = plan.layout.placed
    if partly := [placed[n].scene.name for n in np.unique(chosen.scene).tolist() if placed[n].labelled_share < 0.3]:
        yield (
            f"Labels lie in only a small part of {listed(partly, 3)}, yet background comes from all of it. "
            "If the rest is not labelled, draw a complete area around the part that is."
        )
    if bare := sum(not labels.is_labelled for labels in placed):
        yield f"No background comes from {counted(bare, 'scene')} without labels."


def _scenes(plan: PatchPlan) -> Iterator[str]:
    if plan.spec.pixel_size_m is None and (size := automatic_pixel_size(plan.project.scenes)):
        yield f"The scenes differ in resolution, so patches are cut at the coarsest, {length(size)}."
    if repeated := plan.layout.repeated_objects:
        yield f"Scenes overlap, so {counted(repeated, 'object')} can be sampled on more than one."
