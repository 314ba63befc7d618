"""Where a plan falls short of what was asked, in words."""

import numpy as np

from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.resolution import automatic_pixel_size
from patchwright.sampling.spec import BACKGROUND_PATCH, TEST, TRAIN, VAL
from patchwright.wording import counted, length, listed

SPLIT_TITLES = ("training", "validation", "test")


def plan_notices(plan: PatchPlan) -> list[str]:
    project, spec = plan.project, plan.spec
    notices = []
    if spec.pixel_size_m is None and (size := automatic_pixel_size(project.scenes)):
        notices.append(f"The scenes differ in resolution, so patches are cut at the coarsest, {length(size)}.")
    if not len(project.labels):
        return [*notices, "There are no labels yet. Import polygons to place patches on."]

    if plan.background_shortfall:
        got = int(np.count_nonzero(plan.patches.kind == BACKGROUND_PATCH))
        where = "inside complete areas" if project.has_complete_areas else "far enough from every label"
        notices.append(
            f"Background is {counted(plan.background_shortfall, 'patch', 'patches')} short ({got:,} of "
            f"{got + plan.background_shortfall:,}): too little ground with visible detail lies {where}."
        )
    counts = plan.layout.class_counts
    absent = [split for split in (VAL, TEST) if spec.split[split] and split not in plan.layout.ground_split]
    if absent:
        effect = ", so training keeps its last weights and reports no score" if len(absent) == 2 else ""
        cause = (
            "none of it lies in a complete area. Mark some of it complete, or remake the split"
            if np.isin(absent, plan.layout.regions.splits).any()
            else "too little labelled ground could be held out. Label more or use smaller patches"
            + ("" if len(plan.layout.provisional) else ", then remake the split")
        )
        notices.append(f"There is no {' or '.join(SPLIT_TITLES[s] for s in absent)} ground{effect}: {cause}.")
    for split in (TRAIN, VAL, TEST):
        lacking = [c.name for c in project.classes if counts[:, c.value].any() and not counts[split, c.value]]
        if lacking and (split == TRAIN or split in plan.layout.ground_split):
            notices.append(f"The {SPLIT_TITLES[split]} split has no object of class {listed(lacking)}.")
    if project.has_complete_areas:
        unused = np.zeros(len(project.labels), bool)
        for labels in plan.layout.placed:
            unused[labels.rows[labels.on_scene]] = True
        if count := int(np.count_nonzero(unused & (plan.coverage.piece < 0))):
            notices.append(
                f"Held-out ground outside the complete areas is not used, and has {counted(count, 'label')}. "
                "Mark that ground complete, or remake the split."
            )
    if not len(plan):
        notices.append("There are no patches: no object reaches the smallest object size at this pixel size.")
    bare = sum(not labels.is_labelled and labels.complete.is_empty for labels in plan.layout.placed)
    if bare and spec.strategy == "object":
        notices.append(f"No background comes from {counted(bare, 'scene')} without labels.")
    return notices
