"""The project's GeoPackage. GDAL lays the file out; rows go through SQLite, one transaction per change."""

import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.errors import PatchwrightError
from patchwright.geometry import reproject
from patchwright.labels.plain_paths import plain_output
from patchwright.labels.table import LabelClass

STORE_FILE = "labels.gpkg"
LABELS, COMPLETE, SPLITS_LAYER, VETOES = "labels", "complete_areas", "splits", "vetoed_background"
CLASSES = "classes"
#: Each polygon layer, with the name and type of its one attribute.
_LAYERS = {
    LABELS: ("class", np.int32),
    COMPLETE: ("source", object),
    SPLITS_LAYER: ("split", object),
    VETOES: ("scene", object),
}
#: Magic, version, flags (little-endian, with an xy envelope), CRS id, then min x, max x, min y, max y.
_HEADER = struct.Struct("<2sBBi4d")
#: How WKB begins a multipolygon of one part.
_ONE_PART = struct.pack("<BII", 1, 6, 1)
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)


class Store:
    """One open transaction. Get one from `transaction`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def _srs(self) -> tuple[int, str, int, str]:
        query = """SELECT srs_id, organization, organization_coordsys_id, definition
                   FROM gpkg_spatial_ref_sys JOIN gpkg_contents USING (srs_id) WHERE table_name = ?"""
        row: tuple[int, str, int, str] | None = self._sql.execute(query, [LABELS]).fetchone()
        if row is None:
            raise sqlite3.DatabaseError(f"it has no layer '{LABELS}'")
        return row

    def crs(self) -> str:
        _, organisation, code, definition = self._srs()
        return f"EPSG:{code}" if organisation.upper() == "EPSG" else definition

    def classes(self) -> tuple[LabelClass, ...]:
        rows = self._sql.execute("SELECT value, name, colour FROM classes ORDER BY value")
        return tuple(LabelClass(*row) for row in rows)

    def add_classes(self, classes: Sequence[LabelClass]) -> None:
        self._sql.executemany("INSERT INTO classes (value, name, colour) VALUES (?, ?, ?)", map(astuple, classes))

    def read(self, layer: str) -> tuple[Ints, list[Any], Shapes]:
        """Ids, attributes and shapes, in order of id."""
        query = f'SELECT fid, "{_LAYERS[layer][0]}", geom FROM {layer} WHERE geom IS NOT NULL ORDER BY fid'
        cursor = self._sql.execute(query)
        ids, shapes = [np.empty(0, np.int64)], [np.empty(0, object)]
        attributes: list[Any] = []
        while rows := cursor.fetchmany(20_000):
            some_ids, some_attributes, blobs = zip(*rows, strict=True)
            ids.append(np.array(some_ids, np.int64))
            attributes += some_attributes
            shapes.append(shapely.from_wkb(np.array(list(map(_wkb, blobs)), dtype=object)))
        return np.concatenate(ids), attributes, np.concatenate(shapes)

    def add(self, layer: str, attributes: Sequence[Any], shapes: Shapes, ids: Ints | None = None) -> None:
        if not len(shapes):
            return
        bounds = shapely.bounds(shapes)
        header = partial(_HEADER.pack, b"GP", 0, 0b11, self._srs()[0])
        single = (shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON).tolist()
        rows = zip(bounds[:, [0, 2, 1, 3]], single, shapely.to_wkb(shapes, byte_order=1), strict=True)
        blobs = (header(*envelope) + _ONE_PART * one + wkb for envelope, one, wkb in rows)
        self._sql.executemany(
            f'INSERT INTO {layer} (fid, "{_LAYERS[layer][0]}", geom) VALUES (?, ?, ?)',
            zip([None] * len(shapes) if ids is None else ids.tolist(), attributes, blobs, strict=True),
        )
        self._sql.execute(
            """UPDATE gpkg_contents SET last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),
               min_x = min(:w, ifnull(min_x, :w)), min_y = min(:s, ifnull(min_y, :s)),
               max_x = max(:e, ifnull(max_x, :e)), max_y = max(:n, ifnull(max_y, :n)) WHERE table_name = :layer""",
            dict(zip("wsen", shapely.total_bounds(shapes).tolist(), strict=True), layer=layer),
        )

    def remove(self, layer: str, ids: Sequence[int] | None = None) -> None:
        """Remove these rows, or all."""
        if ids is None:
            self._sql.execute(f"DELETE FROM {layer}")
        else:
            self._sql.executemany(f"DELETE FROM {layer} WHERE fid = ?", ([int(fid)] for fid in ids))


def _wkb(blob: bytes) -> bytes:
    """The shape after the GeoPackage header. A multipolygon of one part is read as the polygon, which is lighter."""
    return blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :].removeprefix(_ONE_PART)


def _envelope(index: int, blob: bytes) -> float:
    """One edge of a shape, for the R-tree's triggers. They only see rows that `Store.add` has packed."""
    return float(_HEADER.unpack_from(blob)[4 + index])


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.exists():
        raise PatchwrightError(path, "is missing", "Restore it from a backup: it holds the project's labels.")
    try:
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as connection:
            yield connection
    except (sqlite3.Error, shapely.errors.GEOSException) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise PatchwrightError(path, "is locked by another program", "Finish editing it there.") from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR):
            raise PatchwrightError(
                path, f"cannot be used ({error})", "Check that the disk has space and that you may write there."
            ) from error
        raise PatchwrightError(path, f"is damaged ({error})", "Restore it from a backup.") from error


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Store]:
    """Everything done in the block is stored, or nothing is."""
    with _connect(path) as connection:
        connection.create_function("ST_IsEmpty", 1, lambda blob: blob[3] >> 4 & 1, deterministic=True)
        for index, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
            connection.create_function(name, 1, partial(_envelope, index), deterministic=True)
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield Store(connection)
        connection.execute("COMMIT")


def create_store(path: Path, crs: str) -> None:
    """Lay out a store in this CRS. One that is already there is carried over, reprojected."""
    from pyogrio.raw import write  # Loads a second GDAL, which opening a project does not need.

    with plain_output(path) as new:
        for layer, (attribute, dtype) in _LAYERS.items():
            # QGIS 3.22 warns about GeoPackage 1.4, GDAL's default.
            write(
                str(new),
                np.empty(0, object),
                [np.empty(0, dtype)],
                [attribute],
                layer=layer,
                driver="GPKG",
                geometry_type="MultiPolygon",
                crs=crs,
                dataset_options={"VERSION": "1.2"},
            )
        columns = [np.empty(0, np.int32), np.empty(0, object), np.empty(0, object)]
        write(str(new), None, columns, ["value", "name", "colour"], layer=CLASSES, driver="GPKG")
        if path.exists():
            with transaction(path) as source, transaction(new, write=True) as target:
                target.add_classes(source.classes())
                for layer in _LAYERS:
                    ids, attributes, shapes = source.read(layer)
                    target.add(layer, attributes, reproject(shapes, source.crs(), crs), ids)


def copy_store(path: Path, target: Path) -> None:
    """A consistent copy, even while another program writes."""
    with _connect(path) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)
