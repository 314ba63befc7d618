"""What a split is made of: groups of scenes that belong together, and labels in countable units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from patchwright.arrays import Shapes
from patchwright.geometry import boxes
from patchwright.imagery.scene import Scene
from patchwright.labels.packing import bounds_of, single_polygons, unpacked
from patchwright.labels.placed import PlacedLabels
from patchwright.labels.table import LabelTable
from patchwright.sampling.ground import members
from patchwright.sampling.regions import Regions

#: A polygon longer than this many patches counts once for each patch-sized cell that it touches.
_LARGE_PATCHES = 3
_MOST_CELLS = 20_000


@dataclass(frozen=True)
class Group:
    """Scenes that overlap or share an object, and so are split together. Shapes are in the project's CRS."""

    #: The largest of them; regions are rectangles of its pixels.
    frame: Scene
    patch_px: int
    footprints: Shapes
    #: The ground to assign.
    area: Any
    pixel_area: float
    is_labelled: bool


def scene_groups(scenes: Sequence[Scene], placed: Sequence[PlacedLabels], crs: str, patch_px: int) -> list[Group]:
    """Tiles of one mosaic come out as one group: split one by one, they would make a chessboard of cut objects."""
    footprints = np.array([scene.footprint(crs) for scene in scenes], dtype=object)
    areas = shapely.area(footprints)
    pixel_areas = areas / [scene.width * scene.height for scene in scenes]
    pairs = shapely.STRtree(footprints).query(footprints, predicate="intersects")
    overlap = shapely.area(shapely.intersection(*footprints[pairs])) > pixel_areas[pairs[0]] / 2
    crossing = [set(labels.rows[labels.crossing].tolist()) for labels in placed]
    sharing = [not crossing[first].isdisjoint(crossing[second]) for first, second in pairs.T.tolist()]
    linked = pairs[:, overlap | np.array(sharing, bool)]
    owners = connected_components(coo_matrix((np.ones(linked.shape[1]), linked), (len(scenes),) * 2), directed=False)[1]
    groups = []
    for _, rows in members(owners):
        largest = int(rows[np.argmax(areas[rows])])
        groups.append(
            Group(
                frame=scenes[largest],
                patch_px=math.ceil(patch_px * placed[largest].scene.scale),
                footprints=footprints[rows],
                area=shapely.union_all(footprints[rows]),
                pixel_area=pixel_areas[largest],
                is_labelled=any(len(placed[index].on_scene) for index in rows.tolist()),
            )
        )
    return sorted(groups, key=lambda group: group.area.bounds)  # The order of adding makes no difference.


def counting_units(labels: LabelTable, groups: Sequence[Group], stored: Regions) -> LabelTable:
    """The labels as single polygons, with large ones as cells, so that dissolved and wall-to-wall labels split too."""
    parts, owners = single_polygons(labels.packed)
    ground = shapely.total_bounds([*(group.area for group in groups), *stored.shapes])
    bounds = np.clip(
        labels.bounds if parts is labels.packed else bounds_of(parts), np.tile(ground[:2], 2), np.tile(ground[2:], 2)
    )
    sides = bounds[:, 2:] - bounds[:, :2]
    patch = float(np.median([group.patch_px * math.sqrt(group.pixel_area) for group in groups]))
    large = (sides.max(axis=1) > _LARGE_PATCHES * patch) & (sides.min(axis=1) > 0)
    if not large.any() and len(parts) == len(labels):
        return labels
    cell = max(patch, math.sqrt(sides[large].prod(axis=1).sum() / _MOST_CELLS))
    shapes, rows = [parts[~large]], [owners[~large]]
    for index in np.flatnonzero(large):
        counts = np.ceil(sides[index] / cell).astype(int)
        corners = bounds[index, :2] + np.indices(counts).reshape(2, -1).T * sides[index] / counts
        cells = boxes(np.hstack([corners, corners + sides[index] / counts]))
        shapes.append(cells[shapely.STRtree(cells).query(unpacked(parts[[index]])[0], predicate="intersects")])
        rows.append(np.full(len(shapes[-1]), owners[index]))
    return LabelTable.of(np.concatenate(shapes), labels.values[np.concatenate(rows)])
