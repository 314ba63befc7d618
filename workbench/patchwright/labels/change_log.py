"""Triggers that note which rows change, whoever changes them, so that catching up never rereads a large file."""

import sqlite3
from collections.abc import Sequence

import numpy as np

from patchwright.arrays import Ints

#: One state of the file: its schema's version, and the log's last row with that row's random token.
Mark = tuple[int, int, int]
_KEPT_ROWS = 20_000
_EVENTS = {"insert": ("NEW",), "update": ("OLD", "NEW"), "delete": ("OLD",)}


class ChangeLog:
    def __init__(self, connection: sqlite3.Connection, tables: Sequence[str]) -> None:
        self._sql, self._tables = connection, tables

    @property
    def is_installed(self) -> bool:
        """A program that writes a layer anew drops its triggers."""
        query = "SELECT count(*) FROM sqlite_master WHERE name GLOB 'patchwright_changes*'"
        return bool(self._sql.execute(query).fetchone()[0] == 1 + len(_EVENTS) * len(self._tables))

    def install(self) -> None:
        self._sql.execute(
            """CREATE TABLE IF NOT EXISTS patchwright_changes
               (number INTEGER PRIMARY KEY, layer TEXT, fid INTEGER, token INTEGER DEFAULT (random()))"""
        )
        self._sql.execute("INSERT INTO patchwright_changes DEFAULT VALUES")
        for table in self._tables:
            for event, rows in _EVENTS.items():
                name, values = f"patchwright_changes_{table}_{event}", (f"('{table}', {row}.rowid)" for row in rows)
                self._sql.execute(f"DROP TRIGGER IF EXISTS {name}")  # It may have gone along with a renamed table.
                self._sql.execute(
                    f"""CREATE TRIGGER {name} AFTER {event} ON {table}
                        BEGIN INSERT INTO patchwright_changes (layer, fid) VALUES {", ".join(values)}; END"""
                )

    def mark(self) -> Mark:
        (schema,) = self._sql.execute("PRAGMA schema_version").fetchone()
        query = "SELECT number, token FROM patchwright_changes ORDER BY number DESC LIMIT 1"
        number, token = (self.is_installed and self._sql.execute(query).fetchone()) or (0, 0)
        return schema, number, token

    def since(self, mark: Mark, table: str) -> Ints | None:
        """The ids that have changed since a mark, or None if the log cannot tell."""
        schema, number, token = mark
        query = "SELECT 1 FROM patchwright_changes WHERE number = ? AND token = ?"
        if not number or self.mark()[0] != schema or not self._sql.execute(query, (number, token)).fetchone():
            return None
        query = "SELECT DISTINCT fid FROM patchwright_changes WHERE number > ? AND layer = ? ORDER BY fid"
        return np.array([fid for (fid,) in self._sql.execute(query, (number, table))], np.int64)

    def note_unlisted(self) -> None:
        """Rows have changed past the triggers, so no earlier mark can be caught up from."""
        self._sql.execute("INSERT INTO patchwright_changes DEFAULT VALUES")
        self._sql.execute("DELETE FROM patchwright_changes WHERE number < last_insert_rowid()")

    def prune(self) -> None:
        self._sql.execute("DELETE FROM patchwright_changes WHERE number < ?", [self.mark()[1] - _KEPT_ROWS])
