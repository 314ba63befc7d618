"""Scores from one pooled confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Floats, Ints


@dataclass(frozen=True)
class ClassScore:
    """A ratio is None where its denominator is zero."""

    name: str
    iou: float | None
    f1: float | None
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Scores:
    #: Means over the classes, without background.
    iou: float | None
    f1: float | None
    iou_with_background: float | None
    f1_with_background: float | None
    accuracy: float | None
    #: Background first.
    classes: tuple[ClassScore, ...]
    #: Pixel counts; rows are labels and columns are predictions.
    confusion: tuple[tuple[int, ...], ...]

    @property
    def class_iou(self) -> tuple[float | None, ...]:
        """Without background."""
        return tuple(one.iou for one in self.classes[1:])


@dataclass(frozen=True)
class Metrics:
    """A model's scores on held-out ground."""

    val: Scores | None
    test: Scores | None
    #: False when the ground was not marked as fully labelled: an unlabelled object found then counts as wrong.
    labels_complete: bool
    #: False when a stopped run had scored only a sample of a large validation ground.
    whole_ground: bool = True


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _mean(values: Floats) -> float | None:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else None


def score(confusion: Ints, names: Sequence[str]) -> Scores:
    """Score a (classes + 1) square matrix whose first row and column are background.

    A class absent from both labels and predictions enters no mean.
    """
    hits, labelled, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        iou = hits / (labelled + predicted - hits)
        f1 = 2 * hits / (labelled + predicted)
        table = np.column_stack([iou, f1, hits / predicted, hits / labelled])
        accuracy = hits.sum() / confusion.sum()
    return Scores(
        iou=_mean(iou[1:]),
        f1=_mean(f1[1:]),
        iou_with_background=_mean(iou),
        f1_with_background=_mean(f1),
        accuracy=_number(accuracy),
        classes=tuple(
            ClassScore(name, *map(_number, row)) for name, row in zip(["background", *names], table, strict=True)
        ),
        confusion=tuple(map(tuple, confusion.tolist())),
    )
