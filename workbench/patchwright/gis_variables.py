"""PostGIS, OSGeo4W and conda point PROJ and GDAL at their own data, which the copies in rasterio's wheel may refuse."""

import os
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path


def drop_stale_variables() -> None:
    """Unset them in this process and its children. A `PROJ_DATA` that is new enough stays, since it may hold grids."""
    names = [name for name in ("PROJ_DATA", "PROJ_LIB", "GDAL_DATA") if name in os.environ]
    if not names or not (spec := find_spec("rasterio")) or not spec.origin:
        return
    proj, gdal = (Path(spec.origin).with_name(name) for name in ("proj_data", "gdal_data"))
    if not (needed := _layout(proj)):  # No wheel: this rasterio depends on the variables.
        return
    for name in names:
        found = None if name == "GDAL_DATA" else _layout(Path(os.environ[name]))
        if not found or found[0] != needed[0] or found < needed:
            del os.environ[name]
    if env := sys.modules.get("rasterio.env"):  # It has read them already.
        env.set_gdal_config("GDAL_DATA", str(gdal))
        env.set_proj_data_search_path(os.environ.get("PROJ_DATA") or os.environ.get("PROJ_LIB") or str(proj))


def _layout(folder: Path) -> tuple[int, int] | None:
    """The version of the folder's `proj.db`, which PROJ holds against its own."""
    if not os.path.isfile(path := folder / "proj.db"):  # noqa: PTH113 (it never raises)
        return None
    try:
        with closing(sqlite3.connect(path)) as database:
            facts = dict(database.execute("SELECT key, value FROM metadata"))
        return int(facts["DATABASE.LAYOUT.VERSION.MAJOR"]), int(facts["DATABASE.LAYOUT.VERSION.MINOR"])
    except (sqlite3.Error, KeyError, ValueError):
        return None
