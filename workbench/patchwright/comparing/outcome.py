"""What a comparison has found so far, as plain values."""

from dataclasses import dataclass
from typing import Any, Literal

#: "behind" only where the gap to the best is more than the noise, and "unknown" with a single seed.
Standing = Literal["best", "within_noise", "behind", "unknown"]


@dataclass(frozen=True)
class Spread:
    """One figure over the seeds."""

    mean: float
    #: The sample's standard deviation; None for one seed.
    deviation: float | None
    values: tuple[float, ...]


@dataclass(frozen=True)
class Row:
    """One variant. Its figures are None until one of its runs has finished."""

    name: str
    changes: dict[str, Any]
    #: How many of its runs have finished.
    runs: int
    #: These five are of the ground that decides, and the loss is the plain Dice + cross-entropy for every variant.
    iou: Spread | None
    f1: Spread | None
    g_score: Spread | None
    loss: Spread | None
    class_iou: dict[str, float | None]
    #: Where validation ground decides, the test ground gives a score that the choice has not flattered.
    test_iou: Spread | None
    patches: Spread | None
    seconds: Spread | None
    failure: str | None
    standing: Standing | None = None
    #: How far its mean is below the best one's, over the seeds that all have finished.
    gap: float | None = None


@dataclass(frozen=True)
class Summary:
    variants: tuple[Row, ...]
    steps: int
    seeds: tuple[int, ...]
    ground: Literal["val", "test"]
    ranked_by: Literal["iou", "g_score"]
    #: The name of the variant with the best mean, once all that can be trained have finished a seed.
    winner: str | None
    #: The least difference between means that the seeds do not explain; None until two have been finished by all.
    noise: float | None
    #: Whether the winner leads every other variant by more than that.
    decisive: bool
    #: Whether no run is left to do, but for those of variants that have failed.
    finished: bool
