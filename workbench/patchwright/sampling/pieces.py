"""Labels cut into single polygons on single grounds, each with the point that anchors its patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.columns import Columns
from patchwright.geometry import burn, polygon_parts, whole_pixels
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import survey
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.ground import Ground

_SEARCH_PX = 512


@dataclass(frozen=True, eq=False)
class Pieces(Columns):
    """Coordinates are pixels of the working grid, x first."""

    ground: Ints
    #: Row of the label table, and which of that label's pieces this is.
    label: Ints
    part: Ints
    value: Ints
    shape: Shapes
    area_px: Floats
    box: Ints
    #: The box around all pieces of the label on this ground.
    label_box: Ints
    #: Whether this ground holds all that the scene shows of the label.
    entire: Bools
    #: The centroid where it lies inside, else another point of the surface.
    centre: Floats
    #: A pixel of the object that has imagery; (-1, -1) where there is none.
    pin: Ints

    @property
    def visible(self) -> Bools:
        return np.asarray(self.pin[:, 0] >= 0)


def cut_pieces(grounds: Sequence[Ground], placed: Sequence[PlacedLabels], reader: Reader) -> Pieces:
    return Pieces.joined(
        [_pieces_on(index, ground, placed[ground.scene], reader) for index, ground in enumerate(grounds)]
    )


def _pieces_on(index: int, ground: Ground, labels: PlacedLabels, reader: Reader) -> Pieces:
    near = np.sort(labels.tree.query(ground.shape))
    shapes, bounds = labels.pixels[near], labels.bounds[near]
    entire = ground.covers(bounds)
    crossing = np.flatnonzero(~entire)
    on_scene = shapely.intersection(shapely.make_valid(shapes[crossing]), labels.scene.outline)
    shapes[crossing] = shapely.intersection(on_scene, ground.shape)
    bounds[crossing] = shapely.bounds(shapes[crossing])
    entire[crossing] = shapely.area(on_scene) - shapely.area(shapes[crossing]) < 0.01

    parts, owners = polygon_parts(shapes)
    rank = np.arange(len(owners)) - np.searchsorted(owners, owners)
    label_box = whole_pixels(bounds[owners])
    box = label_box.copy()
    several = np.bincount(owners, minlength=len(shapes))[owners] > 1
    box[several] = whole_pixels(shapely.bounds(parts[several]))
    centre = _centres(parts)
    pin = _pins(parts, box, centre, ground, labels.scene, reader)
    return Pieces(
        np.full(len(parts), index),
        labels.rows[near[owners]],
        rank,
        labels.values[near[owners]],
        parts,
        shapely.area(parts),
        box,
        label_box,
        entire[owners],
        centre,
        pin,
    )


def _centres(parts: Shapes) -> Floats:
    """The paper's shoelace centroid, unless that falls outside the polygon, as it does for an oxbow lake."""
    centre = np.asarray(shapely.get_coordinates(shapely.centroid(parts)))
    outside = ~holds(parts, centre)
    centre[outside] = shapely.get_coordinates(shapely.point_on_surface(parts[outside]))
    return centre


def holds(parts: Shapes, xy: Floats) -> Bools:
    """Whether each polygon contains its point. Unlike `contains_xy`, this builds no index per polygon."""
    return np.asarray(shapely.contains(parts, shapely.points(xy)))


def _pins(parts: Shapes, box: Ints, centre: Floats, ground: Ground, scene: Scene, reader: Reader) -> Ints:
    pin = np.floor(centre).astype(np.int64)
    sure = holds(parts, pin + 0.5) & ground.covers(np.hstack([pin, pin + 1]))
    sure &= clear_of_nodata(pin, scene, reader)
    for row in np.flatnonzero(~sure):
        pin[row] = _search_pin(parts[row], box[row], centre[row], ground, scene, reader)
    return pin


def clear_of_nodata(pixels: Ints, scene: Scene, reader: Reader) -> Bools:
    """Whether the scene's survey found no nodata around each of (n, 2) pixels."""
    if not reader.may_hold_nodata(scene):
        return np.ones(len(pixels), bool)
    samples = survey(scene, reader)
    reach = int(2 * samples.step / scene.scale) + 1
    return np.asarray(samples.nodata_share(scene, np.hstack([pixels - reach, pixels + reach + 1])) == 0)


def _search_pin(part: Any, box: Ints, centre: Floats, ground: Ground, scene: Scene, reader: Reader) -> Ints:
    """Look for a thin, tiny or partly masked object's pixel, in blocks from its centre outwards."""
    axes = [np.arange(box[axis], box[axis + 2], _SEARCH_PX) for axis in (0, 1)]
    blocks = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    masked = reader.may_hold_nodata(scene)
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
