"""The points that object patches are placed on: centroids, and points along outlines too long for a patch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints
from patchwright.columns import Columns
from patchwright.geometry import apply
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.labels.packing import unpacked
from patchwright.sampling.ground import Ground, members
from patchwright.sampling.pieces import Pieces, pins_near
from patchwright.sampling.spec import SamplingSpec

#: Patches along an outline are this many patch sizes apart, so that they still join up after jitter.
_SPACING = 0.75


@dataclass(frozen=True, eq=False)
class Anchors(Columns):
    """In a stable order: centroids by ground and label id, then outline points in the same way."""

    piece: Ints
    #: 0 for a centroid; points along an outline count from 1.
    number: Ints
    xy: Floats
    #: A pixel of the object near the anchor.
    pin: Ints
    #: What the patch must hold: the object where `whole`, else the pin.
    keep: Ints
    whole: Bools


def fits(box: Ints, size: int) -> Bools:
    return np.asarray((box[:, 2] - box[:, 0] <= size) & (box[:, 3] - box[:, 1] <= size))


def find_anchors(
    pieces: Pieces, grounds: Sequence[Ground], scenes: Sequence[Scene], spec: SamplingSpec, reader: Reader
) -> Anchors:
    size = spec.patch_size_px
    rows = np.flatnonzero(pieces.visible & (pieces.area_px >= spec.min_object_px)).astype(np.int32)
    # All parts of a multipolygon stay in one patch where they can.
    keep = pieces.label_box.take(rows, axis=0)
    small = fits(keep, size)
    keep[~small] = pieces.box[rows[~small]]
    small[~small] = fits(keep[~small], size)
    whole = small & spec.keep_whole
    pins = pieces.pin[rows[~whole]]
    keep[~whole] = np.hstack([pins, pins + 1])
    found = [
        Anchors(rows, np.zeros_like(rows), pieces.centre.take(rows, axis=0), pieces.pin.take(rows, axis=0), keep, whole)
    ]
    if spec.boundary_anchors:
        large = rows[~small]
        for owner, some in members(pieces.ground[large]):
            ground = grounds[owner]
            found.append(_along_outlines(pieces, large[some], ground, scenes[ground.scene], size, reader))
    return Anchors.joined(found)


def _along_outlines(pieces: Pieces, rows: Ints, ground: Ground, scene: Scene, size: int, reader: Reader) -> Anchors:
    parts = apply(~scene.transform, unpacked(pieces.shape[rows]))
    shapely.prepare(parts)
    rings, ring_owner = shapely.get_rings(parts, return_index=True)
    vertices, vertex_ring = shapely.get_coordinates(rings, return_index=True)
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(vertices, axis=0).T)))
    starts, lengths = travelled[np.searchsorted(vertex_ring, np.arange(len(rings)))], shapely.length(rings)
    counts = np.ceil(lengths / (_SPACING * size)).astype(np.int64)
    ring = np.repeat(np.arange(len(rings)), counts)
    along = starts[ring] + lengths[ring] * (np.arange(len(ring)) - np.searchsorted(ring, ring) + 0.5) / counts[ring]
    xy = np.column_stack([np.interp(along, travelled, vertices[:, axis]) for axis in (0, 1)])
    piece = rows[ring_owner[ring]]
    number = np.arange(len(piece)) - np.searchsorted(piece, piece) + 1

    pin = pins_near(parts[ring_owner[ring]], xy, ground, scene, reader)
    # Where the object was clipped by the edge of its ground, the outline is not the object's own.
    real = ground.covers(np.hstack([xy - 2, xy + 2]))
    number, pin = number.astype(np.int32), pin.astype(np.int32)
    anchors = Anchors(piece, number, xy, pin, np.hstack([pin, pin + 1]), np.zeros(len(piece), bool))
    return anchors[real & (pin[:, 0] >= 0)]
