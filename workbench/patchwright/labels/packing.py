"""Polygons as bytes, until they are needed as shapes.

A shapely polygon takes over 500 bytes, and Python's collector stalls the window while it visits a million of them.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.geometry import polygon_parts

#: Each is a shapely geometry or, for a polygon of one ring, the bytes of its x and y as little-endian doubles.
Packed = NDArray[np.object_]
#: From (n, 2) points to where they lie in other coordinates.
Move = Callable[[Floats], Floats]
VERTEX_BYTES = 16
#: Work on so many stays in the processor's cache, and holds Python's lock for a few milliseconds at a time.
_BLOCK_ROWS, _BLOCK_VERTICES = 10_000, 200_000
_FEW = 100


def is_packed(cells: Packed) -> Bools:
    return np.asarray(~shapely.is_geometry(cells))


def vertex_counts(cells: Packed) -> Ints:
    plain, counts = is_packed(cells), np.empty(len(cells), np.int64)
    counts[plain] = np.fromiter(map(len, cells[plain].tolist()), np.int64) // VERTEX_BYTES
    counts[~plain] = shapely.get_num_coordinates(cells[~plain])
    return counts


def blocks(cells: Packed) -> Iterator[slice]:
    """Runs of rows, at least one, with a bounded number of rows and of vertices."""
    if len(cells) < _FEW:
        yield slice(0, len(cells))
        return
    for start in range(0, len(cells), _BLOCK_ROWS):
        some = cells[start : start + _BLOCK_ROWS]
        cuts = np.flatnonzero(np.diff(np.cumsum(vertex_counts(some)) // _BLOCK_VERTICES)) + 1
        yield from (slice(start + first, start + end) for first, end in pairwise([0, *cuts.tolist(), len(some)]))


def blockwise(work: Callable[[Packed], NDArray[Any]], cells: Packed) -> NDArray[Any]:
    """What `work` gives for all rows."""
    return work(cells) if len(cells) < _FEW else np.concatenate([work(cells[rows]) for rows in blocks(cells)])


def ring_of(data: bytes) -> Floats:
    """(vertices, 2), which cannot be written to."""
    return np.frombuffer(data, "<f8").reshape(-1, 2)


def vertices(cells: Packed) -> tuple[Floats, Ints]:
    """(vertices, 2) of all rows in order, and how many each row has."""
    data = cells.tolist()
    for row in np.flatnonzero(~is_packed(cells)).tolist():
        data[row] = shapely.get_coordinates(data[row]).astype("<f8").tobytes()
    counts = np.fromiter(map(len, data), np.int64, len(data)) // VERTEX_BYTES
    return ring_of(b"".join(data)), counts


def rings(polygons: Packed) -> tuple[Floats, Ints, Ints]:
    """Of single, non-empty polygons: all vertices, how many each ring has, and each polygon's first ring."""
    xy, lengths = vertices(polygons)
    holes, whole = np.zeros(len(polygons), np.int64), ~is_packed(polygons)
    holes[whole] = shapely.get_num_interior_rings(polygons[whole])
    if holes.any():
        lengths = np.repeat(lengths, holes + 1)
        lengths[np.repeat(holes > 0, holes + 1)] = shapely.get_num_coordinates(shapely.get_rings(polygons[holes > 0]))
    return xy, lengths, np.cumsum(holes + 1) - holes - 1


def bounds_around(xy: Floats, counts: Ints) -> Floats:
    """(n, 4) of runs of vertices, stored by column, which makes a scan three times as fast. NaN for an empty run."""
    bounds, filled = np.full((4, len(counts)), np.nan), counts > 0
    starts = (np.cumsum(counts) - counts)[filled]
    for edge, extreme in enumerate((np.minimum, np.minimum, np.maximum, np.maximum) if len(xy) else ()):
        bounds[edge, filled] = extreme.reduceat(xy[:, edge % 2], starts)
    return bounds.T


def bounds_of(cells: Packed, move: Move = lambda xy: xy) -> Floats:
    def measure(cells: Packed) -> Floats:
        xy, counts = vertices(cells)
        return bounds_around(move(xy), counts)

    return np.asfortranarray(blockwise(measure, cells))


def packed(shapes: Shapes) -> Packed:
    def pack(shapes: Shapes) -> Packed:
        cells, plain = shapes.copy(), shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
        plain &= (shapely.get_num_interior_rings(shapes) == 0) & (shapely.get_coordinate_dimension(shapes) == 2)
        plain &= ~shapely.is_empty(shapes)
        data = shapely.get_coordinates(shapes[plain]).astype("<f8").tobytes()
        ends = np.cumsum(shapely.get_num_coordinates(shapes[plain])) * VERTEX_BYTES
        cells[plain] = np.fromiter((data[start:end] for start, end in pairwise([0, *ends.tolist()])), object)
        return cells

    return blockwise(pack, shapes)


def unpacked(cells: Packed) -> Shapes:
    """A new array."""

    def unpack(cells: Packed) -> Shapes:
        shapes, plain = cells.copy(), is_packed(cells)
        if plain.any():
            xy, counts = vertices(cells[plain])
            shapes[plain] = shapely.polygons(shapely.linearrings(xy, indices=np.repeat(np.arange(len(counts)), counts)))
        return shapes

    return blockwise(unpack, cells) if len(cells) else cells.copy()


def changed(change: Callable[[Shapes], Shapes], cells: Packed) -> Packed:
    return blockwise(lambda some: packed(change(unpacked(some))), cells)


def areas_of(cells: Packed) -> Floats:
    return blockwise(lambda some: shapely.area(unpacked(some)), cells)


def identical(first: Packed, second: Packed) -> Bools:
    """Row by row, to the last bit."""
    plain, same = is_packed(first) & is_packed(second), np.empty(len(first), bool)
    same[plain] = first[plain] == second[plain]
    same[~plain] = shapely.equals_identical(unpacked(first[~plain]), unpacked(second[~plain]))
    return same


def single_polygons(cells: Packed) -> tuple[Packed, Ints]:
    """As `polygon_parts`, without unpacking anything."""
    plain = is_packed(cells)
    if plain.all():
        return cells, np.arange(len(cells))
    parts, owners = polygon_parts(cells[~plain])
    owners = np.concatenate([np.flatnonzero(plain), np.flatnonzero(~plain)[owners]])
    order = np.argsort(owners, kind="stable")
    return np.concatenate([cells[plain], parts])[order], owners[order]
