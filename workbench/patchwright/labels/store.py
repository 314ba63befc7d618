"""The rows of the project's GeoPackage, through SQLite, one transaction per change."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import astuple
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patchwright.arrays import MAX_CLASS_VALUE, Bools, Floats, Ints, Shapes
from patchwright.labels.blobs import decoded, encoded, envelope
from patchwright.labels.change_log import ChangeLog
from patchwright.labels.database import WAIT_S, connect, write_ahead
from patchwright.labels.label_class import LabelClass
from patchwright.labels.packing import Packed, bounds_of, unpacked
from patchwright.labels.schema import CLASSES, COMPLETE, FROM_MODEL, LABELS, LAYERS, REVIEWED, Schema

STORE_FILE = "labels.gpkg"
_CHUNK, _BULK = 10_000, 20_000
_AMONG = "fid IN (SELECT value FROM json_each(?))"


class Store:
    """One open transaction. Get one from `transaction`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection
        self.log = ChangeLog(connection, (LABELS, COMPLETE, REVIEWED, CLASSES))
        self.schema = Schema(connection, self.log)

    def classes(self) -> tuple[LabelClass, ...]:
        order = "ifnull(paint_order, value)" if "paint_order" in self.schema.columns(CLASSES) else "value"
        first = "first_name" if "first_name" in self.schema.columns(CLASSES) else "NULL"
        rows = self._sql.execute(f"SELECT value, name, colour, {order}, {first} FROM classes ORDER BY value")
        return tuple(LabelClass(*row) for row in rows)

    def set_classes(self, classes: Sequence[LabelClass]) -> None:
        old = {one.value: one for one in self.classes()}
        for one in classes:
            if one.value not in old:
                self._sql.execute("INSERT INTO classes (value) VALUES (?)", [one.value])
            if old.pop(one.value, None) != one:
                query = "UPDATE classes SET name = ?, colour = ?, paint_order = ?, first_name = ? WHERE value = ?"
                self._sql.execute(query, [*astuple(one)[1:], one.value])
        self._sql.executemany("DELETE FROM classes WHERE value = ?", ([value] for value in old))

    def count(self, layer: str) -> int:
        """From the tally that GDAL's triggers keep, where there is one."""
        query = f"""SELECT ifnull((SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = ?),
                                  (SELECT count(*) FROM {layer}))"""
        return int(self._sql.execute(query, [layer]).fetchone()[0])

    def stray_label(self) -> int | None:
        """The id of a label whose class is not among the classes."""
        query = f"""SELECT fid FROM {LABELS} WHERE geom IS NOT NULL
                    AND ifnull(class, 0) NOT IN (SELECT value FROM classes WHERE value BETWEEN 1 AND ?) LIMIT 1"""
        return next((int(fid) for (fid,) in self._sql.execute(query, [MAX_CLASS_VALUE])), None)

    def next_id(self, layer: str) -> int:
        query = f"""SELECT max(ifnull((SELECT max(fid) FROM {layer}), 0),
                               ifnull((SELECT seq FROM sqlite_sequence WHERE name = ?), 0)) + 1"""
        return int(self._sql.execute(query, [layer]).fetchone()[0])

    def read(self, layer: str) -> tuple[Ints, list[Any], Shapes]:
        """Ids, attributes and shapes, in order of id."""
        ids, attributes, cells, _ = self.read_packed(layer)
        return ids, attributes.tolist(), unpacked(cells)

    def read_packed(
        self, layer: str, only: Ints | None = None, *, pausing: bool = False
    ) -> tuple[Ints, NDArray[Any], Packed, Floats]:
        """The same with their bounds, of all rows or of `only` these ids.

        With `pausing`, writers get their turn between chunks, and the caller must catch up from the log.
        """
        among = [] if only is None else [json.dumps(only.tolist())]
        query = f"""SELECT fid, "{LAYERS[layer][0]}", geom FROM {layer} WHERE geom IS NOT NULL AND fid > ?
                    {f"AND {_AMONG}" if among else ""} ORDER BY fid LIMIT ?"""
        chunks: list[tuple[Any, ...]] = [(np.empty(0, np.int64), *np.empty((2, 0), object), np.empty((0, 4)))]
        last, count = -(2**63), -1 if among else 100
        while cells := list(chain.from_iterable(self._sql.execute(query, [last, *among, count]))):
            if pausing:
                self._sql.execute("COMMIT")
                self._sql.execute("BEGIN")
            chunks.append(
                (np.array(cells[::3], np.int64), np.fromiter(cells[1::3], object), *decoded(cells[2::3], layer))
            )
            last = cells[-3]
            if not among:  # As many as make a few megabytes.
                count = min(_CHUNK, 1 + len(cells) * (2 << 20) // sum(map(len, cells[2::3])))
        ids, attributes, packed, bounds = map(np.concatenate, zip(*chunks, strict=True))
        return ids, attributes, packed, np.asfortranarray(bounds)

    def from_model(self, only: Ints | None = None) -> Ints:
        """The ids of the labels that came from a model, of all or of `only` these."""
        if FROM_MODEL not in map(str.lower, self.schema.columns(LABELS)):
            return np.empty(0, np.int64)
        among = [] if only is None else [json.dumps(only.tolist())]
        query = f"SELECT fid FROM {LABELS} WHERE {FROM_MODEL} {f'AND {_AMONG}' if among else ''}"
        return np.array([fid for (fid,) in self._sql.execute(query, among)], np.int64)

    def set_from_model(self, ids: Ints, flags: Bools) -> None:
        query = f"UPDATE {LABELS} SET {FROM_MODEL} = ? WHERE fid = ?"
        self._sql.executemany(query, zip(flags.tolist(), ids.tolist(), strict=True))

    def own_fields(self, layer: str, ids: Ints) -> dict[int, dict[str, Any]]:
        """What these rows hold in fields that the user has added in a GIS."""
        names = [
            name for name in self.schema.columns(layer) if name not in ("fid", "geom", LAYERS[layer][0], FROM_MODEL)
        ]
        if not names:
            return {}
        query = f"SELECT fid, {', '.join(map(_quoted, names))} FROM {layer} WHERE {_AMONG}"
        rows = self._sql.execute(query, [json.dumps(ids.tolist())])
        return {fid: dict(zip(names, values, strict=True)) for fid, *values in rows}

    def set_own_fields(self, layer: str, rows: dict[int, dict[str, Any]]) -> None:
        for name in self.schema.columns(layer) if rows else ():
            values = ((fields[name], fid) for fid, fields in rows.items() if name in fields)
            self._sql.executemany(f"UPDATE {layer} SET {_quoted(name)} = ? WHERE fid = ?", values)

    def set_attributes(self, layer: str, attributes: Sequence[Any], ids: Ints) -> None:
        query = f'UPDATE {layer} SET "{LAYERS[layer][0]}" = ? WHERE fid = ?'
        self._sql.executemany(query, zip(attributes, ids.tolist(), strict=True))

    def add(self, layer: str, attributes: Sequence[Any], shapes: Packed, ids: Ints | None = None) -> None:
        if not len(shapes):
            return
        bounds = bounds_of(shapes)
        rows = zip(
            [None] * len(shapes) if ids is None else ids.tolist(),
            attributes,
            encoded(shapes, bounds, self.schema.srs_id),
            strict=True,
        )
        with nullcontext() if ids is None or len(ids) < _BULK else self._in_bulk(layer, ids, bounds):
            self._sql.executemany(f'INSERT INTO {layer} (fid, "{LAYERS[layer][0]}", geom) VALUES (?, ?, ?)', rows)
        self._sql.execute(
            """UPDATE gpkg_contents SET last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),
               min_x = min(:w, ifnull(min_x, :w)), min_y = min(:s, ifnull(min_y, :s)),
               max_x = max(:e, ifnull(max_x, :e)), max_y = max(:n, ifnull(max_y, :n)) WHERE table_name = :layer""",
            dict(
                zip(
                    "wsen",
                    [*np.fmin.reduce(bounds[:, :2]).tolist(), *np.fmax.reduce(bounds[:, 2:]).tolist()],
                    strict=True,
                ),
                layer=layer,
            ),
        )

    @contextmanager
    def _in_bulk(self, layer: str, ids: Ints, bounds: Floats) -> Iterator[None]:
        """Do at once what three triggers would do for each row that the block adds. A rollback restores them too."""
        names = (
            f"rtree_{layer}_geom_insert",
            f"trigger_insert_feature_count_{layer}",
            f"patchwright_changes_{layer}_insert",
        )
        triggers = dict(self._sql.execute("SELECT name, sql FROM sqlite_master WHERE name IN (?, ?, ?)", names))
        for name in triggers:
            self._sql.execute(f"DROP TRIGGER {name}")
        yield
        for part in np.array_split(np.arange(len(ids)), len(ids) // _CHUNK + 1) if names[0] in triggers else ():
            rows = zip(ids[part].tolist(), *bounds[part][:, [0, 2, 1, 3]].T.tolist(), strict=True)
            self._sql.executemany(f"INSERT OR REPLACE INTO rtree_{layer}_geom VALUES (?, ?, ?, ?, ?)", rows)
        if names[1] in triggers:
            query = "UPDATE gpkg_ogr_contents SET feature_count = feature_count + ? WHERE table_name = ?"
            self._sql.execute(query, (len(ids), layer))
        for trigger in triggers.values():
            self._sql.execute(trigger)
        self.log.note_unlisted()

    def remove(self, layer: str, ids: Sequence[int] | None = None) -> None:
        """Remove these rows, or all."""
        if ids is None:
            self._sql.execute(f"DELETE FROM {layer}")
        else:
            self._sql.executemany(f"DELETE FROM {layer} WHERE fid = ?", ([int(fid)] for fid in ids))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def transaction(path: Path, *, write: bool = False, wait_s: float = WAIT_S) -> Iterator[Store]:
    """Everything done in the block is stored, or nothing is."""
    with connect(path, wait_s=wait_s) as connection:
        connection.create_function("ST_IsEmpty", 1, lambda blob: blob[3] >> 4 & 1, deterministic=True)
        for index, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
            connection.create_function(name, 1, partial(envelope, index), deterministic=True)
        store = Store(connection)
        store.schema.crs()  # A file that is no store is refused before anything is written to it.
        with write_ahead(connection, path) if write else nullcontext():
            if write:
                connection.execute("PRAGMA cache_size=-200000")  # In kB, and taken only as needed: an import's R-tree.
            connection.execute("PRAGMA temp_store=MEMORY")  # The triggers make each row keep a journal of its own.
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if write:
                store.schema.upgrade()
            yield store
            if write:
                store.log.prune()
            connection.execute("COMMIT")
