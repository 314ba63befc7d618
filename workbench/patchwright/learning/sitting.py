"""One sitting of a run, from a start or a resumption until it finishes or stops."""

import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from patchwright.augment.feed import Feed
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.files import claimed
from patchwright.learning.data import PlanData
from patchwright.learning.device import choose_hardware, unused_card
from patchwright.learning.finetuning import held_out_now, store_ground
from patchwright.learning.launch import in_team
from patchwright.learning.loop import Trainer
from patchwright.learning.memory import is_out_of_memory, patches_that_fit
from patchwright.learning.outset import Outset, find_outset
from patchwright.learning.recorder import Bystander, Recorder
from patchwright.learning.runs import Run
from patchwright.learning.schedule import fitted
from patchwright.learning.scoring import Examiner
from patchwright.learning.snapshot import begin_run
from patchwright.learning.stepper import too_little_memory
from patchwright.learning.team import Team
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, Event, Failed, Notice, OnEvent, Progress, Started, Trained, ignore, never
from patchwright.sampling.notices import plan_notices
from patchwright.sampling.plan import PatchPlan
from patchwright.settings import Settings
from patchwright.wording import gist

#: Of decoded patches. A CPU learns so slowly that it needs only the recent ones.
_GPU_CACHE_BYTES = 2 << 30


@dataclass(frozen=True)
class Job:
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
                stack.enter_context(claimed(self.run.folder))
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
    """One member's part in it."""

    def __init__(self, job: Job, team: Team, stack: ExitStack, on_event: OnEvent, cancel: Cancel) -> None:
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
        hardware, team = self.hardware, self._team
        self._report(Progress("Measuring the bands"))
        data = PlanData(self._reader, **({"cache_bytes": _GPU_CACHE_BYTES} if hardware.is_gpu else {}))
        feed, outset = data.feed(self._job.settings.augment), self._set_out(data)
        trainer = self._trainer(data, feed, outset)
        fitting = self._try_out(trainer)
        if team.any(self._cancel())[0]:
            raise Cancelled("Training")
        recorder = self._announce(trainer, feed, outset, began) if team.leads else None
        at_once = outset.spec.at_once
        why = "The patches at once are limited" if at_once else f"The {hardware.memory_name} is short"
        trainer.stepper.limit(at_once or fitting, why)
        if seen := held_out_now(self._plan, outset.inherited):
            self._report(
                Notice("The earlier model has learnt from ground that is held out now. The scores leave that out.")
            )
        examiner = Examiner(trainer, data, seen=seen)
        finished = trainer.fit(examiner.watched, recorder or Bystander())
        if recorder:
            recorder.wind_up()
        final = None
        if finished:
            self._report(Progress("Scoring the best model"))
            trainer.model.load_state_dict(team.from_leader(recorder.best_weights() if recorder else None))
            final = examiner.final()
        result = recorder.conclude(final or examiner.so_far(), finished=final is not None) if recorder else None
        return team.from_leader(result)

    def _trainer(self, data: PlanData, feed: Feed, outset: Outset) -> Trainer:
        spec, start = outset.spec, outset.start
        trainer = Trainer(
            start.model,
            self.hardware,
            spec,
            feed,
            class_weights=data.class_weights() if spec.class_weights else None,
            labels_complete=self._plan.project.has_complete_areas,
            team=self._team,
            on_event=self._report,
            cancel=self._cancel,
        )
        trainer.stepper.restore(start.optimiser)
        trainer.standing, trainer.best = start.standing, outset.best
        start.optimiser.clear()
        return trainer

    def _try_out(self, trainer: Trainer) -> int:
        """How many patches fit. A network that cannot run at all fails here, before there is a run."""
        try:
            return patches_that_fit(
                trainer.model, self.hardware, sharers=1 if self.hardware.is_gpu else self._team.local_size
            )
        except (AssertionError, RuntimeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            raise PatchwrightError(
                f"Encoder '{trainer.model.card.encoder}'",
                f"does not run on {self.hardware.name} ({gist(error)})",
                "Choose a convolutional one that takes any size, or see what 'patchwright doctor' says.",
            ) from error

    def _announce(self, trainer: Trainer, feed: Feed, outset: Outset, began: float) -> Recorder:
        run = self._open_run(
            Settings(self._plan.spec, feed.spec.changed(paste_classes=feed.paste_classes), outset.spec)
        )
        if outset.inherited:
            store_ground(run, outset.inherited)
        card, size = trainer.model.card, self._team.size
        started = Started(
            device=f"{size} × {self.hardware}" if size > 1 else str(self.hardware),
            steps=trainer.schedule.steps,
            patches=feed.count,
            run=run.folder,
            resumed_from_step=trainer.standing.step,
            classes=tuple(zip(card.class_names, card.class_colours, strict=True)),
        )
        self._report(started)
        self._tell(outset, pastes=bool(feed.paste_classes))
        recorder = Recorder(trainer, self._reader, run, started, self._on_event, began=began)
        return self._stack.enter_context(closing(recorder))

    def _open_run(self, settings: Settings) -> Run:
        if run := self._job.run:
            run.save_settings(settings)
        else:
            self._plan.settle_split()
            run = begin_run(self._plan, settings)
            self._stack.enter_context(claimed(run.folder))
        self._run = run
        return run

    def _tell(self, outset: Outset, *, pastes: bool) -> None:
        augment, texts = self._job.settings.augment, [*plan_notices(self._plan), *outset.notices]
        if outset.spec.device == "auto" and not self.hardware.is_gpu and (card := unused_card()):
            texts.insert(0, card)
        if augment.p_paste and not pastes and augment.paste_classes is None:
            texts.append("Nothing is pasted: no class has objects that typically fit in half a patch.")
        for text in texts:
            self._report(Notice(text))
