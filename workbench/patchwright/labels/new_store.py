"""What GDAL does for the project's GeoPackage: laying it out, and writing down a CRS."""

import tempfile
from pathlib import Path

import numpy as np

from patchwright.labels.database import require_alone
from patchwright.labels.plain_paths import plain_output
from patchwright.labels.store import CLASSES, LAYERS, STORE_FILE, transaction


def create_store(path: Path, crs: str) -> None:
    """Lay out an empty store in this CRS."""
    from pyogrio.raw import write  # Loads a second GDAL, which opening a project does not need.

    with plain_output(path) as new:
        for layer, (attribute, dtype) in LAYERS.items():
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
        with transaction(new, write=True):  # Adds what GDAL does not.
            pass


def reproject_store(path: Path, crs: str) -> None:
    """In one transaction."""
    require_alone(path)
    with tempfile.TemporaryDirectory() as folder:
        create_store(Path(folder, STORE_FILE), crs)
        with transaction(Path(folder, STORE_FILE)) as model, transaction(path, write=True) as store:
            store.reproject(crs, model)
