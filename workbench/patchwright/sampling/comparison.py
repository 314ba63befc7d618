"""What each strategy would show a model, before any training."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from patchwright.arrays import IGNORE, UNVERIFIED, is_object
from patchwright.errors import Cancelled
from patchwright.imagery.reader import Reader
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, never
from patchwright.sampling.baselines import with_strategy
from patchwright.sampling.coverage import MISSED, WHOLE
from patchwright.sampling.merge import point_tree
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN, Strategy

#: Pixel shares are counted on at most this many patches, drawn at random.
MOST_MASKS = 500
_MOST_POINTS = 20_000


@dataclass(frozen=True)
class StrategyProfile:
    """Of the training split. Shares run from 0 to 1, and shares of pixels leave nodata out."""

    strategy: str
    patches: int
    empty_share: float
    class_shares: dict[str, float]
    #: Of the objects on training ground: those that some patch shows, and those that one shows whole.
    objects_seen: float
    objects_whole: float
    #: How many patches hold a sampled pixel, on average.
    redundancy: float
    #: Pixels with no label outside complete areas: an object there would be taught as background.
    unverified_share: float


def compare_strategies(plan: PatchPlan, *, cancel: Cancel = never) -> list[StrategyProfile]:
    """Object-centric, sliding-window and random sampling on the plan's ground and settings."""
    with Reader() as reader:
        return [_profile(with_strategy(plan, strategy, reader), cancel) for strategy in get_args(Strategy)]


def _profile(plan: PatchPlan, cancel: Cancel) -> StrategyProfile:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(plan.training_rows)[:MOST_MASKS])
    pixels, empty = np.zeros(256, np.int64), 0
    with PatchReader(plan) as reader:
        for row in rows.tolist():
            if cancel():
                raise Cancelled("Comparison")
            codes = reader.codes(row)
            pixels += np.bincount(codes.ravel(), minlength=256)
            empty += not is_object(codes).any()
    shares = pixels / max(int(pixels[:IGNORE].sum()), 1)
    pieces = plan.layout.pieces
    training = np.zeros(len(plan.project.labels), bool)
    training[pieces.label[plan.layout.ground_split[pieces.ground] == TRAIN]] = True
    status, objects = plan.coverage.status[training], max(int(training.sum()), 1)
    return StrategyProfile(
        strategy=plan.spec.strategy,
        patches=len(plan.training_rows),
        empty_share=empty / max(len(rows), 1),
        class_shares={one.name: float(shares[one.value]) for one in plan.project.classes},
        objects_seen=float(np.count_nonzero(status != MISSED) / objects),
        objects_whole=float(np.count_nonzero(status == WHOLE) / objects),
        redundancy=_redundancy(plan, rng),
        unverified_share=float(shares[UNVERIFIED]),
    )


def _redundancy(plan: PatchPlan, rng: np.random.Generator) -> float:
    """Total patch area over the area of their union: one over the mean of 1/cover at random points of patches."""
    patches, size = plan.patches[plan.training_rows], plan.spec.patch_size_px
    if not len(patches):
        return 0.0
    corners = np.column_stack([patches.origin, patches.scene * 2 * size]).astype(float)
    points = corners[rng.integers(len(corners), size=_MOST_POINTS)]
    points[:, :2] += rng.uniform(-0.5, 0.5, (_MOST_POINTS, 2)) * size
    cover = point_tree(corners).query_ball_point(points, size / 2, p=np.inf, return_length=True)
    return float(1 / np.mean(1 / cover))
