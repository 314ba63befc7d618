"""Shapes as a GeoPackage stores them: a header, and then WKB."""

import sqlite3
import struct
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright.labels.packing import VERTEX_BYTES, Packed, bounds_around, vertices

#: Magic, version, flags (little-endian, with an xy envelope), CRS id, then min x, max x, min y, max y.
_HEADER, _MAGIC = struct.Struct("<4si4d"), b"GP\0\3"
#: How WKB begins a multipolygon of one part, and a polygon of one ring.
_ONE_PART, _ONE_RING = struct.pack("<BII", 1, 6, 1), struct.pack("<BII", 1, 3, 1)
_PLAIN = np.dtype([("magic", "V4"), ("place", "V36"), ("kind", "V18"), ("vertices", "<u4")])
_ENVELOPE_BYTES = (0, 32, 48, 48, 64, 0, 0, 0)


def decoded(blobs: Sequence[bytes], layer: str) -> tuple[Packed, Floats]:
    """The shapes and their bounds. A multipolygon of one part is read as the polygon, which is lighter."""
    try:
        heads = np.array(blobs, f"S{_PLAIN.itemsize}").view(_PLAIN)
        lengths = np.fromiter(map(len, blobs), np.int64, len(blobs)) - _PLAIN.itemsize
        plain = (heads["magic"] == np.void(_MAGIC)) & (heads["kind"] == np.void(_ONE_PART + _ONE_RING))
        plain &= (heads["vertices"] == lengths / VERTEX_BYTES) & (heads["vertices"] > 3)
        cells = np.fromiter(map(itemgetter(slice(_PLAIN.itemsize, None)), blobs), object, len(blobs))
        xy, counts = vertices(cells[plain])
        bounds = np.empty((len(blobs), 4), order="F")
        bounds[plain] = bounds_around(xy, counts)
        ends = np.cumsum(counts)
        plain[plain] = (xy[ends - counts] == xy[ends - 1]).all(axis=1)  # GEOS has the last word on an open ring.
        others = np.flatnonzero(~plain)
        cells[others] = shapely.from_wkb(np.array([_wkb(blobs[row]) for row in others.tolist()], object))
    except (IndexError, TypeError, ValueError) as error:
        raise sqlite3.DatabaseError(f"a shape in '{layer}' is not one") from error
    bounds[others] = shapely.bounds(cells[others])
    return cells, bounds


def _wkb(blob: bytes) -> bytes:
    return blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :].removeprefix(_ONE_PART)


def encoded(cells: Packed, bounds: Floats, srs: int) -> Iterator[bytes]:
    """Each as a multipolygon."""
    for cell, (left, bottom, right, top) in zip(cells, map(np.ndarray.tolist, bounds), strict=True):
        header = _HEADER.pack(_MAGIC, srs, left, right, bottom, top)
        if isinstance(cell, bytes):
            yield header + _ONE_PART + _ONE_RING + (len(cell) // VERTEX_BYTES).to_bytes(4, "little") + cell
        else:
            yield header + _ONE_PART * isinstance(cell, shapely.Polygon) + shapely.to_wkb(cell, byte_order=1)


def envelope(index: int, blob: bytes) -> float:
    """One edge of a shape, for the R-tree's triggers. They only see what `encoded` has made."""
    return float(_HEADER.unpack_from(blob)[2 + index])
