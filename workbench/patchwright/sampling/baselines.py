"""The two strategies that the paper compares against: a sliding window, and uniform random windows."""

from dataclasses import replace

import numpy as np
import shapely

from patchwright.arrays import Bools, Ints
from patchwright.errors import PatchwrightError
from patchwright.geometry import boxes
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import survey
from patchwright.sampling.balance import rounded_shares
from patchwright.sampling.ground import window_bounds
from patchwright.sampling.layout import Layout
from patchwright.sampling.plan import Patches, PatchPlan
from patchwright.sampling.spec import KINDS, MAX_PATCHES, Strategy

_RANDOM_ROUNDS = 8


def with_strategy(plan: PatchPlan, strategy: Strategy, reader: Reader) -> PatchPlan:
    """The plan that the same ground and settings give under this strategy."""
    layout, spec = plan.layout, plan.spec.changed(strategy=strategy)
    if strategy == "object":
        return replace(plan, spec=spec, patches=plan.centred)
    owners, origins = (_sliding_windows if strategy == "grid" else _random_windows)(plan, reader)
    return replace(plan, spec=spec, patches=Patches.at(layout, owners, origins, KINDS.index(strategy)))


def _has_imagery(origins: Ints, scene: Scene, size: int, reader: Reader) -> Bools:
    return survey(scene, reader).nodata_share(scene, window_bounds(origins, size)) < 1


def _sliding_windows(plan: PatchPlan, reader: Reader) -> tuple[Ints, Ints]:
    """The ground and origin of each window."""
    grounds, scenes, size, stride = plan.grounds, plan.scenes, plan.spec.patch_size_px, plan.spec.stride
    count = sum(int(np.prod(np.maximum(g.box[2:] - g.box[:2] - size, 0) // stride + 1)) for g in grounds)
    if count > MAX_PATCHES:
        raise PatchwrightError(
            "Stride",
            f"{stride} px would give {count:,} patches, and the limit is {MAX_PATCHES:,}",
            "Use a longer stride, a larger patch or a larger pixel size.",
        )
    owners, origins, keeps = [], [], []
    for index, ground in enumerate(grounds):
        found = ground.lattice(size, stride)
        found = found[_has_imagery(found, scenes[ground.scene], size, reader)]
        keep = window_bounds(found, size)
        # A window that overhangs its ground keeps its part of it, so that all ground stays covered.
        stray = np.flatnonzero(~ground.covers(keep))
        parts = shapely.intersection(boxes(keep[stray]), ground.shape)
        used = np.ones(len(found), bool)
        used[stray] = shapely.area(parts) >= 1
        keep[stray] = np.rint(np.nan_to_num(shapely.bounds(parts)))
        owners.append(np.full(np.count_nonzero(used), index))
        origins.append(found[used])
        keeps.append(keep[used])
    owner = np.concatenate(owners)
    return owner, plan.layout.settle(np.concatenate(origins), np.concatenate(keeps), owner, size)


def _random_windows(plan: PatchPlan, reader: Reader) -> tuple[Ints, Ints]:
    """Distinct windows, uniform over each split's imagery."""
    layout, spec = plan.layout, plan.spec
    counts: Ints = np.bincount(plan.centred.split, minlength=3)
    if spec.random_count is not None:
        shares = np.array(spec.split) * np.isin([0, 1, 2], layout.ground_split)
        counts = rounded_shares(shares / max(shares.sum(), 1) * spec.random_count)
    rng = np.random.default_rng(spec.seed)
    areas = np.array([np.prod(ground.box[2:] - ground.box[:2]) for ground in layout.grounds], float)
    kept = []
    for split, count in enumerate(counts):
        weights = areas * (layout.ground_split == split)
        drawn = np.empty((0, 3), np.int64)
        for attempt in range(_RANDOM_ROUNDS if weights.any() else 0):
            if len(drawn) >= count:
                break
            shares = rng.multinomial(min(MAX_PATCHES, (count - len(drawn)) * 2**attempt), weights / weights.sum())
            more = [
                _draw(layout, index, shares[index], spec.patch_size_px, rng, reader)
                for index in np.flatnonzero(shares).tolist()
            ]
            drawn = np.concatenate([drawn, rng.permutation(np.concatenate(more))])
            drawn = drawn[np.sort(layout.distinct(drawn[:, 0], drawn[:, 1:]))]
        kept.append(drawn[:count])
    table = np.concatenate(kept)
    return table[:, 0], table[:, 1:]


def _draw(layout: Layout, index: int, count: int, size: int, rng: np.random.Generator, reader: Reader) -> Ints:
    """Rows of ground and origin, for those of `count` draws whose centre is on the ground."""
    ground = layout.grounds[index]
    low, high = ground.box[:2], ground.box[2:]
    origins = rng.integers(low, np.maximum(high - size, low), (count, 2), endpoint=True)
    centres = window_bounds(np.where(high - low < size, rng.integers(low, high, (count, 2)), origins + size // 2), 1)
    good = ground.covers(centres) & _has_imagery(origins, layout.scenes[ground.scene], size, reader)
    owners = np.full(np.count_nonzero(good), index)
    return np.column_stack([owners, layout.settle(origins[good], centres[good], owners, size)])
