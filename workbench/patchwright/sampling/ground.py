"""The part of one scene that belongs to one split, and keeping windows on it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from patchwright.arrays import Bools, Floats, Ints
from patchwright.geometry import TOLERANCE_PX, boxes, burn, parts_of
from patchwright.imagery.scene import Scene
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.regions import Regions
from patchwright.sampling.spec import TRAIN

#: Outlines are snapped to this fraction of a pixel, which removes the noise of a round trip through a CRS.
_SNAP_PX = 1 / 64
#: GEOS builds a prepared shape's index on first use, which two threads must not do at once.
_prepared_lock = Lock()
#: A pixel and the eight around it, itself first.
NEIGHBOURS = np.array([(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])


@dataclass(frozen=True, eq=False)
class Ground:
    """One connected polygon, in the pixels of the scene's working grid."""

    scene: int
    split: int
    shape: Any
    #: Whole-pixel bounds of the shape.
    box: Ints

    @cached_property
    def _prepared(self) -> Any:
        shape = copy.copy(self.shape)
        shapely.prepare(shape)
        return shape

    @cached_property
    def _notches(self) -> Floats:
        """Bounds of what the shape lacks of its box; none for a rectangle."""
        if self.shape.area == np.prod(self.box[2:] - self.box[:2]):
            return np.empty((0, 4))
        return np.asarray(shapely.bounds(parts_of(shapely.box(*self.box).difference(self.shape)))).reshape(-1, 4)

    @cached_property
    def core(self) -> Any:
        """The shape less the margin within which outlines are rounded."""
        inner = self.shape.buffer(-_SNAP_PX, join_style="mitre")
        return self.shape if inner.is_empty else inner

    @property
    def is_rectangle(self) -> bool:
        return not len(self._notches)

    @cached_property
    def _holes(self) -> Floats:
        """The notches that are rectangles themselves, as those of a split by regions are."""
        if self.is_rectangle:
            return self._notches
        empty: Bools = shapely.area(shapely.intersection(boxes(self._notches), self.shape)) == 0
        return self._notches[empty]

    def may_touch(self, bounds: Floats) -> Bools:
        """False for those of (n, 4) boxes that surely lie off this ground."""
        result = _overlap(bounds, self.box)
        for hole in self._holes:
            result &= ~_within(bounds, hole)
        return result

    def covers(self, bounds: Ints | Floats) -> Bools:
        """Which of (n, 4) boxes lie wholly on this ground."""
        inside, doubtful = _within(bounds, self.box), np.zeros(len(bounds), bool)
        for hole in self._holes:
            inside &= ~_overlap(bounds, hole)
        if len(self._holes) < len(self._notches):
            for notch in self._notches:
                doubtful |= inside & _overlap(bounds, notch)
            with _prepared_lock:
                inside[doubtful] = shapely.covers(self._prepared, boxes(bounds[doubtful]))
        return inside

    def foreign_pixels(self, col: int, row: int, width: int, height: int) -> Bools | None:
        """The pixels of a window that are not wholly on this ground, or None where all are."""
        if self.covers(np.array([[col, row, col + width, row + height]]))[0]:
            return None
        other = shapely.box(col, row, col + width, row + height).difference(self.shape).buffer(-_SNAP_PX / 4)
        if other.is_empty:
            return None
        return burn([other], col, row, width, height, all_touched=True)

    def lattice(self, size: int, stride: int) -> Ints:
        """(n, 2) origins of a window that slides over the box; the last one is flush with the edge."""
        left, top, right, bottom = self.box.tolist()
        xs, ys = (
            [*range(low, high - size, stride), max(low, high - size)] for low, high in ((left, right), (top, bottom))
        )
        origins = np.empty((len(ys), len(xs), 2), np.int64)
        origins[..., 0], origins.T[1] = xs, ys
        return origins.reshape(-1, 2)

    def pull_in(self, origins: Ints, keep: Ints, size: int) -> Ints:
        """Move windows that overhang by the least that puts them on the ground with their `keep` box inside.

        A window for which there is no such place stays, and is padded when it is read.
        """
        origins = origins.copy()
        stray = np.flatnonzero(~self.covers(window_bounds(origins, size)))
        if not len(stray) or (room := _room(self.shape, size)).is_empty:
            return origins
        least, most, centres = keep[stray, 2:] - size, keep[stray, :2], shapely.points(origins[stray] + size / 2)
        with _prepared_lock:
            paths = shapely.shortest_line(room, centres)
        nearest = shapely.get_coordinates(paths)[::2] - size / 2
        lost = np.flatnonzero(((nearest < least) | (nearest > most)).any(axis=1))
        allowed = boxes(np.hstack([least[lost] - TOLERANCE_PX, most[lost] + TOLERANCE_PX]) + size / 2)
        paths = shapely.shortest_line(shapely.intersection(room, allowed), centres[lost])
        nearest[lost[~shapely.is_missing(paths)]] = shapely.get_coordinates(paths)[::2] - size / 2
        nearest, least, most = np.rint(nearest).astype(np.int64), least[:, None], most[:, None]
        options = np.clip(nearest[:, None] + NEIGHBOURS, least, most)
        fits = self.covers(window_bounds(options.reshape(-1, 2), size)).reshape(-1, len(NEIGHBOURS))
        placed = fits.any(axis=1)
        origins[stray[placed]] = options[placed, fits[placed].argmax(axis=1)]
        return origins


@lru_cache(maxsize=64)
def _room(shape: Any, size: int) -> Any:
    """Where the centre of a window may be: the shape, less its outline swept by the window."""
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shape)]
    edges = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
    corners = (size / 2 - _SNAP_PX) * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    swept = shapely.convex_hull(shapely.multipoints((edges[:, :, None] + corners).reshape(-1, 8, 2)))
    room = shape.difference(shapely.union_all(swept))
    shapely.prepare(room)
    return room


def _within(bounds: Ints | Floats, box: Ints | Floats) -> Bools:
    left, top, right, bottom = bounds.T
    return np.asarray((left >= box[0]) & (top >= box[1]) & (right <= box[2]) & (bottom <= box[3]))


def _overlap(bounds: Ints | Floats, box: Ints | Floats) -> Bools:
    left, top, right, bottom = bounds.T
    return np.asarray((right > box[0]) & (bottom > box[1]) & (left < box[2]) & (top < box[3]))


def window_bounds(origins: Ints, size: int) -> Ints:
    return np.hstack([origins, origins + size])


def grounds_in(shape: Any, scene: int, split: int) -> list[Ground]:
    """The connected parts of a shape in pixels that are at least a pixel wide."""
    grounds = []
    for part in parts_of(shapely.set_precision(shapely.union_all(parts_of(shape)), _SNAP_PX)):
        box = np.array([*np.ceil(part.bounds[:2]), *np.floor(part.bounds[2:])], np.int64)
        if (box[2:] > box[:2]).all():
            trimmed = shapely.intersection(shapely.set_precision(part, 0), shapely.box(*box)).simplify(0)
            grounds += [Ground(scene, split, piece, box) for piece in parts_of(trimmed)]
    return grounds


def _sole_splits(scenes: Sequence[Scene], regions: Regions, crs: str) -> dict[int, int]:
    """For each scene that lies within one region and reaches into no other, as most of many do: its split."""
    inner = np.array([scene.footprint(crs, margin_px=-_SNAP_PX / 4) for scene in scenes], object)
    scene, region = regions.tree.query(inner, predicate="intersects")
    sole = (np.bincount(scene)[scene] == 1) & shapely.within(inner[scene], regions.shapes[region])
    return dict(zip(scene[sole].tolist(), regions.splits[region[sole]].tolist(), strict=True))


def lay_out_grounds(
    placed: Sequence[PlacedLabels], regions: Regions, crs: str, *, has_complete: bool
) -> tuple[Ground, ...]:
    """Each scene's share of each split. Where complete areas exist, held-out ground lies inside them."""
    grounds, sole = [], _sole_splits([labels.scene for labels in placed], regions, crs)
    for index, labels in enumerate(placed):
        if (split := sole.get(index)) is not None and (split == TRAIN or not has_complete):
            scene = labels.scene
            grounds.append(Ground(index, split, scene.outline, np.array([0, 0, scene.width, scene.height])))
            continue
        near = regions[np.sort(regions.tree.query(labels.scene.footprint(crs)))]
        # Regions that overlap after an edit in a GIS go to the later split, so held-out ground never leaks.
        taken = shapely.Polygon()
        found: list[Ground] = []
        for split, rows in reversed(list(members(near.splits))):
            shape = shapely.union_all(
                [part for one in near.shapes[rows] for part in parts_of(labels.scene.clip(one, crs))]
            )
            shape, taken = shape.difference(taken), shape.union(taken)
            if split != TRAIN and has_complete:
                shape = shapely.intersection(shape, labels.complete)
            found = grounds_in(shape, index, split) + found
        grounds += found
    return tuple(grounds)


def members(owners: NDArray[np.integer[Any]]) -> Iterator[tuple[int, Ints]]:
    """Each value of a column, with the rows that hold it."""
    order = np.argsort(owners, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else []:
        yield int(owners[rows[0]]), rows
