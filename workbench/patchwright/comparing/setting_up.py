"""Freezing a project for a comparison."""

import shutil
from collections.abc import Iterable
from dataclasses import replace

from patchwright.comparing.comparison import Comparison, Design
from patchwright.comparing.hiding import with_labels_hidden
from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.variants import Variant, distinct
from patchwright.errors import Cancelled, PatchwrightError, writing
from patchwright.files import COMPARISONS, stamped_folder
from patchwright.learning.snapshot import freeze
from patchwright.progress import Cancel, Notice, OnEvent, Progress
from patchwright.project import Project
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import plan_patches
from patchwright.settings import Settings
from patchwright.wording import counted

NOTHING_HELD_OUT = "has no labels on held-out ground, so there is nothing to score variants on"


def can_be_scored(plan: PatchPlan) -> bool:
    return bool(plan.layout.class_counts[1:].any())


def _fixed(plan: PatchPlan, base: Settings, on_event: OnEvent) -> tuple[Settings, int]:
    """With the steps and the batch size that a run of these settings would take on this machine."""
    from patchwright.learning.device import choose_hardware  # Loads torch, which a refusal does without.
    from patchwright.learning.model import with_encoder
    from patchwright.learning.schedule import Schedule, fitted

    training, count = base.training, len(plan.training_rows)
    decided, notices = with_encoder(training)
    for notice in notices:  # A later sitting might find the first choice, and train the other runs on that.
        training = decided
        on_event(Notice(notice))
    gpu = choose_hardware(training.device, count=training.processes).is_gpu
    schedule = Schedule(fitted(training, count, plan.spec.patch_size_px, gpu=gpu, processes=training.processes), count)
    return replace(base, training=training.changed(steps=schedule.steps, start_from=None)), schedule.batch_size


def set_up(
    project: Project, variants: Iterable[Variant], spec: CompareSpec, base: Settings, on_event: OnEvent, cancel: Cancel
) -> Comparison:
    on_event(Progress("Planning"))
    kept = distinct(variants := list(variants), base)
    plan = plan_patches(project, base.sampling)
    plan.require_training_patches()
    if not can_be_scored(plan):
        raise PatchwrightError(project.folder, NOTHING_HELD_OUT, "Label more ground, or use a split such as 70/20/10.")
    if repeated := len(variants) - len(kept):
        on_event(Notice(f"Left out {counted(repeated, 'variant')} with the same settings as another."))
    if base.training.start_from:
        on_event(Notice("Each run begins with a new model, since an earlier one has seen the labels already."))
    on_event(Progress("Loading PyTorch"))
    design = Design(spec, kept, *_fixed(plan, base, on_event), plan.project.has_complete_areas)
    comparison = Comparison(stamped_folder(project.folder / COMPARISONS))
    try:
        for done, seed in enumerate(design.seeds):
            on_event(Progress("Copying the labels", done, spec.seeds))
            if cancel():
                raise Cancelled("Comparison")
            with writing(folder := comparison.copy_for(seed)):
                folder.mkdir()
            content = with_labels_hidden(plan, spec, seed)
            freeze(plan, folder, design.base, content=content, provisional=plan.layout.provisional)
        plan.settle_split()
        comparison.save_design(design)
    except BaseException:
        shutil.rmtree(comparison.folder, ignore_errors=True)
        raise
    return comparison
