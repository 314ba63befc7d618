"""What a plan builds on, and what no slider changes: the labels and the splits on each scene's grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import cKDTree

from patchwright.arrays import Ints
from patchwright.imagery.scene import Scene
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.ground import Ground, members
from patchwright.sampling.merge import point_tree
from patchwright.sampling.pieces import Pieces
from patchwright.sampling.regions import Regions


@dataclass(frozen=True, eq=False)
class Layout:
    #: Of the regions.
    crs: str
    placed: tuple[PlacedLabels, ...]
    regions: Regions
    #: The regions that are not stored in the project yet.
    provisional: Regions
    grounds: tuple[Ground, ...]
    pieces: Pieces

    @cached_property
    def scenes(self) -> tuple[Scene, ...]:
        return tuple(labels.scene for labels in self.placed)

    @cached_property
    def ground_scene(self) -> Ints:
        return np.array([ground.scene for ground in self.grounds], np.int64)

    @cached_property
    def ground_split(self) -> Ints:
        return np.array([ground.split for ground in self.grounds], np.int64)

    @cached_property
    def extents(self) -> Ints:
        """The width and height of each ground's scene."""
        sizes: Ints = np.array([(scene.width, scene.height) for scene in self.scenes])
        return sizes[self.ground_scene]

    @cached_property
    def centre_trees(self) -> dict[int, cKDTree]:
        """The centres of the pieces on each ground."""
        return {owner: point_tree(self.pieces.centre.take(rows, axis=0)) for owner, rows in members(self.pieces.ground)}

    def settle(self, origins: Ints, keep: Ints, owners: Ints, size: int) -> Ints:
        """Shift windows to hold their `keep` boxes, then clamp them to their ground and, last, to their scene.

        The clamp is equations 1 and 2 of the sampling paper, x' = min(max(x, S/2), W - S/2), for the window's
        corner. `owners` is the ground of each window.
        """
        origins = np.clip(origins, keep[:, 2:] - size, keep[:, :2])
        limits: Ints = np.array([ground.box for ground in self.grounds])[owners]
        first, last = limits[:, :2], limits[:, 2:] - size
        origins = np.minimum(origins, last)
        origins = np.maximum(origins, first)
        irregular = np.flatnonzero(np.array([not ground.is_rectangle for ground in self.grounds])[owners])
        for owner, rows in members(owners[irregular]):
            rows = irregular[rows]
            origins[rows] = self.grounds[owner].pull_in(origins[rows], keep[rows], size)
        last = self.extents[owners] - size
        origins = np.minimum(origins, last)
        return np.maximum(origins, 0).astype(np.int64, copy=False)

    def distinct(self, owners: Ints, origins: Ints) -> Ints:
        """The first row of each different window, by ground, then row, then column."""
        width, height = self.extents.max(axis=0) + 1
        return np.unique((owners.astype(np.int64) * height + origins[:, 1]) * width + origins[:, 0], return_index=True)[
            1
        ]

    @cached_property
    def class_counts(self) -> Ints:
        """(3 splits, 256 values): the visible pieces of each class."""
        cells = (self.ground_split[self.pieces.ground] * 256 + self.pieces.value)[self.pieces.visible]
        return np.bincount(cells, minlength=3 * 256).reshape(3, 256)

    @cached_property
    def repeated_objects(self) -> int:
        """How many labels more than one scene shows entirely."""
        return int(np.count_nonzero(np.bincount(self.pieces.label[self.pieces.entire & (self.pieces.part == 0)]) > 1))

    @cached_property
    def world_tree(self) -> shapely.STRtree:
        """The grounds in the project's CRS."""
        return shapely.STRtree([self.scenes[ground.scene].to_world(ground.core, self.crs) for ground in self.grounds])

    @cached_property
    def shared_pixels(self) -> int:
        """Pixels of ground that lie in two splits, within a scene or across overlapping ones.

        A patch shows its own ground alone, so patches share no more than this.
        """
        shapes = self.world_tree.geometries
        pixels_per_unit = np.array([ground.core.area for ground in self.grounds]) / shapely.area(shapes)
        first, second = self.world_tree.query(shapes)
        across = self.ground_split[first] < self.ground_split[second]
        first, second = first[across], second[across]
        shared = shapely.area(shapely.intersection(shapes[first], shapes[second]))
        return round(float((shared * np.maximum(pixels_per_unit[first], pixels_per_unit[second])).sum()))
