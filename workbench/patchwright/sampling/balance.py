"""Choosing held-out scenes or rectangles so that each split gets its share of each class."""

import itertools

import numpy as np

from patchwright.arrays import Bools, Floats, Ints
from patchwright.sampling.spec import TEST, TRAIN, VAL

_MOST_HELD_OUT = 0.3
_OUT_OF_BOUNDS = 1e3


def held_out_limit(target: Floats) -> float:
    """At most 30% of the labels are held out, unless the user asks for more."""
    return max(_MOST_HELD_OUT, float(1 - target[TRAIN])) + 1e-9


def rounded_shares(amounts: Floats) -> Ints:
    """Whole numbers near the amounts, with the nearest possible total."""
    return np.asarray(np.diff(np.rint(np.cumsum(amounts)), prepend=0), np.int64)


def imbalance(counts: Floats, target: Floats) -> Floats:
    """How badly (..., 3 splits, classes) label counts miss the target shares."""
    totals = counts.sum(axis=-2, keepdims=True)
    share = counts / np.maximum(totals, 1)
    present = totals > 0
    missing = (share == 0) & (target[:, None] > 0) & present
    cost = ((share - target[:, None]) ** 2 * present).sum(axis=(-2, -1))
    cost += 0.05 * missing.sum(axis=(-2, -1)) + missing[..., TRAIN, :].sum(axis=-1)
    held = 1 - counts[..., TRAIN, :].sum(axis=-1) / np.maximum(totals.sum(axis=(-2, -1)), 1)
    return np.asarray(cost + _OUT_OF_BOUNDS * np.maximum(held - held_out_limit(target), 0))


def choose_scenes(holdable: Floats, fixed: Floats, target: Floats) -> Ints:
    """A split for each group of scenes.

    `holdable` is (groups, classes): the labels that would move with each group. `fixed` is (3, classes): the
    labels whose split is settled.
    """

    # The number of scenes is balanced too: a score from one large scene says little about other places.
    def cost(counts: Floats, scenes: Floats) -> Floats:
        return np.asarray(imbalance(counts, target) + 0.25 * ((scenes / len(holdable) - target) ** 2).sum(-1))

    stuck = holdable.sum(axis=1) == 0
    starts = np.random.default_rng(0).choice(3, (min(4000, 400_000 // len(holdable) + 1), len(holdable)), p=target)
    starts[0] = TRAIN
    starts[:, stuck] = TRAIN
    member = np.eye(3)[starts].transpose(0, 2, 1)
    splits: Ints = starts[np.argmin(cost(member @ holdable + fixed, member.sum(axis=2)))]
    for _ in range(200):  # Make the best single move until none helps.
        member = np.eye(3)[splits]
        moves = np.eye(3)[None] - member[:, None]
        counts = member.T @ holdable + fixed + moves[..., None] * holdable[:, None, None]
        costs = cost(counts, member.sum(axis=0) + moves)
        now = costs[0, splits[0]]
        costs[:, target == 0] = costs[stuck] = np.inf
        group, split = np.unravel_index(np.argmin(costs), costs.shape)
        if not costs[group, split] < now - 1e-12:
            break
        splits[group] = split
    return splits


def _spans(
    low: int, high: int, edges: tuple[int, int], centres: Floats, seams: Ints, side: int
) -> list[tuple[int, int]]:
    """Intervals from either end of [low, high], each a patch long, that leave no ground or a patch of it."""
    cuts = np.concatenate([np.linspace(low, high, 13), np.quantile(centres, np.linspace(0.04, 0.96, 14))])
    at_seams = seams[np.abs(seams - cuts[:, None]).argmin(axis=1)]
    cuts = np.unique(np.clip([*cuts, *at_seams, low + side, high - side], low, high).astype(int)).tolist()
    spans = [(low, cut) for cut in cuts] + [(cut, high) for cut in cuts]
    return sorted(
        (start, end)
        for start, end in set(spans)
        if end - start >= side
        and (start == low or start - edges[0] >= side)
        and (end == high or edges[1] - end >= side)
    )


def choose_corners(
    bounds: Floats,
    centres: Floats,
    classes: Ints,
    holdable: Bools,
    *,
    extent: Ints,
    scene: Ints,
    seams: Ints,
    side: int,
    target: Floats,
) -> dict[int, Ints]:
    """A rectangle in a corner of `extent` for each held-out split, or none where there is too little ground.

    The labels' `bounds` and `centres`, `scene`, the box around all the ground, and `seams`, the boxes of its
    scenes, share one pixel grid. Corners keep the cuts short.
    """
    totals = np.bincount(classes).astype(float)
    member = np.eye(len(totals), dtype=np.float32)[classes[holdable]]
    bounds, centres = bounds[holdable], centres[holdable]
    spans, holds, touches, encloses, slivers = [], [], [], [], []
    for axis in (0, 1):
        lines = np.unique(seams[:, axis::2])
        found = _spans(extent[axis], extent[axis + 2], (scene[axis], scene[axis + 2]), centres[:, axis], lines, side)
        if not found:
            return {}
        start, end = np.array(found).T[:, :, None]
        spans.append(found)
        gaps = np.abs(np.array(found)[..., None] - lines).min(axis=2)
        slivers.append(((gaps > 0) & (gaps < side) & ~np.isin(found, extent[axis::2])).any(axis=1))
        holds.append(((centres[:, axis] >= start) & (centres[:, axis] < end)).astype(np.float32))
        touches.append(((bounds[:, axis + 2] > start) & (bounds[:, axis] < end)).astype(np.float32))
        encloses.append(((bounds[:, axis] >= start) & (bounds[:, axis + 2] <= end)).astype(np.float32))
    rectangles = np.array([(x[0], y[0], x[1], y[1]) for x, y in itertools.product(*spans)])
    counts = np.stack([((holds[0] * one) @ holds[1].T).ravel() for one in member.T], axis=1)
    cut = (touches[0] @ touches[1].T - encloses[0] @ encloses[1].T).ravel() / totals.sum()
    # A cut that leaves less than a patch of some scene is as bad as one through a tenth of the labels.
    cut += 0.1 * np.logical_or.outer(slivers[0], slivers[1]).ravel()

    wanted = [split for split in (VAL, TEST) if target[split] > 0]
    shortlists = []
    for split in wanted:
        off = counts / np.maximum(totals, 1) - target[split]
        misfit = (off**2).sum(axis=1) + 0.05 * cut
        order = np.argsort(misfit, kind="stable")
        shortlists.append(order[counts[order].sum(axis=1) > 0][:200])
    choices = np.stack(np.meshgrid(*shortlists), axis=-1).reshape(-1, len(wanted))
    if len(wanted) == 2:
        first, second = rectangles[choices[:, 0]], rectangles[choices[:, 1]]
        gap = np.maximum(first[:, :2] - second[:, 2:], second[:, :2] - first[:, 2:]).max(axis=1)
        choices = choices[(gap == 0) | (gap >= side)]
    choices = choices[counts[choices].sum(axis=(1, 2)) <= held_out_limit(target) * totals.sum()]
    if not len(choices):
        return {}
    shares = np.zeros((len(choices), 3, len(totals)))
    shares[:, wanted] = counts[choices]
    shares[:, TRAIN] = totals - shares.sum(axis=1)
    best = choices[np.argmin(imbalance(shares, target) + 0.05 * cut[choices].sum(axis=1))]
    return dict(zip(wanted, rectangles[best], strict=True))
