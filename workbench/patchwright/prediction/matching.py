"""Matching predicted objects with labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Ints, Mask, Shapes
from patchwright.geometry import polygon_parts
from patchwright.labels.placed import PlacedLabels
from patchwright.outlining import numbered, outlined
from patchwright.sampling.ground import members

_MATCHING_IOU = 0.5


@dataclass(frozen=True, eq=False)
class TileObjects:
    """What was predicted on the scored pixels of one tile, in its scene's pixels."""

    shapes: Shapes
    values: Ints
    #: Which of them may go on in another tile.
    on_rim: Bools
    #: The scored pixels, as polygons.
    scored: Shapes

    @classmethod
    def of(cls, predicted: Mask, scored: Bools, col: int, row: int) -> "TileObjects":
        classes, ground = predicted * scored, scored.view(np.uint8)
        objects = outlined(numbered(classes), classes, classes, col, row)
        box = shapely.box(col, row, col + scored.shape[1], row + scored.shape[0])
        parts = np.array([box]) if scored.all() else outlined(numbered(ground), ground, ground, col, row).shapes
        rim = shapely.total_bounds(parts) if len(parts) else box.bounds
        on_rim = np.asarray(np.any(shapely.bounds(objects.shapes).reshape(-1, 4) == rim, axis=1))
        return cls(objects.shapes, objects.values, on_rim, parts)


def count_objects(tiles: Sequence[TileObjects], labels: PlacedLabels, least_px: int) -> Ints:
    """(256 class values, 3): the labelled, predicted and matched objects on the tiles of one ground.

    Each polygon of a label is one object, as far as it lies on scored pixels. Neither side counts smaller crumbs.
    """
    counts = np.zeros((256, 3), np.int64)
    ground = shapely.union_all(np.concatenate([tile.scored for tile in tiles]))
    if ground.is_empty:
        return counts
    shapes, values, on_rim = (
        np.concatenate([getattr(t, name) for t in tiles]) for name in ("shapes", "values", "on_rim")
    )
    near = np.sort(labels.near(np.array([ground.bounds]))[1])
    truth, owners = polygon_parts(_clipped(shapely.make_valid(labels.pixels(near)), ground))
    for value, rows in members(np.concatenate([labels.values[near[owners]], values])):
        own, found = truth[rows[rows < len(truth)]], rows[rows >= len(truth)] - len(truth)
        cut: Bools = on_rim[found]
        drawn: Shapes = shapes[found]
        joined = polygon_parts(np.array([shapely.union_all(drawn[cut])], object))[0]
        predicted = np.concatenate([drawn[~cut], joined])
        own, predicted = (side[shapely.area(side) >= max(least_px, 1)] for side in (own, predicted))
        counts[value] = len(own), len(predicted), count_matches(own, predicted)
    return counts


def _clipped(shapes: Shapes, ground: Any) -> Shapes:
    shapely.prepare(ground)
    across = ~shapely.contains(ground, shapes)
    shapes[across] = shapely.intersection(shapes[across], ground)
    return shapes


def count_matches(labelled: Shapes, predicted: Shapes) -> int:
    """Pairs of valid polygons with an IoU of at least 0.5, the best first; none is in two pairs."""
    first, second = shapely.STRtree(predicted).query(labelled)
    areas = np.array([shapely.area(labelled)[first], shapely.area(predicted)[second]])
    possible = areas.min(axis=0) >= _MATCHING_IOU * areas.max(axis=0)
    first, second, areas = first[possible], second[possible], areas[:, possible]
    shared = shapely.area(shapely.intersection(labelled[first], predicted[second]))
    iou = shared / (areas.sum(axis=0) - shared)
    taken: tuple[set[int], set[int]] = set(), set()
    for pair in np.argsort(-iou, kind="stable")[: np.count_nonzero(iou >= _MATCHING_IOU - 1e-9)]:
        if first[pair] not in taken[0] and second[pair] not in taken[1]:
            taken[0].add(first[pair])
            taken[1].add(second[pair])
    return len(taken[0])
