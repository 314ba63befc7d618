"""From a comparison's runs to its table and its winner."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from patchwright.comparing.comparison import Comparison
from patchwright.comparing.noise import least_difference
from patchwright.comparing.outcome import Row, Spread, Standing, Summary
from patchwright.comparing.variants import Variant
from patchwright.metrics import Scores
from patchwright.progress import Trained


@dataclass(frozen=True)
class _Finished:
    result: Trained
    patches: int

    def on(self, ground: str) -> Scores | None:
        scores: Scores | None = getattr(self.result.metrics, ground, None)
        return scores


def _spread(figures: Iterable[float | None]) -> Spread | None:
    values = tuple(value for value in figures if value is not None)
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return Spread(statistics.fmean(values), deviation, values) if values else None


def _finished(comparison: Comparison) -> dict[str, dict[int, _Finished]]:
    """By variant and seed."""
    found: dict[str, dict[int, _Finished]] = {one.name: {} for one in comparison.design.variants}
    for seed in comparison.design.seeds:
        for name, run in comparison.runs(seed).items():
            if name in found and (result := run.finish):
                found[name][seed] = _Finished(result, run.patches)
    return found


def _row(one: Variant, runs: list[_Finished], ground: str, failure: str | None) -> Row:
    scores = [found for run in runs if (found := run.on(ground))]
    tests = [found for run in runs if ground == "val" and (found := run.on("test"))]
    classes = {own[0].name: _spread(c.iou for c in own) for own in zip(*(s.classes[1:] for s in scores), strict=True)}
    return Row(
        name=one.name,
        changes=one.changes,
        runs=len(runs),
        iou=_spread(found.iou for found in scores),
        f1=_spread(found.f1 for found in scores),
        g_score=_spread(found.g_score for found in scores),
        loss=_spread(found.loss for found in scores),
        class_iou={name: iou.mean if iou else None for name, iou in classes.items()},
        test_iou=_spread(found.iou for found in tests),
        patches=_spread(run.patches for run in runs),
        seconds=_spread(run.result.seconds for run in runs),
        failure=failure,
    )


def summarise(comparison: Comparison) -> Summary:
    """Validation ground decides, so that the test score stays an honest one. Only without any does test ground."""
    design, failures, runs = comparison.design, comparison.failures, _finished(comparison)
    everything = [run for own in runs.values() for run in own.values()]
    validates = not everything or any((found := run.on("val")) and found.g_score is not None for run in everything)
    ground: Literal["val", "test"] = "val" if validates else "test"
    measure = design.spec.rank_by
    if measure == "auto":
        measure = "iou" if design.labels_complete else "g_score"
    rows = {one.name: _row(one, [*runs[one.name].values()], ground, failures.get(one.name)) for one in design.variants}
    names = [name for name in rows if name not in failures]
    shared = [seed for seed in design.seeds if all(seed in runs[name] for name in names)]
    winner, noise = None, None
    if shared and len(names) > 1:
        scores = np.array([[getattr(runs[n][seed].on(ground), measure, 0) or 0 for seed in shared] for n in names])
        means, noise = scores.mean(axis=1), least_difference(scores)
        winner = names[means.argmax()] if means.any() else None
        for name, gap in zip(names, (means.max() - means).tolist(), strict=True) if winner else ():
            told: Standing = "unknown" if noise is None else "behind" if gap > noise else "within_noise"
            rows[name] = replace(rows[name], gap=gap, standing="best" if name == winner else told)
    return Summary(
        variants=tuple(rows.values()),
        steps=design.base.training.steps or 0,
        seeds=tuple(design.seeds),
        ground=ground,
        ranked_by=measure,
        winner=winner,
        noise=noise,
        decisive=winner is not None and all(rows[name].standing == "behind" for name in names if name != winner),
        finished=bool(names) and len(shared) == len(design.seeds),
    )
