"""A comparison's curves and pictures."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Floats, Image
from patchwright.comparing.comparison import Comparison
from patchwright.labels.table import PALETTE
from patchwright.learning.glimpses import load_glimpses
from patchwright.progress import Epoch, Event, Step

_POINTS = 40
#: Each with the kind of event and its field.
_CHARTS: dict[str, tuple[type[Step | Epoch], str]] = {
    "Validation IoU": (Epoch, "iou"),
    "Training IoU": (Step, "iou"),
    "Training loss": (Step, "loss"),
}


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    steps: Floats
    #: The mean, least and greatest of the seeds that have come so far.
    mean: Floats
    low: Floats
    high: Floats


def variant_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def _points(events: list[Event], kind: type[Step | Epoch], field: str) -> Floats:
    found = [(event.step, getattr(event, field)) for event in events if isinstance(event, kind)]
    return np.array([point for point in found if point[1] is not None], float).reshape(-1, 2)


def _curve(name: str, colour: str, seeds: list[Floats]) -> Curve:
    longest = max(seeds, key=lambda points: points[-1, 0])[:, 0]
    steps = longest[np.unique(np.linspace(0, len(longest) - 1, _POINTS).round().astype(int))]
    values = np.array([np.interp(steps, points[:, 0], points[:, 1], right=np.nan) for points in seeds])
    return Curve(name, colour, steps, np.nanmean(values, 0), np.nanmin(values, 0), np.nanmax(values, 0))


def curves(comparison: Comparison) -> dict[str, list[Curve]]:
    """Two charts by title: the IoU, on validation ground where there is any, and each variant's own training loss."""
    design = comparison.design
    runs = [comparison.runs(seed) for seed in design.seeds]
    charts: dict[str, list[Curve]] = {title: [] for title in _CHARTS}
    for index, one in enumerate(design.variants):
        histories = [own[one.name].events() for own in runs if one.name in own]
        for title, what in _CHARTS.items():
            if seeds := [points for events in histories if len(points := _points(events, *what))]:
                charts[title].append(_curve(one.name, variant_colour(index), seeds))
    del charts["Training IoU" if charts["Validation IoU"] else "Validation IoU"]
    return charts


def side_by_side(comparison: Comparison) -> list[tuple[str, list[Image]]]:
    """Titles with RGBA pictures of the same held-out patches: the imagery, the labels, and each variant's answer."""
    found = [(one.name, load_glimpses(comparison.pictures_of(one))) for one in comparison.design.variants]
    pictures = [(name, glimpses.pictures()) for name, glimpses in found if glimpses]
    if not pictures:
        return []
    shared = [(title, [three[n] for three in pictures[0][1]]) for n, title in enumerate(("image", "labels"))]
    return shared + [(name, [three[2] for three in own]) for name, own in pictures]
