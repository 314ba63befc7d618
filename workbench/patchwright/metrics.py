"""Scores of pixels, from one pooled confusion matrix, and of objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from patchwright.arrays import Floats, Ints


@dataclass(frozen=True)
class ObjectScore:
    """Counts of objects. A pair matches if both are of one class and their IoU is at least 0.5."""

    labelled: int
    predicted: int
    matched: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, labelled: int, predicted: int, matched: int) -> "ObjectScore":
        shares = (matched / count if count else None for count in (predicted, labelled, (labelled + predicted) / 2))
        return cls(labelled, predicted, matched, *shares)


@dataclass(frozen=True)
class ClassScore:
    """A ratio is None where its denominator is zero."""

    name: str
    iou: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    objects: ObjectScore | None = None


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
    #: Over all classes. Only a finished run's final scores have it.
    objects: ObjectScore | None = None
    #: How many labels lie on this ground, and how many of those came from a model.
    labels: int | None = None
    labels_from_model: int | None = None
    #: The plain Dice + cross-entropy, whatever the run's own loss was. Only final scores have it.
    loss: float | None = None

    @property
    def g_score(self) -> float | None:
        """√(precision × recall), as a mean over the classes that have labels.

        Labels that are missing at random leave recall as it is, and lower every model's precision by the same factor,
        so they do not change which model is ahead. They do for IoU and F1.
        """
        own = [math.sqrt((one.precision or 0) * one.recall) for one in self.classes[1:] if one.recall is not None]
        return sum(own) / len(own) if own else None

    def with_objects(self, counts: Ints) -> "Scores":
        """From the labelled, predicted and matched objects of each class."""
        background, *classes = self.classes
        classes = [
            replace(one, objects=ObjectScore.of(*row)) for one, row in zip(classes, counts.tolist(), strict=True)
        ]
        return replace(self, classes=(background, *classes), objects=ObjectScore.of(*counts.sum(axis=0).tolist()))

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
            ClassScore(name, _number(row[0]), _number(row[1]), _number(row[2]), _number(row[3]))
            for name, row in zip(["background", *names], table, strict=True)
        ),
        confusion=tuple(map(tuple, confusion.tolist())),
    )
