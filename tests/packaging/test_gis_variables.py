import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import rasterio

BUNDLED = Path(rasterio.__file__).with_name("proj_data")
pytestmark = pytest.mark.skipif(not BUNDLED.exists(), reason="rasterio is not from a wheel")


def _python(code, **variables):
    env = {name: value for name, value in os.environ.items() if name not in ("PROJ_LIB", "PROJ_DATA")} | variables
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


@pytest.fixture
def postgis(tmp_path):
    """A folder with the `proj.db` of an old PROJ."""
    with closing(sqlite3.connect(shutil.copy(BUNDLED / "proj.db", tmp_path))) as database, database:
        database.execute("UPDATE metadata SET value = '0' WHERE key = 'DATABASE.LAYOUT.VERSION.MINOR'")
    return str(tmp_path)


@pytest.mark.parametrize(
    ("variable", "imports", "works"),
    [
        ("PROJ_LIB", "rasterio", False),
        ("PROJ_LIB", "patchwright, rasterio", True),
        ("PROJ_DATA", "patchwright, rasterio", True),
        ("PROJ_LIB", "rasterio, patchwright", True),
    ],
)
def test_an_old_database_breaks_rasterio_unless_patchwright_is_imported(postgis, variable, imports, works):
    done = _python(f"import {imports}; print(rasterio.CRS.from_epsg(32633).wkt)", **{variable: postgis})
    assert ("UTM zone 33N" in done.stdout) == works, done.stderr


@pytest.mark.parametrize("content", [None, b"", b"no database"])
def test_only_a_usable_folder_is_kept(tmp_path, content):
    if content is not None:
        (tmp_path / "proj.db").write_bytes(content)
    code = "import os, patchwright; print(*(n for n in ('PROJ_DATA', 'PROJ_LIB', 'GDAL_DATA') if n in os.environ))"
    done = _python(code, PROJ_DATA=str(BUNDLED), PROJ_LIB=str(tmp_path), GDAL_DATA=str(tmp_path))
    assert done.stdout.split() == ["PROJ_DATA"], done.stderr
