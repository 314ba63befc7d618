"""Training on a plan, from start to stored run."""

from dataclasses import replace
from typing import Any

from patchwright.augment.spec import AugmentSpec
from patchwright.learning.resuming import resumed_settings
from patchwright.learning.runs import Run
from patchwright.learning.sitting import Job
from patchwright.learning.snapshot import plan_again
from patchwright.learning.spec import TrainSpec
from patchwright.progress import Cancel, Notice, OnEvent, Progress, Trained, ignore, never
from patchwright.sampling.plan import PatchPlan
from patchwright.settings import Settings


def train(
    plan: PatchPlan,
    spec: TrainSpec | None = None,
    augment: AugmentSpec | None = None,
    *,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Trained:
    """Fit a network on the plan's training patches, and score it on all held-out ground.

    Settings that are not given are the project's. Once `cancel` returns True the run ends within a step. Its best
    model is kept, and `resume_training` can take it up again.
    """
    own = plan.project.settings
    plan.require_training_patches()
    return Job(plan, Settings(plan.spec, augment or own.augment, spec or own.training), None).do(on_event, cancel)


def resume_training(run: Run, *, on_event: OnEvent = ignore, cancel: Cancel = never, **changes: Any) -> Trained:
    """Go on from a run's last checkpoint, with the labels that it began with.

    `changes` may give more `steps`, or another `device`, number of `processes` or number of patches `at_once`.
    """
    settings, result = resumed_settings(run, changes), run.finish
    if result and settings.training.steps in (run.settings.training.steps, result.steps):
        on_event(Notice(f"The run {run.title} has finished already."))
        on_event(result := replace(result, resumed_from_step=result.steps))
        return result
    on_event(Progress("Planning"))
    return Job(plan_again(run), settings, run).do(on_event, cancel)
