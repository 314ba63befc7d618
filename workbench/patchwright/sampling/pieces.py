"""Labels cut into single polygons on single grounds, each with the point that anchors its patch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.columns import Columns, take
from patchwright.geometry import apply, apply_points, burn, whole_pixels
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import survey
from patchwright.labels import packing
from patchwright.labels.packing import Packed, single_polygons, unpacked
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.ground import NEIGHBOURS, Ground
from patchwright.sampling.shoelace import Outlines

_SEARCH_PX = 512


@dataclass(frozen=True, eq=False)
class Pieces(Columns):
    """Coordinates are pixels of the working grid, x first. Whole numbers have 32 bits, since there may be millions."""

    ground: Ints
    #: Row of the label table, and which of that label's pieces this is.
    label: Ints
    part: Ints
    value: Ints
    #: In the scene's CRS, unlike the rest.
    shape: Packed
    area_px: Floats
    box: Ints
    #: The box around all pieces of the label on this ground.
    label_box: Ints
    #: Whether this ground holds all that the imagery shows of the label.
    entire: Bools
    #: The centroid where it lies inside, else another point of the surface.
    centre: Floats
    #: A pixel of the object that has imagery; (-1, -1) where there is none.
    pin: Ints

    @property
    def visible(self) -> Bools:
        return np.asarray(self.pin[:, 0] >= 0)


def cut_pieces(grounds: Sequence[Ground], placed: Sequence[PlacedLabels], crs: str, reader: Reader) -> Pieces:
    footprints = shapely.STRtree([labels.scene.footprint(crs) for labels in placed])
    blocks = []
    for index, ground in enumerate(grounds):
        labels = placed[ground.scene]
        near = np.flatnonzero(ground.may_touch(labels.bounds))
        imagery = cache(partial(_imagery_around, labels.scene, footprints, crs))
        blocks += [
            (index, ground, labels, near[rows], imagery, reader) for rows in packing.blocks(labels.table.packed[near])
        ]
    # On small blocks, threads would only hand Python's lock to and fro.
    threads = min(4, os.cpu_count() or 1) if sum(len(block[3]) for block in blocks) > 50 * len(blocks) else 1
    with ThreadPoolExecutor(threads, thread_name_prefix="pieces") as pool:
        return Pieces.joined(list(pool.map(lambda block: _cut(*block), blocks)))


def _imagery_around(scene: Scene, footprints: shapely.STRtree, crs: str) -> Any:
    """The scene and its neighbours, in its pixels."""
    around = footprints.geometries[footprints.query(scene.footprint(crs, margin_px=4))]
    return shapely.union_all(shapely.make_valid(scene.to_pixels(around, crs)))


def _cut(
    index: int, ground: Ground, labels: PlacedLabels, near: Ints, imagery: Callable[[], Any], reader: Reader
) -> Pieces:
    scene, shapes, bounds = labels.scene, labels.table.packed[near], take(labels.bounds, near)
    entire = ground.covers(bounds)
    if len(crossing := np.flatnonzero(~entire)):
        shown = shapely.intersection(shapely.make_valid(labels.pixels(near[crossing])), imagery())
        clipped = shapely.intersection(shown, ground.shape)
        shapes[crossing], bounds[crossing] = apply(scene.transform, clipped), shapely.bounds(clipped)
        entire[crossing] = shapely.area(shown) - shapely.area(clipped) < 0.01

    parts, owners = single_polygons(shapes)
    label_box = whole_pixels(bounds[owners])
    box = label_box.copy()
    if (several := np.bincount(owners, minlength=len(shapes))[owners] > 1).any():
        box[several] = whole_pixels(shapely.bounds(apply(~scene.transform, unpacked(parts[several]))))

    outlines = Outlines(parts, ~scene.transform)
    area, centre = outlines.area_and_centroid()
    if (outside := ~outlines.contain(centre)).any():  # As for an oxbow lake.
        centre[outside] = apply_points(
            ~scene.transform, shapely.get_coordinates(shapely.point_on_surface(unpacked(parts[outside])))
        )
    pin = np.floor(centre).astype(np.int64)
    unsure = np.flatnonzero(~(outlines.contain(pin + 0.5) & _usable(pin, ground, scene, reader)))
    in_pixels = apply(~scene.transform, unpacked(parts[unsure]))
    if len(unsure):
        pin[unsure] = pins_near(in_pixels, centre[unsure], ground, scene, reader)
    for row, part in zip(unsure, in_pixels, strict=True):
        if pin[row, 0] < 0 and (box[row, 2:] - box[row, :2]).max() > 2:
            pin[row] = _search_pin(part, box[row], centre[row], ground, scene, reader)
    return Pieces(
        ground=np.full(len(parts), index, np.int32),
        label=labels.rows[near[owners]].astype(np.int32),
        part=(np.arange(len(owners)) - np.searchsorted(owners, owners)).astype(np.int32),
        value=labels.values[near[owners]].astype(np.int32),
        shape=parts,
        area_px=area,
        box=box.astype(np.int32),
        label_box=label_box.astype(np.int32),
        entire=entire[owners],
        centre=centre,
        pin=pin.astype(np.int32),
    )


def pins_near(parts: Shapes, xy: Floats, ground: Ground, scene: Scene, reader: Reader) -> Ints:
    """For each polygon in pixels, one of its own pixels at or next to a point; (-1, -1) where none is sure."""
    around = np.floor(xy).astype(np.int64)[:, None] + NEIGHBOURS
    good = shapely.contains_xy(parts[:, None], around[..., 0] + 0.5, around[..., 1] + 0.5)
    good[good] = _usable(around[good], ground, scene, reader)
    first: Ints = around[np.arange(len(xy)), good.argmax(axis=1)]
    return np.where(good.any(axis=1)[:, None], first, -1)


def _usable(pixels: Ints, ground: Ground, scene: Scene, reader: Reader) -> Bools:
    """Whether each of (n, 2) pixels is on the ground, with no nodata around it in the scene's survey."""
    usable = ground.covers(np.hstack([pixels, pixels + 1]))
    if len(pixels) and (samples := survey(scene, reader)).may_hold_nodata:
        reach = int(2 * samples.step / scene.scale) + 1
        usable &= samples.nodata_share(scene, np.hstack([pixels - reach, pixels + reach + 1])) == 0
    return usable


def _search_pin(part: Any, box: Ints, centre: Floats, ground: Ground, scene: Scene, reader: Reader) -> Ints:
    """Look for a thin, tiny or partly masked object's pixel, in blocks from its centre outwards."""
    axes = [np.arange(box[axis], box[axis + 2], _SEARCH_PX) for axis in (0, 1)]
    blocks = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    masked = survey(scene, reader).may_hold_nodata
    for col, row in blocks[np.argsort(np.abs(blocks + _SEARCH_PX / 2 - centre).sum(axis=1))].tolist():
        size = int(min(_SEARCH_PX, max(box[2] - col, box[3] - row)))
        found = burn([part], col, row, size, size)
        foreign = ground.foreign_pixels(col, row, size, size)
        if foreign is not None:
            found &= ~foreign
        if masked and found.any():
            found &= reader.read(scene, col, row, size, size)[1]
        pixels = np.argwhere(found)[:, ::-1] + (col, row)
        if len(pixels):
            return np.asarray(pixels[np.argmin(np.abs(pixels + 0.5 - centre).sum(axis=1))])
    return np.array([-1, -1])
