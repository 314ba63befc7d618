"""Training on a plan, from start to stored run."""

import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from patchwright.augment.spec import AugmentSpec
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.learning.data import PlanData
from patchwright.learning.device import choose_hardware, unused_card
from patchwright.learning.launch import in_team
from patchwright.learning.loop import Trainer
from patchwright.learning.memory import is_out_of_memory, patches_that_fit
from patchwright.learning.model import load_model
from patchwright.learning.outset import Outset, find_outset
from patchwright.learning.recorder import Bystander, Recorder
from patchwright.learning.resuming import resumed_settings
from patchwright.learning.runs import Run
from patchwright.learning.schedule import fitted
from patchwright.learning.scoring import Examiner
from patchwright.learning.snapshot import begin_run, plan_again
from patchwright.learning.spec import TrainSpec
from patchwright.learning.stepper import too_little_memory
from patchwright.learning.team import Team
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, Event, Failed, Notice, OnEvent, Progress, Started, Trained, ignore, never
from patchwright.sampling.notices import plan_notices
from patchwright.sampling.plan import PatchPlan
from patchwright.settings import Settings

#: Of decoded patches. A CPU learns so slowly that it needs only the recent ones.
_GPU_CACHE_BYTES = 2 << 30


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
    return _Job(plan, Settings(plan.spec, augment or own.augment, spec or own.training), None).do(on_event, cancel)


def resume_training(run: Run, *, on_event: OnEvent = ignore, cancel: Cancel = never, **changes: Any) -> Trained:
    """Go on from a run's last checkpoint, with the labels that it began with.

    `changes` may give more `steps`, or another `device`, number of `processes` or number of patches `at_once`.
    """
    settings, result = resumed_settings(run, changes), run.result
    if result and not result.stopped and settings.training.steps in (run.settings.training.steps, result.steps):
        on_event(Notice(f"The run {run.title} has finished already."))
        on_event(result := replace(result, resumed_from_step=result.steps))
        return result
    on_event(Progress("Planning"))
    return _Job(plan_again(run), settings, run).do(on_event, cancel)


@dataclass(frozen=True)
class _Job:
    plan: PatchPlan
    settings: Settings
    #: The one to go on with, if any.
    run: Run | None

    def do(self, on_event: OnEvent, cancel: Cancel) -> Trained:
        own = partial(self.take_part, on_event=on_event, cancel=cancel, began=time.monotonic())
        return in_team(own, self.take_part, processes=self.settings.training.processes)

    def take_part(self, team: Team, on_event: OnEvent = ignore, cancel: Cancel = never, began: float = 0) -> Trained:
        with ExitStack() as stack:
            if self.run and team.leads:
                stack.enter_context(self.run.claimed())
            sitting = _Sitting(self, team, stack, on_event if team.leads else ignore, cancel)
            try:
                return sitting.train(began)
            except (PatchwrightError, RuntimeError, MemoryError) as error:
                if is_out_of_memory(error):
                    raise sitting.failed(too_little_memory(sitting.hardware, self.plan.spec.patch_size_px)) from error
                if isinstance(error, PatchwrightError):
                    sitting.failed(error)
                raise


class _Sitting:
    """One member's work, from a start or a resumption until the run finishes or stops."""

    def __init__(self, job: _Job, team: Team, stack: ExitStack, on_event: OnEvent, cancel: Cancel) -> None:
        self._job, self._plan, self._team, self._stack = job, job.plan, team, stack
        self._on_event, self._cancel = on_event, cancel
        self.hardware = choose_hardware(job.settings.training.device, index=team.local_rank, count=team.local_size)
        self._reader = stack.enter_context(PatchReader(job.plan))
        #: Once the leader has begun to write to it.
        self._run: Run | None = None

    def _report(self, event: Event) -> None:
        if self._run and not isinstance(event, Progress):
            self._run.record(event)
        self._on_event(event)

    def failed(self, error: PatchwrightError) -> PatchwrightError:
        if self._run:
            with suppress(PatchwrightError):  # The disk may be the trouble.
                self._run.record(Failed(str(error)))
        return error

    def _set_out(self, data: PlanData) -> Outset:
        team, size, outset = self._team, self._plan.spec.patch_size_px, None
        if team.leads:
            self._report(Progress("Loading the model"))
            outset = find_outset(data, self._job.settings.training, self._job.run)
            spec = fitted(
                outset.spec, len(self._plan.training_rows), size, gpu=self.hardware.is_gpu, processes=team.size
            )
            if (spec.batch_size or 0) < (least := spec.least_at_once(size) * team.size):
                each = " in each process" * (team.size > 1)
                raise PatchwrightError(
                    "Batch size",
                    f"{spec.batch_size} is too little for this network to normalise{each}",
                    f"Use {least} or more.",
                )
            if spec.steps and spec.steps < (taken := outset.start.standing.step):
                raise PatchwrightError("Steps", f"the run has taken {taken:,} already", "Give more, or leave it out.")
            outset = replace(outset, spec=spec)
        found: Outset = team.from_leader(outset)
        if team.any(found.start.standing.plan != self._plan.fingerprint)[0]:
            raise PatchwrightError(
                "Training", "its processes have planned different patches", "Give each the same project and options."
            )
        return found

    def train(self, began: float) -> Trained:
        plan, team, hardware, job = self._plan, self._team, self.hardware, self._job
        self._report(Progress("Measuring the bands"))
        data = PlanData(self._reader, **({"cache_bytes": _GPU_CACHE_BYTES} if hardware.is_gpu else {}))
        feed, outset = data.feed(job.settings.augment), self._set_out(data)
        spec, start = outset.spec, outset.start
        weights = data.class_weights() if spec.class_weights else None
        trainer = Trainer(
            start.model,
            hardware,
            spec,
            feed,
            class_weights=weights,
            team=team,
            on_event=self._report,
            cancel=self._cancel,
        )
        trainer.stepper.restore(start.optimiser)
        trainer.standing, trainer.best = start.standing, outset.best
        start.optimiser.clear()
        if team.any(self._cancel())[0]:
            raise Cancelled("Training")

        began, first_step, recorder = began - start.standing.seconds, start.standing.step, None
        if team.leads:
            run = self._open_run(Settings(plan.spec, feed.spec.changed(paste_classes=feed.paste_classes), spec))
            card = trainer.model.card
            classes = tuple(zip(card.class_names, card.class_colours, strict=True))
            device = f"{team.size} × {hardware}" if team.size > 1 else str(hardware)
            started = Started(device, trainer.schedule.steps, feed.count)
            self._report(replace(started, run=run.folder, resumed_from_step=first_step, classes=classes))
            self._tell(outset, pastes=bool(feed.paste_classes))
            recorder = Recorder(trainer, self._reader, run, self._on_event, began=began)
            self._stack.enter_context(closing(recorder.keeper))
        sharers = 1 if hardware.is_gpu else team.local_size
        trainer.stepper.limit(
            spec.at_once or patches_that_fit(trainer.model, hardware, sharers=sharers),
            "The patches at once are limited" if spec.at_once else f"The {hardware.memory_name} is short",
        )
        examiner = Examiner(trainer, data, seen=outset.seen)
        finished = trainer.fit(examiner.watched, recorder or Bystander())

        steps, metrics = trainer.standing.step, examiner.so_far()
        if recorder:
            recorder.wind_up()
        if finished:
            self._report(Progress("Scoring the best model"))
            trainer.model.load_state_dict(
                team.from_leader(load_model(run.best_model).state_dict() if recorder else None)
            )
            final = examiner.final()
            finished, metrics = final is not None, final or metrics
        result = None
        if recorder:
            if finished:
                recorder.glimpse(trainer.best.step if trainer.best else steps)
            result = Trained(
                run=run.folder,
                model=run.best_model if steps else None,
                device=device,
                steps=steps,
                seconds=time.monotonic() - began,
                stopped=not finished,
                metrics=metrics if metrics.val or metrics.test else None,
                resumed_from_step=first_step,
                peak_memory_bytes=trainer.standing.peak_memory_bytes or None,
                peak_gpu_bytes=trainer.standing.peak_gpu_bytes or None,
            )
            run.record(result)
            if finished:  # It is three times the size of a model.
                run.checkpoint.unlink(missing_ok=True)
            self._on_event(result)
        return team.from_leader(result)

    def _open_run(self, settings: Settings) -> Run:
        if run := self._job.run:
            run.save_settings(settings)
        else:
            self._plan.settle_split()
            run = begin_run(self._plan, settings)
            self._stack.enter_context(run.claimed())
        self._run = run
        return run

    def _tell(self, outset: Outset, *, pastes: bool) -> None:
        augment, texts = self._job.settings.augment, [*plan_notices(self._plan), *outset.notices]
        if outset.spec.device == "auto" and not self.hardware.is_gpu and (card := unused_card()):
            texts.insert(0, card)
        if augment.p_paste and not pastes and augment.paste_classes is None:
            texts.append("Nothing is pasted: no class has objects that typically fit in half a patch.")
        if outset.seen:
            texts.append("The earlier model has learnt from ground that is held out now. The scores leave that out.")
        for text in texts:
            self._report(Notice(text))
