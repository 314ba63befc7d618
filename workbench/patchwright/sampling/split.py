"""Dividing the ground into training, validation and test regions, before any patch is placed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints
from patchwright.geometry import parts_of, whole_pixels
from patchwright.imagery.scene import Scene
from patchwright.labels.packing import bounds_of
from patchwright.labels.placed import PlacedLabels
from patchwright.labels.table import LabelTable
from patchwright.sampling.balance import choose_corners, choose_scenes, held_out_limit
from patchwright.sampling.groups import Group, counting_units, scene_groups
from patchwright.sampling.regions import Region, Regions, regions_from
from patchwright.sampling.spec import TEST, TRAIN, VAL, SamplingSpec

#: Labels looked at when a group is cut into regions.
_MOST_LABELS = 20_000
_OUTWARD = np.array([-1, -1, 1, 1])


@dataclass(frozen=True)
class _Splitter:
    """The ways to split groups, and the labels by which they are judged, as `counting_units` gives them."""

    crs: str
    labels: LabelTable
    complete: Any

    @cached_property
    def classes(self) -> Ints:
        return np.unique(self.labels.values, return_inverse=True)[1]

    @cached_property
    def centres(self) -> Floats:
        bounds = self.labels.bounds
        return np.asarray((bounds[:, :2] + bounds[:, 2:]) / 2)

    def inside(self, shape: Any, rows: Ints) -> Bools:
        return np.asarray(shapely.contains_xy(shape, *self.centres[rows].T))

    def within(self, shape: Any) -> Ints:
        """A label counts where its centre lies."""
        rows = self.labels.rows_near(shape.bounds)
        return np.asarray(rows[self.inside(shape, rows)])

    def holdable(self, rows: Ints) -> Bools:
        return np.ones(len(rows), bool) if self.complete.is_empty else self.inside(self.complete, rows)

    def eligible(self, shape: Any) -> Any:
        return shape if self.complete.is_empty else shapely.intersection(shape, self.complete)

    def tally(self, rows: Ints) -> Floats:
        return np.bincount(self.classes[rows], minlength=self.classes.max() + 1).astype(float)

    def counts(self, regions: Regions) -> Floats:
        """(3, classes) labels in each split."""
        counts = np.zeros((3, self.classes.max() + 1))
        for shape, split in zip(regions.shapes, regions.splits, strict=True):
            counts[split] += self.tally(self.within(shape))
        return counts

    def divide(self, group: Group, held: dict[int, Any]) -> list[Region]:
        """Hold out these shapes, as far as they are eligible. The rest of the group is for training."""
        held = {split: self.eligible(shape) for split, shape in held.items()}
        rest = shapely.difference(group.area, shapely.union_all([shapely.Polygon(), *held.values()]))
        return [(rest, TRAIN), *((shapely.intersection(shape, group.area), s) for s, shape in held.items())]

    def by_scene(self, groups: Sequence[Group], settled: Floats, target: Floats) -> Regions:
        owned = [self.within(group.area) for group in groups]
        holdable = np.array([self.tally(rows[self.holdable(rows)]) for rows in owned])
        fixed = settled.copy()
        fixed[TRAIN] += self.tally(np.concatenate(owned)) - holdable.sum(axis=0)
        pairs = []
        for group, split in zip(groups, choose_scenes(holdable, fixed, target).tolist(), strict=True):
            pairs += self.divide(group, {} if split == TRAIN else {split: group.area})
        return regions_from(pairs)

    def by_region(self, groups: Sequence[Group], _settled: Floats, target: Floats) -> Regions:
        return regions_from([pair for group in groups for pair in self.divide(group, self.corners(group, target))])

    def corners(self, group: Group, target: Floats) -> dict[int, Any]:
        frame, side, eligible = group.frame, group.patch_px, self.eligible(group.area)
        rows = self.within(group.area)
        rows = rows[:: len(rows) // _MOST_LABELS + 1]
        holdable = self.holdable(rows)
        if not holdable.any():
            return {}
        outer, scene = whole_pixels(shapely.bounds(frame.to_pixels([eligible, group.area], self.crs)).round(2))
        bounds = bounds_of(self.labels.packed[rows], lambda xy: frame.points_to_pixels(xy, self.crs))
        # Ground far from every label has probably not been looked at, and would only spoil the scores.
        extent = np.array([*bounds[holdable, :2].min(axis=0), *bounds[holdable, 2:].max(axis=0)], np.int64)
        extent += _OUTWARD * (side // 2)
        extent = np.where((outer - extent) * _OUTWARD < side, outer, extent)
        chosen = choose_corners(
            bounds,
            frame.points_to_pixels(self.centres[rows], self.crs),
            self.classes[rows],
            holdable,
            extent=extent,
            scene=scene,
            seams=whole_pixels(shapely.bounds(frame.to_pixels(group.footprints, self.crs)).round(2)),
            side=side,
            target=target,
        )
        # Outer edges reach past the ground, so that rounding leaves no hairline of training ground there.
        return {
            split: frame.to_world(shapely.box(*(box + 2 * _OUTWARD * (box == outer))), self.crs)
            for split, box in chosen.items()
        }

    def keeps_limit(self, counts: Floats, target: Floats) -> bool:
        return bool(counts[VAL:].sum() <= held_out_limit(target) * counts.sum())

    def propose(self, groups: Sequence[Group], settled: Regions, target: Floats) -> Regions:
        """The first way that works: by scene, then by region, then both again with no test split."""
        before = self.counts(settled)
        targets = [target]
        if target[VAL] and target[TEST]:
            targets.append(np.array([1 - target[VAL], target[VAL], 0]))
        for aim in targets if target[TRAIN] < 1 else []:
            # Whole scenes come in coarse steps: at first they must give each split half of its share.
            for way, least in ((self.by_scene, 0.5), (self.by_region, 0.0), (self.by_scene, 0.0)):
                regions = way(groups, before, aim)
                counts = (before + self.counts(regions)).sum(axis=1)
                shares = counts / max(counts.sum(), 1)
                filled = ((shares > 0) & (shares >= least * aim))[aim > 0].all()
                # Regions keep to the limit group by group, as far as the labels that they look at can tell.
                if filled and (way == self.by_region or self.keeps_limit(counts, target)):
                    return regions
        return regions_from([(group.area, TRAIN) for group in groups])


def split_new_ground(
    scenes: Sequence[Scene],
    placed: Sequence[PlacedLabels],
    *,
    labels: LabelTable,
    complete: Any,
    crs: str,
    stored: Regions,
    spec: SamplingSpec,
) -> tuple[Regions, Regions]:
    """Regions for the ground that `stored` does not cover: the labelled ground, and the rest.

    Stored ground never moves. The seed and the strategy play no part.
    """
    new, fresh, joining = Regions(), [], []
    unlabelled: list[Region] = []
    for group in scene_groups(scenes, placed, crs, spec.patch_size_px):
        near = stored[stored.tree.query(group.area)]
        near = near[shapely.area(shapely.intersection(near.shapes, group.area)) > group.pixel_area / 2]
        if not len(near):
            if group.is_labelled:
                fresh.append(group)
            else:
                unlabelled.append((group.area, TRAIN))
            continue
        rest = parts_of(shapely.difference(group.area, shapely.union_all(near.shapes)))
        rest = rest[shapely.area(rest) > 0.1 * shapely.length(rest) * math.sqrt(group.pixel_area)]  # No hairlines.
        if len(rest):
            joining.append((replace(group, area=shapely.union_all(rest)), set(near.splits.tolist())))
    if not len(labels) or not (fresh or joining):
        return new, regions_from(unlabelled + [(group.area, TRAIN) for group, _ in joining])

    groups, target = fresh + [group for group, _ in joining], np.array(spec.split) / 100
    splitter = _Splitter(crs, counting_units(labels, groups, stored), complete)
    for group, splits in joining:
        # A scene joins the split of those that it adjoins, unless that would hold too much out.
        joined = regions_from([(group.area, min(splits))])
        if not len(splitter.within(group.area)) and len(splits) > 1:
            unlabelled.append((group.area, TRAIN))
        elif len(splits) == 1 and (
            TRAIN in splits or splitter.keeps_limit(splitter.counts(stored + new + joined), target)
        ):
            new += joined
        else:
            fresh.append(group)
    if fresh:
        new += splitter.propose(fresh, stored + new, target)
    return new, regions_from(unlabelled)
