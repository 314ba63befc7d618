"""Labels on one scene's pixel grid, and the masks that they give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from patchwright.arrays import BACKGROUND, IGNORE, UNVERIFIED, Bools, Floats, Image, Ints, Mask, Shapes
from patchwright.geometry import apply, apply_bounds, apply_points, burn, parts_of, polygon_parts, reproject, same_crs
from patchwright.imagery.scene import Scene
from patchwright.labels.box_tree import Index
from patchwright.labels.content import IGNORED, REJECTED, Content
from patchwright.labels.layered import Layered
from patchwright.labels.packing import bounds_of, ring_of
from patchwright.labels.pruning import Pruner, pruned
from patchwright.labels.table import LabelTable

#: Labels this far off a scene still keep background patches away: the largest patch's buffer reaches 425 px.
_MARGIN_PX = 430
#: Of a label that is burnt whole.
_MOST_VERTICES = 200
_NOTHING = shapely.STRtree([])


@dataclass(frozen=True, eq=False)
class PlacedLabels:
    """The labels on and around a scene, as parallel columns in order of id."""

    scene: Scene
    #: Rows of the project's label table.
    rows: Ints
    #: In the scene's CRS. Masks are burnt from these, so they equal GDAL's even where an edge meets a pixel centre.
    table: LabelTable
    tree: Index
    #: Each class value's place in the order of painting.
    ranks: Ints
    #: The complete areas on the scene as one shape in pixels, which may be empty.
    complete: Any
    #: A tree of the proposals that were rejected, in pixels.
    rejected: Any
    #: The same of ground that is to be ignored.
    ignored: Any

    @property
    def values(self) -> Ints:
        return self.table.values

    def pixels(self, indices: Ints) -> Shapes:
        """Copies of some labels on the pixel grid."""
        return np.asarray(apply(~self.scene.transform, self.table.shapes_at(indices)))

    def near(self, bounds: Ints | Floats) -> Ints:
        """(2, pairs): indices of (n, 4) boxes in pixels, and of the labels that may reach into each."""
        return np.asarray(self.tree.near(apply_bounds(self.scene.transform, bounds)))

    @cached_property
    def bounds(self) -> Floats:
        """(n, 4), in pixels."""
        matrix = ~self.scene.transform
        if matrix.is_rectilinear:
            return apply_bounds(matrix, self.table.bounds)
        return bounds_of(self.table.packed, self.to_pixels)

    def to_pixels(self, xy: Floats) -> Floats:
        return apply_points(~self.scene.transform, xy)

    @cached_property
    def _inside(self) -> Bools:
        left, top, right, bottom = self.bounds.T
        return np.asarray((left >= 0) & (top >= 0) & (right <= self.scene.width) & (bottom <= self.scene.height))

    @cached_property
    def _across(self) -> tuple[Ints, Floats]:
        """The labels that reach over the scene's edge, and each one's area on the scene."""
        left, top, right, bottom = self.bounds.T
        reaching = (right > 0) & (bottom > 0) & (left < self.scene.width) & (top < self.scene.height)
        if not len(rows := np.flatnonzero(reaching & ~self._inside)):
            return rows, np.empty(0)
        areas = shapely.area(shapely.intersection(shapely.make_valid(self.pixels(rows)), self.scene.outline))
        return rows[areas > 0.25], areas[areas > 0.25]

    @property
    def crossing(self) -> Ints:
        return self._across[0]

    @cached_property
    def on_scene(self) -> Ints:
        """Indices of the labels that have area on the scene itself."""
        found = self._inside.copy()
        found[self.crossing] = True
        return np.flatnonzero(found)

    @cached_property
    def is_labelled(self) -> bool:
        """Whether someone has worked on this scene, as opposed to labels reaching in from its neighbour."""
        if self._inside.any():
            return True
        rows, areas = self._across
        mostly_here = areas > np.minimum(0.9 * shapely.area(self.pixels(rows)), 0.01 * self.scene.outline.area)
        return bool(mostly_here.any())

    @cached_property
    def labelled_share(self) -> float:
        """How much of the scene the box around all its labels takes up."""
        left, top, right, bottom = (edge[self.on_scene] for edge in self.bounds.T)
        box = shapely.box(left.min(), top.min(), right.max(), bottom.max()) if len(left) else shapely.Polygon()
        return float(box.intersection(self.scene.outline).area / self.scene.outline.area)

    def mask(self, col: float, row: float, width: int, height: int) -> Mask:
        """Burn every label by the pixel-centre rule. Other ground is background or unverified."""
        window = shapely.box(col, row, col + width, row + height)
        trusted = shapely.intersection(self.complete, window)
        mask = np.full((height, width), UNVERIFIED, np.uint8)
        if trusted.area >= window.area:
            mask[:] = BACKGROUND
        elif trusted.area:
            mask[burn(parts_of(trusted), col, row, width, height)] = BACKGROUND
        for tree, code in ((self.rejected, BACKGROUND), (self.ignored, IGNORE)):
            near = tree.geometries[tree.query(window)] if len(tree) else ()
            if len(near) and len(parts := polygon_parts(shapely.clip_by_rect(near, *window.buffer(1).bounds))[0]):
                mask[burn(parts, col, row, width, height)] = code
        self._paint(mask, col, row, self.values)
        return mask

    def indices(self, col: float, row: float, width: int, height: int) -> Image:
        """Which label each pixel of the mask shows, or -1."""
        indices = np.full((height, width), -1, np.int32)
        self._paint(indices, col, row, None)
        return indices

    def _paint(self, canvas: Image, col: float, row: float, values: Ints | None) -> None:
        """With no values, each label's index."""
        window = np.array([[col, row, col + canvas.shape[1], row + canvas.shape[0]]])
        if len(near := self.near(window)[1]):
            near = near[np.lexsort((near, self.ranks[self.values[near]]))]
            box = apply_bounds(self.scene.transform, np.add(window, [-2, -2, 2, 2]))[0]
            if shapes := list(self._to_burn(near, near if values is None else values[near], box)):
                rasterize(shapes, out=canvas, transform=self.scene.transform @ Affine.translation(col, row))

    @cached_property
    def _pruners(self) -> dict[int, Pruner]:
        return {}

    def _to_burn(self, indices: Ints, values: Ints, box: Floats) -> Iterator[tuple[Any, int]]:
        """Shapes that equal these labels within a box of the scene's CRS, with their values."""
        for index, value, cell in zip(indices.tolist(), values.tolist(), self.table.packed[indices], strict=True):
            if isinstance(cell, bytes):
                ring = ring_of(cell)
                yield (
                    {
                        "type": "Polygon",
                        "coordinates": [pruned(ring, box) if len(ring) > _MOST_VERTICES else ring.tolist()],
                    },
                    value,
                )
            elif shapely.get_num_coordinates(cell) <= _MOST_VERTICES:
                yield cell, value
            else:
                if index not in self._pruners:
                    self._pruners[index] = Pruner(cell)
                yield from ((part, value) for part in self._pruners[index].within(box))


@dataclass(frozen=True, eq=False)
class _PartOfTree:
    """A tree of all labels, standing in for one of some sorted rows."""

    tree: Index
    rows: Ints

    def near(self, bounds: Floats) -> Ints:
        box, row = self.tree.near(bounds) if len(self.rows) else np.empty((2, 0), np.int64)
        index = np.searchsorted(self.rows, row).clip(max=len(self.rows) - 1)
        return np.stack([box, index])[:, self.rows[index] == row]


def place_labels(scene: Scene, content: Content) -> PlacedLabels:
    """Put the labels and the union of the complete areas on a scene's grid."""
    labels, crs = content.labels.table, content.crs
    reach = scene.footprint(crs, margin_px=_MARGIN_PX)
    if not np.isfinite(reach.bounds).all():  # The margin of a very coarse scene can leave the globe.
        reach = scene.footprint(crs)
    tree, rows = labels.tree, labels.rows_near(reach.bounds)
    table = labels if len(rows) == len(labels) else labels[rows]
    if not same_crs(crs, scene.crs):
        table = table.moved(lambda shapes: reproject(shapes, crs, scene.crs))
        tree = table.tree
    elif table is not labels:
        tree = _PartOfTree(tree, rows)
    complete = scene.clip(content.complete, crs)

    def marked(layer: Layered, value: int) -> Any:
        if not layer.counts[value]:
            return _NOTHING
        near = layer.near(reach.bounds)
        return shapely.STRtree(shapely.make_valid(scene.to_pixels(near.shapes_at(near.values == value), crs)))

    rejected, ignored = marked(content.reviewed, REJECTED), marked(content.areas, IGNORED)
    return PlacedLabels(scene, rows, table, tree, content.ranks, complete, rejected, ignored)
