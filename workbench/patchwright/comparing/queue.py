"""Working through a comparison's runs, from wherever it was left."""

import time
from collections.abc import Iterable
from functools import partial
from typing import Any

import patchwright as pw
from patchwright.comparing.comparison import Comparison
from patchwright.comparing.report import save_report
from patchwright.comparing.setting_up import set_up
from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.summary import summarise
from patchwright.comparing.variants import Variant, experiment
from patchwright.errors import Cancelled, PatchwrightError, Undecodable, writing
from patchwright.files import claimed
from patchwright.learning.glimpses import load_glimpses
from patchwright.learning.runs import Run
from patchwright.learning.snapshot import reopened
from patchwright.learning.spec import MACHINE_FIELDS, TrainSpec
from patchwright.processes import torchrun_place
from patchwright.progress import Cancel, Compared, Event, Notice, OnEvent, Started, Trained, Trial, ignore, never
from patchwright.project import Project
from patchwright.sampling.planner import plan_patches
from patchwright.settings import Settings


def compare(
    project: Project,
    variants: Iterable[Variant] | str = "strategies",
    spec: CompareSpec | None = None,
    settings: Settings | None = None,
    *,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Compared:
    """Train each variant of the settings, or of the project's own, with each seed and for the same number of steps.

    `variants` may name a ready experiment. Once `cancel` returns True it ends within a step, and `resume_comparison`
    can take it up again.
    """
    if torchrun_place():
        raise PatchwrightError("Comparison", "cannot run under torchrun", "Start it once, with --processes.")
    chosen = experiment(variants) if isinstance(variants, str) else variants
    comparison = set_up(project, chosen, spec or CompareSpec(), settings or project.settings, on_event, cancel)
    return resume_comparison(comparison, on_event=on_event, cancel=cancel)


def resume_comparison(
    comparison: Comparison, *, on_event: OnEvent = ignore, cancel: Cancel = never, **machine: Any
) -> Compared:
    """Do the runs that are left, seed by seed. `machine` may give another `device`, `processes` or `at_once`."""
    if other := next((n for n, value in machine.items() if value is not None and n not in MACHINE_FIELDS), None):
        raise PatchwrightError(other, "cannot change in the middle of a comparison", "Leave it out, or begin anew.")
    TrainSpec().overridden(machine)
    design, began = comparison.design, time.monotonic()
    queue = [(one, seed) for seed in design.seeds for one in design.variants]
    failures: dict[str, str] = {}
    with claimed(comparison.folder):
        comparison.save_failures(failures)
        for number, (one, seed) in enumerate(queue, 1):
            if cancel():
                break
            run = comparison.runs(seed).get(one.name)
            try:
                if one.name not in failures and not (run and run.is_finished):
                    on_event(Trial(comparison.folder, one.name, seed, number, len(queue)))
                    run = Run(_train(comparison, one, seed, run, machine, on_event, cancel).run)
                if run and run.is_finished:
                    _finish(comparison, one, seed, run, machine)
            except Cancelled:
                break
            except PatchwrightError as error:  # One variant that cannot be trained must not cost the others a night.
                failures[one.name] = str(error)
                comparison.save_failures(failures)
                if len(failures) == len(design.variants):
                    raise
                on_event(Notice(f"'{one.name}' is left out. {error}"))
        summary = summarise(comparison)
        save_report(comparison, comparison.report, summary)
    result = Compared(comparison.folder, comparison.report, summary, time.monotonic() - began)
    on_event(result)
    return result


def _copy(comparison: Comparison, seed: int) -> Project:
    return reopened(comparison.copy_for(seed), comparison.folder.parents[1])


def _train(
    comparison: Comparison,
    one: Variant,
    seed: int,
    run: Run | None,
    machine: dict[str, Any],
    on_event: OnEvent,
    cancel: Cancel,
) -> Trained:
    def relay(event: Event) -> None:
        if isinstance(event, Started) and event.run and run is None:
            Run(event.run).rename(one.name)
        # Notices stay in the run's own events. Its result would pass for the comparison's.
        if not isinstance(event, Trained | Notice):
            on_event(event)

    if run:
        resume = partial(pw.resume_training, run, on_event=relay, cancel=cancel, **machine)
        try:
            return resume()
        except Undecodable as error:  # With no checkpoint it begins again, and its seed leads to the same end.
            on_event(Notice(f"'{one.name}' begins again with seed {seed}. {error.subject}: {error.cause}."))
            with writing(run.checkpoint):
                run.checkpoint.unlink(missing_ok=True)
        return resume()
    settings = comparison.design.settings(one, seed).overridden(machine)
    plan = plan_patches(_copy(comparison, seed), settings.sampling)
    return pw.train(plan, settings.training, settings.augment, on_event=relay, cancel=cancel)


def _finish(comparison: Comparison, one: Variant, seed: int, run: Run, machine: dict[str, Any]) -> None:
    """Keep one model of each run, and of the first seed's its predictions of the patches that all variants show."""
    design, folder = comparison.design, comparison.pictures_of(one)
    with writing(run.folder):
        run.last_model.unlink(missing_ok=True)
    if seed == design.seeds[0] and load_glimpses(folder) is None:
        from patchwright.learning.glimpser import glimpse_model  # Loads torch, which a finished one does without.

        sampling = design.base.sampling.changed(strategy="object")
        device = design.base.overridden(machine).training.device
        glimpses = glimpse_model(run.best_model, plan_patches(_copy(comparison, seed), sampling), device)
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        glimpses.save(folder)
