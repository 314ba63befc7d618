"""The command that compares recipes."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import patchwright as pw
from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.variants import EXPERIMENTS, Variant, experiment
from patchwright.learning.spec import MACHINE_FIELDS
from patchwright_ui.console import aligned, interruptible, print_json, reporting, result_json, tell
from patchwright_ui.options import (
    AUGMENT_OPTIONS,
    COMPARE_OPTIONS,
    PLAN_OPTIONS,
    TRAIN_OPTIONS,
    Defaults,
    Json,
    Preset,
    ProjectFolder,
    chosen_settings,
    field_named,
    with_options,
)

Texts = list[str] | None


def _pair(option: str, text: str, example: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise pw.PatchwrightError(option, f"'{text}' is not a setting with a value", f"Write it as {example}.")
    return field_named(name), value


def _settings(option: str, texts: list[str], example: str) -> dict[str, str]:
    pairs = [_pair(option, text, example) for text in texts]
    if len(dict(pairs)) < len(pairs):
        raise pw.PatchwrightError(option, "names a setting twice", "Give each once.")
    return dict(pairs)


def _variants(name: str | None, varied: list[str], single: list[str]) -> list[Variant]:
    found = experiment(name) if name else []
    if values := _settings("--vary", varied, "strategy=grid,object"):
        found += pw.vary(**{key: [one.strip() for one in text.split(",")] for key, text in values.items()})
    for text in single:
        title, _, changes = text.rpartition(":")
        words = [word.rstrip(",") for word in "=".join(map(str.strip, changes.split("="))).split()]
        found.append(pw.variant(title, **_settings("--variant", words, "'plain: strategy=grid doubt=off'")))
    if len(found) == 1:
        found.insert(0, pw.variant())
    return found or experiment("strategies")


def _list(project: pw.Project, as_json: bool) -> None:
    from patchwright.comparing.telling import verdict

    found = {one.name: pw.summarise(one) for one in pw.list_comparisons(project.folder)}
    if as_json:
        print_json({"comparisons": [{"name": n, "finished": s.finished, "winner": s.winner} for n, s in found.items()]})
    else:
        print("\n".join(f"{name}  {verdict(one)}" for name, one in found.items()) or "The project has none yet.")


@with_options(COMPARE_OPTIONS, PLAN_OPTIONS, AUGMENT_OPTIONS, TRAIN_OPTIONS)
def compare(
    project: ProjectFolder,
    ready: Annotated[
        str | None,
        typer.Option("--experiment", metavar="NAME", help=f"Ready variants: {', '.join(EXPERIMENTS)}."),
    ] = None,
    vary: Annotated[
        Texts, typer.Option(metavar="OPTION=A,B", help="A variant for each value. If repeated, for each combination.")
    ] = None,
    variant: Annotated[
        Texts, typer.Option(metavar="'NAME: OPTION=A …'", help="One variant; its name may be left out. May repeat.")
    ] = None,
    preset: Preset = None,
    defaults: Defaults = False,
    resume: Annotated[
        str | None, typer.Option(metavar="NAME|latest", help="Go on with a comparison, or show a finished one.")
    ] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Make the winner's settings the project's own.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write the report here too.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the project's comparisons, and train nothing.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train variants for equal steps, and score them on the same held-out ground. By default, the three strategies.

    Other options set what all variants start from. Ctrl+C stops it, and --resume goes on.
    """
    from patchwright.comparing.report import report_path  # Loads GDAL, which --help does without.
    from patchwright.comparing.telling import class_table, conditions, table, verdict

    opened, report = pw.Project(project), report and report_path(report)
    if listing:
        _list(opened, as_json)
        return
    with reporting() as on_event, interruptible() as cancel:
        if resume is None:
            if options["hiding"] and not options["hide"]:
                raise pw.PatchwrightError("--hiding", "needs a share to hide", "Add one, such as --hide 0.7.")
            variants, spec = _variants(ready, vary or [], variant or []), CompareSpec().overridden(options)
            settings = chosen_settings(opened, options, preset=preset, defaults=defaults)
            result = pw.compare(opened, variants, spec, settings, on_event=on_event, cancel=cancel)
        else:
            others = [value for name, value in options.items() if name not in MACHINE_FIELDS]
            if ready or vary or variant or preset or defaults or any(value is not None for value in others):
                remedy = "Leave out all but --device, --processes and --at-once, or begin a new one."
                raise pw.PatchwrightError("--resume", "keeps the comparison's own variants and settings", remedy)
            machine = {name: options[name] for name in MACHINE_FIELDS}
            earlier = pw.find_comparison(opened.folder, resume)
            result = pw.resume_comparison(earlier, on_event=on_event, cancel=cancel, **machine)
    comparison, summary = pw.find_comparison(opened.folder, result.comparison), result.summary
    if report:
        pw.save_report(comparison, report, summary)
        result = replace(result, report=report)
    if adopted := summary.winner if adopt and summary.finished else None:
        opened.reload()
        opened.save_settings(**vars(comparison.adopted(adopted, opened.settings, opened.classes)))
    if adopt:
        tell(f"The project now has the settings of '{adopted}'." if adopted else "There is no winner to adopt yet.")
    if as_json:
        facts = result_json(result)
        print_json(facts.pop("summary") | facts | {"verdict": verdict(summary), "adopted": adopted})
        return
    tables = ("\n".join(aligned(rows)) for rows in (table(summary), class_table(summary)) if rows)
    ending = [f"Report: {result.report}", *[f"To go on: --resume {comparison.name}"] * (not summary.finished)]
    print(*tables, "\n".join(conditions(comparison.design, summary)), verdict(summary), "\n".join(ending), sep="\n\n")
