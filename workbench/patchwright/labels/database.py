"""Connections to a GeoPackage. Each lasts one transaction, since GDAL opening the file here would drop its locks."""

import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import shapely

from patchwright.errors import Cancelled, Damaged, PatchwrightError
from patchwright.progress import Cancel, never

_UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR)
WAIT_S = 10.0


def _locked(path: Path) -> PatchwrightError:
    return PatchwrightError(path, "is locked by another program", "Save your edits there, and close it.")


def _unwritable(path: Path, cause: object) -> PatchwrightError:
    return PatchwrightError(
        path, f"cannot be used ({cause})", "Check that the disk has space and that you may write there."
    )


@contextmanager
def connect(path: Path, *, wait_s: float = WAIT_S) -> Iterator[sqlite3.Connection]:
    if not path.exists():
        raise Damaged(path, "is missing")
    try:
        with closing(sqlite3.connect(path, timeout=wait_s, isolation_level=None)) as connection:
            yield connection
    except (sqlite3.Error, shapely.errors.GEOSException, struct.error) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
            raise _locked(path) from error
        if code in _UNWRITABLE:
            raise _unwritable(path, error) from error
        if code == sqlite3.SQLITE_CONSTRAINT:
            raise PatchwrightError(
                path, f"refuses the change ({error})", "In a GIS, remove that rule from the layer."
            ) from error
        raise Damaged(path, f"is damaged ({error})") from error


def _journal(connection: sqlite3.Connection, mode: str = "") -> str:
    return str(connection.execute(f"PRAGMA journal_mode{mode and '='}{mode}").fetchone()[0])


@contextmanager
def write_ahead(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """Use SQLite's write-ahead log for the block, and then leave a plain single file.

    A kill in mid-write leaves a rollback journal that GDAL's read-only connections cannot get past, whereas they
    read a log. At rest, though, a file that is set to use a log cannot be opened in a read-only folder. Passing
    through the mode "memory" changes the file's header without a journal of its own.
    """
    if _journal(connection) != "wal":
        try:  # With no room for the log, the header could not be changed back, and nobody could read the file.
            with tempfile.TemporaryFile(dir=path.parent) as trial:
                trial.write(bytes(1 << 16))
        except OSError as error:
            raise _unwritable(path, error.strerror) from error
        _journal(connection, "memory")
        if _journal(connection, "wal") != "wal":  # The file system has no shared memory.
            _journal(connection, "delete")
    connection.execute("PRAGMA synchronous=FULL")
    try:
        yield
    finally:
        with suppress(sqlite3.Error):  # Another program has it open, as QGIS does, or the disk is full.
            connection.rollback()
            connection.execute("PRAGMA busy_timeout=0")
            _journal(connection, "memory")


def require_alone(path: Path) -> None:
    """Refuse while a GIS is editing the file, and so keeps its log open: what it has not saved yet would go astray."""
    with suppress(Damaged), connect(path, wait_s=1) as connection:
        if _journal(connection) == "wal":
            _journal(connection, "memory")


def copy_database(path: Path, target: Path, *, cancel: Cancel = never) -> None:
    """A consistent copy. It is made in steps, so that it keeps no writer waiting."""

    def step(status: int, *_: int) -> None:
        if cancel():
            raise Cancelled(target)
        if status == sqlite3.SQLITE_BUSY:  # It has waited already, and Python would try again for ever.
            raise _locked(path)

    with connect(path) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy, pages=2048, progress=step)
        _journal(copy, "delete")


def verify_database(path: Path, *, cancel: Cancel = never) -> None:
    """Read every page, and raise `Damaged` if one is unsound."""
    with connect(path) as connection:
        connection.set_progress_handler(cancel, 100_000)
        try:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.OperationalError:
            if cancel():
                raise Cancelled(path) from None
            raise
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
