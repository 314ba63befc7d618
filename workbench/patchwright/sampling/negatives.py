"""Hard negatives: a background patch on each proposal that was rejected."""

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.geometry import boxes, polygon_parts, whole_pixels
from patchwright.sampling.chance import keyed_uniform
from patchwright.sampling.ground import window_bounds
from patchwright.sampling.layout import Layout
from patchwright.sampling.plan import Patches
from patchwright.sampling.spec import BACKGROUND_PATCH, SamplingSpec


def hard_negatives(layout: Layout, vetoes: Shapes, spec: SamplingSpec) -> Patches:
    """Placed and jittered like object patches. A rejection that was labelled or vetoed since gets none."""
    size = spec.patch_size_px
    rows = [np.empty((0, 7), np.int64)]
    for index, ground in enumerate(layout.grounds):
        if len(layout.placed[ground.scene].rejected):
            found = _pins_and_boxes(layout, index, vetoes)
            rows.append(np.column_stack([np.full(len(found), index), found]))
    table = np.concatenate(rows)
    owners, pins, keep = table[:, 0], table[:, 1:3], table[:, 3:]
    too_large = (keep[:, 2:] - keep[:, :2]).max(axis=1) > size
    keep[too_large] = window_bounds(pins[too_large], 1)
    chance = np.column_stack([keyed_uniform(spec.seed, *pins.T, axis) for axis in (0, 1)])
    origins = pins - size // 2 + np.rint((2 * chance - 1) * spec.jitter).astype(np.int64)
    return Patches.at(layout, owners, layout.settle(origins, keep, owners, size), BACKGROUND_PATCH, pins)


def _pins_and_boxes(layout: Layout, index: int, vetoes: Shapes) -> Ints:
    """For each rejection on a ground: the column and row of a pixel in it, and its box."""
    ground = layout.grounds[index]
    labels = layout.placed[ground.scene]
    near = labels.rejected.geometries[np.sort(labels.rejected.query(ground.shape))]
    shapes = polygon_parts(shapely.intersection(shapely.make_valid(near), ground.shape))[0]
    shapes = shapes[shapely.area(shapes) >= 1]
    points = shapely.point_on_surface(shapes)
    pins = shapely.get_coordinates(points).astype(np.int64)
    pin, label = labels.near(window_bounds(pins, 1))
    free = np.ones(len(pins), bool)
    free[pin[shapely.intersects(labels.pixels(label), boxes(window_bounds(pins[pin], 1)))]] = False
    free[shapely.STRtree(vetoes).query(labels.scene.to_world(points, layout.crs), predicate="intersects")[0]] = False
    return np.column_stack([pins, whole_pixels(shapely.bounds(shapes).reshape(-1, 4))])[free]
