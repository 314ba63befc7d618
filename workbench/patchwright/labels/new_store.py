"""Making the project's GeoPackage, and moving it to another CRS. GDAL lays it out, and writes down the CRS."""

import tempfile
from itertools import compress
from pathlib import Path

import numpy as np
import shapely

from patchwright.geometry import reproject
from patchwright.labels.database import require_alone
from patchwright.labels.plain_paths import plain_output
from patchwright.labels.schema import CLASSES, LAYERS
from patchwright.labels.store import STORE_FILE, Store, transaction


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
    """In one transaction. All but the shapes stays."""
    require_alone(path)
    with tempfile.TemporaryDirectory() as folder:
        create_store(Path(folder, STORE_FILE), crs)
        with transaction(Path(folder, STORE_FILE)) as model, transaction(path, write=True) as store:
            old = store.schema.crs()
            store.schema.set_crs(crs, model.schema)
            store.log.install()  # So that whoever catches up reads everything again.
            _move_rows(store, old, crs)


def _move_rows(store: Store, source: str, target: str) -> None:
    """They keep their ids and all their fields."""
    marked = store.from_model()
    for layer in LAYERS:
        ids, attributes, shapes = store.read(layer)
        kept = ~shapely.is_empty(shapes)
        own = store.own_fields(layer, ids[kept])
        store.remove(layer, ids[kept].tolist())
        store.add(layer, list(compress(attributes, kept)), reproject(shapes[kept], source, target), ids[kept])
        store.set_own_fields(layer, own)
    store.set_from_model(marked, np.ones(len(marked), bool))
