"""A comparison in words and as a table, for the command line, the window and the report alike."""

from patchwright.comparing.comparison import Design
from patchwright.comparing.outcome import Row, Spread, Summary
from patchwright.wording import counted, duration, listed, ratio

_MEASURES = {"iou": "IoU", "g_score": "G score"}
_GROUNDS = {"val": "validation", "test": "test"}
_STANDINGS = {"within_noise": "within the noise", "behind": "behind", "unknown": "one seed only"}


def spread(figure: Spread | None) -> str:
    if figure is None:
        return ratio(None)
    return ratio(figure.mean) + ("" if figure.deviation is None else f" ± {ratio(figure.deviation)}")


def _standing(row: Row) -> str:
    if row.failure or row.standing in (None, "best"):
        return "failed" if row.failure else row.standing or ""
    return f"−{row.gap:.3f}, {_STANDINGS[row.standing or '']}"


def table(summary: Summary) -> list[list[str]]:
    """A header, and a row for each variant: means and standard deviations over the seeds."""
    figures = {"g_score": "G score"} if summary.ranked_by == "g_score" else {}
    figures |= {"iou": "IoU", "f1": "F1", "loss": "Loss"}
    figures |= {"test_iou": "Test IoU"} if any(row.test_iou for row in summary.variants) else {}
    return [["Variant", "Standing", *figures.values(), "Patches", "Time", "Runs"]] + [
        [
            row.name,
            _standing(row),
            *(spread(getattr(row, name)) for name in figures),
            f"{row.patches.mean:,.0f}" if row.patches else "–",
            duration(row.seconds.mean) if row.seconds else "–",
            f"{row.runs} of {len(summary.seeds)}",
        ]
        for row in summary.variants
    ]


def class_table(summary: Summary) -> list[list[str]]:
    """Each class's mean IoU; nothing where there is only one."""
    names = max((list(row.class_iou) for row in summary.variants), key=len)
    rows = [[row.name, *(ratio(row.class_iou.get(name)) for name in names)] for row in summary.variants]
    return [["IoU by class", *names], *rows] if len(names) > 1 else []


def verdict(summary: Summary) -> str:
    """Who has won, and whether that means anything."""
    rows = summary.variants
    if summary.winner is None:
        if not summary.finished:
            return "Nothing can be ranked until each variant has finished a run."
        if sum(not row.failure for row in rows) < 2:
            return "Only one variant could be trained, so there is no winner."
        return "No variant has found anything on the held-out ground. Give them more steps."
    measure = f"{_MEASURES[summary.ranked_by]} on the {_GROUNDS[summary.ground]} ground"
    text = f"{'' if summary.finished else 'So far, '}'{summary.winner}' has the best {measure}"
    if summary.noise is None:
        return f"{text}. With one seed, nobody can tell whether that is more than noise."
    noise = f"differences under {summary.noise:.3f}"
    if summary.decisive:
        lead = min(row.gap or 0 for row in rows if row.standing == "behind")
        return f"{text}. Its lead of {lead:.3f} is more than the noise ({noise})."
    close = listed((f"'{row.name}'" for row in rows if row.standing == "within_noise"), 4)
    return f"{text}, but its lead over {close} is within the noise ({noise}). More seeds may settle it."


def _short_of_background(summary: Summary) -> list[str]:
    """Variants that differ in their background ratio alone, and yet have as many patches."""
    rows = [row for row in summary.variants if row.patches and "background_ratio" in row.changes]
    keys = [(row.changes | {"background_ratio": None}, row.patches) for row in rows]
    return [f"'{row.name}'" for row, key in zip(rows, keys, strict=True) if keys.count(key) > 1]


def conditions(design: Design, summary: Summary) -> list[str]:
    """What the figures are of, and what to bear in mind."""
    spec, ground = design.spec, _GROUNDS[summary.ground]
    lines = [
        f"{counted(summary.steps, 'step')} a run, {counted(spec.seeds, 'seed')}. "
        f"Means ± standard deviations, on all the {ground} ground."
    ]
    if summary.ground == "test":
        lines.append("With no validation ground, the test ground picks the winner, whose score then leans high.")
    if spec.hide:
        how = "at random" if spec.hiding == "random" else "outside two clumps in each scene"
        lines.append(f"{spec.hide:.0%} of the training labels were hidden, {how}.")
    own = [design.settings(one, 0) for one in design.variants]
    if len({(one.sampling.patch_size_px, one.training.batch_size) for one in own}) > 1:
        lines.append("The variants differ in patch or batch size, so equal steps are not equal work.")
    if alike := _short_of_background(summary):
        lines.append(f"{listed(alike)} got the same patches, since too little ground qualifies as background.")
    if not design.labels_complete:
        lines.append("The held-out labels may be incomplete, and IoU then favours a model that misses what they miss.")
        if summary.ranked_by == "g_score":
            lines[-1] += " The G score, √(precision × recall), does not."
    return lines + [f"'{row.name}' failed. {row.failure}" for row in summary.variants if row.failure]
