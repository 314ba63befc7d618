"""Commands that train, look back at runs, and check the GPU."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import patchwright as pw
from patchwright.errors import NoPretrainedWeights
from patchwright.files import project_folder
from patchwright.presets import PRESETS
from patchwright.processes import is_follower, torchrun_place
from patchwright.progress import Trained
from patchwright.settings import Settings
from patchwright_services.reports import describe_diagnosis, describe_run, describe_training, object_table, score_table
from patchwright_ui.console import aligned, interruptible, print_json, print_result, reporting, result_json, tell
from patchwright_ui.options import (
    AUGMENT_OPTIONS,
    PLAN_OPTIONS,
    TRAIN_OPTIONS,
    Defaults,
    Json,
    Preset,
    ProjectFolder,
    chosen_settings,
    train_command,
    with_options,
)


def _watched(training: Callable[..., Trained]) -> Trained:
    with reporting() as on_event, interruptible() as cancel:
        return training(on_event=on_event, cancel=cancel)


def _begin(project: pw.Project, settings: Settings) -> Trained:
    plan = pw.plan_patches(project, settings.sampling)
    plan.require_training_patches()  # Before the seconds that loading torch takes.
    try:
        return _watched(partial(pw.train, plan, settings.training, settings.augment))
    except NoPretrainedWeights as error:
        question = f"{error.subject}: {error.cause}.\nTrain from random weights, which gives a worse model?"
        if not (sys.stdin.isatty() and not torchrun_place() and typer.confirm(question, err=True)):
            remedy = "Connect to huggingface.co once, after which they are cached, or add --no-pretrained."
            raise NoPretrainedWeights(error.subject, error.cause, remedy) from error
    return _watched(partial(pw.train, plan, settings.training.changed(pretrained=False), settings.augment))


def _report(result: Trained) -> list[str]:
    lines = describe_training(result)
    if (metrics := result.metrics) and (scores := metrics.test or metrics.val):
        ground = "test" if metrics.test else "validation"
        lines += ["", f"On the {ground} ground, with its pixels by prediction:", *aligned(score_table(scores)), ""]
        lines += [*aligned(object_table(scores)), ""] if scores.objects else []
    lines += [f"Model: {result.model}"] if result.model else []
    return lines + [f"To go on: --resume {result.run.name}"] * result.stopped


@with_options(PLAN_OPTIONS, AUGMENT_OPTIONS, TRAIN_OPTIONS)
def train(
    project: ProjectFolder,
    preset: Preset = None,
    defaults: Defaults = False,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Go on with a run that did not finish.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train a model on the plan's patches. Ctrl+C stops it, and keeps the best model and a checkpoint."""
    if resume is None:
        opened = pw.Project(project)
        result = _begin(opened, chosen_settings(opened, options, preset=preset, defaults=defaults))
    else:
        run = pw.find_run(project, resume)
        if preset is not None:
            pw.with_preset(run.settings, preset)
            recipe = {name: value for fields in PRESETS[preset].values() for name, value in fields.items()}
            options = recipe | {name: value for name, value in options.items() if value is not None}
        result = _watched(partial(pw.resume_training, run, **options))
    if not is_follower():
        print_result(result, _report(result), as_json=as_json)


def runs(
    project: ProjectFolder,
    run: Annotated[str | None, typer.Argument(help="A run's name, title or folder.")] = None,
    rename: Annotated[str | None, typer.Option(metavar="TITLE", help="Give the run a title.")] = None,
    curves: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the run's curves.")] = None,
    as_json: Json = False,
) -> None:
    """List the runs, or give one's report and the command that repeats it."""
    from patchwright.project_file import read_project_file  # Loads GDAL, which --help does without.

    read_project_file(folder := project_folder(project))
    if run is None and (rename is not None or curves):
        raise pw.PatchwrightError("--rename and --curves", "need a run", "Name one after the project.")
    found = pw.list_runs(folder) if run is None else [pw.find_run(folder, run)]
    if rename is not None:
        found[0].rename(rename)
    if curves:
        found[0].save_curves(curves)
        tell(f"Saved {curves}.")
    if as_json:
        facts = [
            {
                "name": one.name,
                "title": one.title,
                "command": train_command(folder, one.settings),
                "result": (result := one.result) and result_json(result),
            }
            for one in found
        ]
        print_json({"runs": facts})
        return
    for one in found:
        print(f"{one.name}  {describe_run(one):<18}  {one.title if one.title != one.name else ''}".rstrip())
    if not found:
        print("The project has no run yet.")
    elif run is not None:
        ending = found[0].ending
        lines = _report(ending) if isinstance(ending, Trained) else [ending.message] if ending else []
        print("\n".join([*lines, f"To repeat it: {train_command(folder, found[0].settings)}"]))


def doctor(as_json: Json = False) -> None:
    """Try a real operation on the GPU, and say what stands in its way. The exit status is 1 if anything does."""
    found = pw.diagnose()
    print_result(found, [describe_diagnosis(found)], as_json=as_json)
    raise typer.Exit(not found.healthy)
