"""Dividing the ground into training, validation and test regions, before any patch is placed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.columns import Columns
from patchwright.geometry import parts_of, whole_pixels
from patchwright.imagery.scene import Scene
from patchwright.labels.placed import PlacedLabels
from patchwright.labels.table import LabelTable
from patchwright.sampling.balance import choose_corners, choose_scenes, held_out_limit
from patchwright.sampling.spec import TEST, TRAIN, VAL, SamplingSpec

#: Labels looked at when a group is cut into regions.
_MOST_LABELS = 20_000
_OUTWARD = np.array([-1, -1, 1, 1])
Region = tuple[Any, int]


@dataclass(frozen=True, eq=False)
class Regions(Columns):
    """Polygons in the project's CRS that do not overlap, each with its split."""

    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))
    splits: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __add__(self, other: "Regions") -> "Regions":
        return Regions.joined([self, other])

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    @cached_property
    def fingerprint(self) -> bytes:
        return b"".join(shapely.to_wkb(self.shapes)) + self.splits.tobytes()


def regions_from(pairs: Sequence[Region]) -> Regions:
    shapes = np.array([shapely.union_all(parts_of(shape)) for shape, _ in pairs], dtype=object)
    regions = Regions(shapes, np.array([split for _, split in pairs], np.int64))
    return regions[~shapely.is_empty(shapes)]


@dataclass(frozen=True)
class _Group:
    """Scenes that overlap, and so are split together."""

    #: The largest of them; regions are rectangles of its pixels.
    frame: Scene
    patch_px: int
    area: Any
    pixel_area: float
    #: The labels on the group, as rows of the label table.
    rows: Ints


def _groups(scenes: Sequence[Scene], placed: Sequence[PlacedLabels], crs: str, patch_px: int) -> list[_Group]:
    footprints = np.array([scene.footprint(crs) for scene in scenes], dtype=object)
    areas = shapely.area(footprints)
    pixel_areas = areas / [scene.width * scene.height for scene in scenes]
    first, second = shapely.STRtree(footprints).query(footprints, predicate="intersects")
    overlap = shapely.area(shapely.intersection(footprints[first], footprints[second])) > pixel_areas[first] / 2
    links = coo_matrix((overlap[overlap], (first[overlap], second[overlap])), (len(scenes), len(scenes)))
    count, owners = connected_components(links, directed=False)
    groups = []
    for owner in range(count):
        members = np.flatnonzero(owners == owner).tolist()
        largest = members[np.argmax(areas[members])]
        rows = np.sort(np.concatenate([placed[index].rows[placed[index].on_scene] for index in members]))
        rows = rows[np.diff(rows, prepend=-1) > 0]
        side = math.ceil(patch_px * placed[largest].scene.scale)
        area = shapely.union_all(footprints[members])
        groups.append(_Group(scenes[largest], side, area, pixel_areas[largest], rows))
    return sorted(groups, key=lambda group: group.area.bounds)  # The order of adding makes no difference.


@dataclass(frozen=True)
class _Splitter:
    """The ways to split groups, and the labels by which they are judged."""

    crs: str
    labels: LabelTable
    complete: Any

    @cached_property
    def classes(self) -> Ints:
        return np.unique(self.labels.values, return_inverse=True)[1]

    @cached_property
    def centres(self) -> Floats:
        bounds = shapely.bounds(self.labels.shapes)
        return np.asarray((bounds[:, :2] + bounds[:, 2:]) / 2)

    def inside(self, shape: Any, rows: Ints) -> Bools:
        return np.asarray(shapely.contains_xy(shape, *self.centres[rows].T))

    def own(self, group: _Group) -> Ints:
        """A label counts where its centre lies."""
        return group.rows[self.inside(group.area, group.rows)]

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
            rows = self.labels.tree.query(shape)
            counts[split] += self.tally(rows[self.inside(shape, rows)])
        return counts

    def divide(self, group: _Group, held: dict[int, Any]) -> list[Region]:
        """Hold out these shapes, as far as they are eligible. The rest of the group is for training."""
        held = {split: self.eligible(shape) for split, shape in held.items()}
        rest = shapely.difference(group.area, shapely.union_all([shapely.Polygon(), *held.values()]))
        return [(rest, TRAIN), *((shapely.intersection(shape, group.area), s) for s, shape in held.items())]

    def by_scene(self, groups: Sequence[_Group], settled: Floats, target: Floats) -> Regions:
        owned = [self.own(group) for group in groups]
        holdable = np.array([self.tally(rows[self.holdable(rows)]) for rows in owned])
        fixed = settled.copy()
        fixed[TRAIN] += self.tally(np.concatenate(owned)) - holdable.sum(axis=0)
        pairs = []
        for group, split in zip(groups, choose_scenes(holdable, fixed, target).tolist(), strict=True):
            pairs += self.divide(group, {} if split == TRAIN else {split: group.area})
        return regions_from(pairs)

    def by_region(self, groups: Sequence[_Group], _settled: Floats, target: Floats) -> Regions:
        return regions_from([pair for group in groups for pair in self.divide(group, self.corners(group, target))])

    def corners(self, group: _Group, target: Floats) -> dict[int, Any]:
        frame, side, eligible = group.frame, group.patch_px, self.eligible(group.area)
        rows = self.own(group)
        rows = rows[:: len(rows) // _MOST_LABELS + 1]
        holdable = self.holdable(rows)
        if not holdable.any():
            return {}
        outer, scene = whole_pixels(shapely.bounds(frame.to_pixels([eligible, group.area], self.crs)).round(2))
        bounds = shapely.bounds(frame.to_pixels(self.labels.shapes[rows], self.crs))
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
            side=side,
            target=target,
        )
        # Outer edges reach past the ground, so that rounding leaves no hairline of training ground there.
        return {
            split: frame.to_world(shapely.box(*(box + 2 * _OUTWARD * (box == outer))), self.crs)
            for split, box in chosen.items()
        }

    def propose(self, groups: Sequence[_Group], settled: Regions, target: Floats) -> Regions:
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
                if filled and (way == self.by_region or 1 - shares[TRAIN] <= held_out_limit(target)):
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
    grown: list[Region] = []
    fresh: list[_Group] = []
    unlabelled: list[Region] = []
    for group in _groups(scenes, placed, crs, spec.patch_size_px):
        near = stored[stored.tree.query(group.area)]
        near = near[shapely.area(shapely.intersection(near.shapes, group.area)) > group.pixel_area / 2]
        if len(near):  # A new scene that overlaps settled ground joins its split.
            rest = parts_of(shapely.difference(group.area, shapely.union_all(near.shapes)))
            rest = rest[shapely.area(rest) > 0.1 * shapely.length(rest) * math.sqrt(group.pixel_area)]
            grown.append((shapely.union_all(rest), near.splits[0] if len(set(near.splits)) == 1 else TRAIN))
        elif len(group.rows):
            fresh.append(group)
        else:
            unlabelled.append((group.area, TRAIN))
    new = regions_from(grown)
    if fresh:
        new += _Splitter(crs, labels, complete).propose(fresh, stored + new, np.array(spec.split) / 100)
    return new, regions_from(unlabelled)
