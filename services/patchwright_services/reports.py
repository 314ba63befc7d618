"""Results in words, for the command line and the window alike."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from patchwright.labels.ledger import News
from patchwright.metrics import Scores
from patchwright.progress import Diagnosis, Exported, Predicted, Trained
from patchwright.wording import counted, duration, gigabytes, listed, ratio

if TYPE_CHECKING:
    from patchwright.learning.runs import Run


def describe_training(result: Trained) -> list[str]:
    ending = "Stopped after" if result.stopped else "Trained"
    lines = [f"{ending} {counted(result.steps, 'step')} in {duration(result.seconds)} on {result.device}."]
    if result.peak_memory_bytes:
        gpu = f", and {gigabytes(result.peak_gpu_bytes)} on the GPU" if result.peak_gpu_bytes else ""
        lines[0] += f" Peak memory {gigabytes(result.peak_memory_bytes)}{gpu}."
    metrics = result.metrics
    if result.model is None:
        return [*lines, "No model was saved."]
    if metrics is None:
        why = (
            "It ended before its first validation"
            if result.stopped
            else "There is no held-out ground that the model has not seen"
        )
        return [*lines, f"{why}, so the last weights are kept and there is no score."]
    for title, scores in (("Validation", metrics.val), ("Test", metrics.test)):
        if scores is not None:
            objects = f", object F1 {ratio(scores.objects.f1)}" if scores.objects else ""
            lines.append(f"{title} IoU {ratio(scores.iou)}, F1 {ratio(scores.f1)}{objects}.")
            if count := scores.labels_from_model:
                lines[-1] += f" {count:,} of its {counted(scores.labels or 0, 'label')} came from a model."
    if not metrics.whole_ground:
        lines.append("That score is from a sample of the validation ground.")
    if not metrics.labels_complete:
        lines.append("The labels may be incomplete: an unlabelled object that the model finds counts as an error.")
    return lines


def score_table(scores: Scores) -> list[list[str]]:
    """A header, then for each class its scores and its row of the confusion matrix, in pixels."""
    header = ["Labelled", "IoU", "F1", "Precision", "Recall", *(f"as {one.name}" for one in scores.classes)]
    return [header] + [
        [one.name, *map(ratio, (one.iou, one.f1, one.precision, one.recall)), *(f"{count:,}" for count in counts)]
        for one, counts in zip(scores.classes, scores.confusion, strict=True)
    ]


def object_table(scores: Scores) -> list[list[str]]:
    """A header, then each class's objects, matched at an IoU of 0.5; no rows if they were not counted."""
    rows = {one.name: one.objects for one in scores.classes if one.objects}
    named = [*rows.items(), *([("all classes", scores.objects)] if len(rows) > 1 and scores.objects else [])]
    return [["Objects", "Precision", "Recall", "F1", "Labelled", "Predicted", "Matched"]] + [
        [
            name,
            *map(ratio, (one.precision, one.recall, one.f1)),
            *(f"{n:,}" for n in (one.labelled, one.predicted, one.matched)),
        ]
        for name, one in named
    ]


def describe_prediction(result: Predicted, *, short: bool = False) -> list[str]:
    """With `short`, files go by their names alone."""
    size = f"{counted(result.scenes, 'scene')} ({result.pixels / 1e6:,.{1 + (result.pixels < 1e6)}f} Mpx)"
    lines = [f"Predicted {size} in {duration(result.seconds)} on {result.device}."] if result.device else []
    for title, paths in (("Classes", result.rasters), ("Probabilities", result.probabilities)):
        if paths:
            place = Path(os.path.commonpath(paths))
            many = f"{len(paths):,} files in " * (len(paths) > 1)
            lines.append(f"{title}: {many}{place.name if short else place}")
    if path := result.polygons:
        lines.append(f"{counted(result.objects or 0, 'polygon')}: {path.name if short else path}")
    return lines or ["This model has predicted that already."]


def describe_run(run: Run) -> str:
    """In a few words, for a list."""
    if not isinstance(ending := run.ending, Trained):
        return "failed" if ending else "training" if run.is_training else "unfinished"
    val = ending.metrics and ending.metrics.val
    return "stopped, " * ending.stopped + (f"IoU {ratio(val.iou)}" if val else "no score")


def describe_diagnosis(found: Diagnosis) -> str:
    return "\n".join([*(f"{name}: {value}" for name, value in found.facts), "", found.verdict])


def describe_splits(by_split: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {split}" for split, count in by_split.items())


def describe_export(result: Exported, *, where: str = "") -> str:
    patches = f"{counted(result.patches, 'patch', 'patches')} ({describe_splits(result.by_split)})"
    patches += f" and {counted(result.copies, 'CP2M copy', 'CP2M copies')}" * bool(result.copies)
    return f"Exported {patches} to {where or result.folder} in {duration(result.seconds)}."


def describe_affected(runs: list[str]) -> str:
    """What moving ground between splits means for the runs of these names."""
    return (
        f"This affects {counted(len(runs), 'run')} ({listed(runs, 6)}): scores from then cannot be compared "
        "with new ones, and a model from then may have seen newly held-out ground."
    )


def describe_news(news: News) -> str:
    taken = f"Took in {counted(news.foreign, 'change')} from another window or program." if news.foreign else ""
    kept = (
        f"{counted(news.conflicts, 'label or class', 'labels or classes')} had been changed elsewhere too. "
        "Nothing was overwritten: a label that both sides changed is now there twice."
    )
    return f"{taken} {kept if news.conflicts else ''}".strip()
