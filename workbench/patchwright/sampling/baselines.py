"""The two strategies that the paper compares against: a sliding window, and uniform random windows."""

from collections.abc import Sequence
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
from patchwright.sampling.ground import Ground, settle, window_bounds
from patchwright.sampling.plan import Patches, PatchPlan
from patchwright.sampling.spec import KINDS, MAX_PATCHES, SamplingSpec, Strategy

_RANDOM_ROUNDS = 12


def with_strategy(plan: PatchPlan, strategy: Strategy, reader: Reader) -> PatchPlan:
    """The plan that the same ground and settings give under this strategy."""
    layout, spec = plan.layout, plan.spec.changed(strategy=strategy)
    if strategy == "object":
        return replace(plan, spec=spec, patches=plan.centred)
    if strategy == "grid":
        owners, origins, keep = _sliding_windows(layout.grounds, layout.scenes, spec, reader)
    else:
        counts = np.bincount(plan.centred.split, minlength=3)
        if spec.random_count is not None:
            shares = np.array(spec.split) * np.isin([0, 1, 2], layout.ground_split)
            counts = rounded_shares(shares / max(shares.sum(), 1) * spec.random_count)
        owners, origins, keep = _random_windows(layout.grounds, layout.scenes, counts, spec, reader)
    origins = settle(origins, keep, owners, grounds=layout.grounds, extents=layout.extents, size=spec.patch_size_px)
    return replace(plan, spec=spec, patches=Patches.at(layout, owners, origins, KINDS.index(strategy)))


def _has_imagery(origins: Ints, scene: Scene, size: int, reader: Reader) -> Bools:
    if not reader.may_hold_nodata(scene):
        return np.ones(len(origins), bool)
    return survey(scene, reader).nodata_share(scene, window_bounds(origins, size)) < 1


def _sliding_windows(
    grounds: Sequence[Ground], scenes: Sequence[Scene], spec: SamplingSpec, reader: Reader
) -> tuple[Ints, Ints, Ints]:
    """The ground, origin and box to keep of each window, before it is settled."""
    size, stride = spec.patch_size_px, spec.stride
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
    return np.concatenate(owners), np.concatenate(origins), np.concatenate(keeps)


def _random_windows(
    grounds: Sequence[Ground], scenes: Sequence[Scene], counts: Ints, spec: SamplingSpec, reader: Reader
) -> tuple[Ints, Ints, Ints]:
    """As `_sliding_windows`, with `counts` windows for the three splits, uniform over each one's imagery."""
    size, rng = spec.patch_size_px, np.random.default_rng(spec.seed)
    areas = np.array([np.prod(ground.box[2:] - ground.box[:2]) for ground in grounds], float)
    kept = [np.empty((0, 5), np.int64)]
    for split, count in enumerate(counts):
        weights = areas * [ground.split == split for ground in grounds]
        drawn = np.empty((0, 5), np.int64)
        for attempt in range(_RANDOM_ROUNDS if weights.any() else 0):
            if len(drawn) >= count:
                break
            shares = rng.multinomial(min(MAX_PATCHES, (count - len(drawn)) * 2**attempt), weights / weights.sum())
            more = [
                _draw(index, grounds[index], scenes[grounds[index].scene], shares[index], size, rng, reader)
                for index in np.flatnonzero(shares).tolist()
            ]
            drawn = np.concatenate([drawn, rng.permutation(np.concatenate(more))])
        kept.append(drawn[:count])
    table = np.concatenate(kept)
    return table[:, 0], table[:, 1:3], np.hstack([table[:, 3:], table[:, 3:] + 1])


def _draw(
    index: int, ground: Ground, scene: Scene, count: int, size: int, rng: np.random.Generator, reader: Reader
) -> Ints:
    """Rows of ground, origin and central pixel, for those of `count` draws whose centre is on the ground."""
    low, high = ground.box[:2], ground.box[2:]
    origins = rng.integers(low, np.maximum(high - size, low), (count, 2), endpoint=True)
    centres = np.where(high - low < size, rng.integers(low, high, (count, 2)), origins + size // 2)
    good = ground.covers(window_bounds(centres, 1)) & _has_imagery(origins, scene, size, reader)
    return np.column_stack([np.full(count, index), origins, centres])[good]
