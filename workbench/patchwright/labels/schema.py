"""The tables of the project's GeoPackage: their names, their CRS, and adding what earlier formats lack."""

import sqlite3

import numpy as np

from patchwright.geometry import crs_name
from patchwright.labels.change_log import ChangeLog

LABELS, COMPLETE, SPLITS_LAYER, VETOES = "labels", "complete_areas", "splits", "vetoed_background"
REVIEWED, CLASSES, _FACTS = "reviewed", "classes", "patchwright_facts"
#: Each polygon layer, with the name and type of its one attribute.
LAYERS = {
    LABELS: ("class", np.int32),
    COMPLETE: ("source", object),
    SPLITS_LAYER: ("split", object),
    VETOES: ("scene", object),
    REVIEWED: ("verdict", object),
}
FROM_MODEL = "from_model"
#: The fields that earlier formats lack: table, name and type.
_ADDED = ((CLASSES, "paint_order", "MEDIUMINT"), (CLASSES, "first_name", "TEXT"), (LABELS, FROM_MODEL, "BOOLEAN"))


class Schema:
    def __init__(self, connection: sqlite3.Connection, log: ChangeLog) -> None:
        self._sql, self._log = connection, log

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self._sql.execute("SELECT name FROM pragma_table_info(?)", [table])]

    def has(self, layer: str) -> bool:
        """An earlier format that cannot be written lacks one layer. Any other must be there, and fails when read."""
        return layer != REVIEWED or bool(self.columns(layer))

    @property
    def _lacking(self) -> list[tuple[str, str, str]]:
        return [(table, name, kind) for table, name, kind in _ADDED if name not in map(str.lower, self.columns(table))]

    @property
    def is_current(self) -> bool:
        return self._log.is_installed and not self._lacking and bool(self.columns(_FACTS)) and self.has(REVIEWED)

    def upgrade(self) -> None:
        """Add what earlier formats lack, or what another program has dropped."""
        if not self.is_current:
            for table, name, kind in self._lacking:
                self._sql.execute(f"ALTER TABLE {table} ADD COLUMN {name} {kind}")
            if not self.has(REVIEWED):
                self._add_reviewed()
            self._sql.execute("UPDATE classes SET first_name = name WHERE first_name IS NULL")
            self._sql.execute(f"CREATE TABLE IF NOT EXISTS {_FACTS} (name TEXT PRIMARY KEY)")
            self._log.install()

    def _add_reviewed(self) -> None:
        """GDAL could not add it within this transaction."""
        columns = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, geom MULTIPOLYGON, verdict TEXT"
        self._sql.execute(f"CREATE TABLE {REVIEWED} ({columns})")
        for query in (
            "INSERT OR REPLACE INTO gpkg_contents (table_name, data_type, srs_id) VALUES (?, 'features', ?)",
            "INSERT OR REPLACE INTO gpkg_geometry_columns VALUES (?, 'geom', 'MULTIPOLYGON', ?, 0, 0)",
        ):
            self._sql.execute(query, (REVIEWED, self.srs_id))

    def knows(self, fact: str) -> bool:
        query = f"SELECT 1 FROM {_FACTS} WHERE name = ?"
        return bool(self.columns(_FACTS) and self._sql.execute(query, [fact]).fetchone())

    def note(self, fact: str) -> None:
        self._sql.execute(f"INSERT OR IGNORE INTO {_FACTS} VALUES (?)", [fact])

    def _srs(self) -> tuple[int, str, int, str]:
        query = """SELECT srs_id, organization, organization_coordsys_id, definition
                   FROM gpkg_spatial_ref_sys JOIN gpkg_contents USING (srs_id) WHERE table_name = ?"""
        row: tuple[int, str, int, str] | None = self._sql.execute(query, [LABELS]).fetchone()
        if row is None:
            raise sqlite3.DatabaseError(f"it has no layer '{LABELS}'")
        return row

    @property
    def srs_id(self) -> int:
        return self._srs()[0]

    def crs(self) -> str:
        _, organisation, code, definition = self._srs()
        return f"EPSG:{code}" if organisation.upper() == "EPSG" else definition

    def set_crs(self, crs: str, model: "Schema") -> None:
        """Declare a CRS, as another file has written it down, for all layers. No shape is moved."""
        srs, organisation, code, definition = model._srs()
        known = dict(self._sql.execute("SELECT srs_id, definition FROM gpkg_spatial_ref_sys").fetchall())
        if organisation.upper() != "EPSG":
            srs = code = max(100_000, max(known) + 1)
        if srs not in known:
            row = {"srs_name": crs_name(crs), "srs_id": srs, "organization": organisation, "definition": definition}
            row |= {"organization_coordsys_id": code, "definition_12_063": "undefined"}
            names = [name for name in self.columns("gpkg_spatial_ref_sys") if name in row]
            query = f"INSERT INTO gpkg_spatial_ref_sys ({', '.join(names)}) VALUES (:{', :'.join(names)})"
            self._sql.execute(query, row)
        for layer in LAYERS:
            self._sql.execute("UPDATE gpkg_geometry_columns SET srs_id = ? WHERE table_name = ?", (srs, layer))
            query = """UPDATE gpkg_contents SET srs_id = ?, min_x = NULL, min_y = NULL, max_x = NULL, max_y = NULL
                       WHERE table_name = ?"""
            self._sql.execute(query, (srs, layer))
