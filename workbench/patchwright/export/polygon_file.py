"""Writing polygons as a GeoPackage, GeoJSON or Shapefile."""

import hashlib
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.raw import open_arrow, write, write_arrow
from pyproj import CRS

from patchwright.arrays import Shapes
from patchwright.errors import PatchwrightError, writing
from patchwright.files import cache_folder, replacing
from patchwright.geometry import crs_name
from patchwright.wording import gist

#: For each suffix, GDAL's driver and its options. GeoJSON is in degrees, here to a hundredth of a millimetre.
_FORMATS = {
    ".gpkg": ("GPKG", {}),
    ".geojson": ("GeoJSON", {"RFC7946": "YES", "COORDINATE_PRECISION": "10"}),
    ".shp": ("ESRI Shapefile", {"ENCODING": "UTF-8", "2GB_LIMIT": "YES"}),
}
#: Indexes that a GIS keeps beside a Shapefile or a GeoPackage, and that would not fit a new one.
_STALE = {".shp": (".qix", ".sbn", ".sbx"), ".gpkg": (".gpkg-wal", ".gpkg-shm", ".gpkg-journal")}


def _receipt(path: Path, layer: str) -> Path:
    """An empty file in the user's cache, named after a result's bytes, says that nobody has edited it since."""
    digest = hashlib.sha256(layer.encode())
    for file in _files_of(path):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return cache_folder() / "written" / digest.hexdigest()[:32]


def _files_of(path: Path) -> list[Path]:
    """Those with data that writing to this name would replace."""
    beside = {".shp": (".dbf", ".prj"), ".gpkg": (".gpkg-wal",)}.get(path.suffix.lower(), ())
    return [file for file in (path, *map(path.with_suffix, beside)) if file.exists() and file.stat().st_size]


def require_free(path: Path, layer: str) -> None:
    """An earlier result is replaced if it is as it was written. Corrected polygons and other files are left alone."""
    if path.suffix.lower() not in _FORMATS:
        raise PatchwrightError(path, "is not a name for polygons", f"End it with one of {', '.join(_FORMATS)}.")
    with writing(path):
        if (files := _files_of(path)) and not _receipt(path, layer).exists():
            cause = "already exists, and holds other data or has been edited"
            raise PatchwrightError(files[0], cause, "Choose another name.")


class PolygonWriter:
    """Collects batches in a scratch GeoPackage, the one format that takes more without being read again."""

    def __init__(self, path: Path, layer: str, crs: str | None, fields: Mapping[str, type], *, multi: bool) -> None:
        self.path, self.crs, self.count = path, crs, 0
        self._layer, self._fields, self.multi = layer, fields, multi
        self.add(np.empty(0, object), dict.fromkeys(fields, ()))

    def add(self, shapes: Shapes, columns: Mapping[str, Any]) -> None:
        """A column may be one value for all."""
        data: list[Any] = [np.full(len(shapes), columns[name], kind) for name, kind in self._fields.items()]
        how = {"append": True} if self.path.exists() else {"dataset_options": {"VERSION": "1.2"}}
        kind = "MultiPolygon" if self.multi else "Polygon"
        place = {"layer": self._layer, "driver": "GPKG", "crs": self.crs, "geometry_type": kind}
        with _as_os_error():
            write(
                str(self.path),
                shapely.to_wkb(shapes),
                data,
                list(self._fields),
                **place,
                **how,
                promote_to_multi=self.multi,
            )
        self.count += len(shapes)


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # That plain images have no CRS.
            yield
    except (DataSourceError, DataLayerError) as error:
        raise OSError(gist(error)) from error


@contextmanager
def polygon_file(
    path: Path, layer: str, crs: str | None, fields: Mapping[str, type], *, multi: bool
) -> Iterator[PolygonWriter]:
    """The file gets its name only once the block has succeeded."""
    require_free(path, layer)
    if path.suffix.lower() == ".geojson" and crs and CRS(crs).geodetic_crs is None:
        raise PatchwrightError(path, f"must be in degrees, which {crs_name(crs)} cannot be turned into", "Use .gpkg.")
    suffix = path.suffix.lower()
    with writing(path), tempfile.TemporaryDirectory(prefix="patchwright-") as scratch:
        path.parent.mkdir(parents=True, exist_ok=True)
        writer = PolygonWriter(Path(scratch, "all.gpkg"), layer, crs, fields, multi=multi)
        yield writer
        made = Path(scratch, f"all{suffix}")
        if made != writer.path:
            _convert(writer.path, made, layer, writer.count)
        sidecars = [file for file in Path(scratch).iterdir() if file not in (made, writer.path)]
        with replacing(path) as partial:
            shutil.move(made, partial)
            if sidecars:  # Without its .shp, a half-replaced Shapefile does not open.
                path.unlink(missing_ok=True)
            for stale in _STALE.get(suffix, ()):
                path.with_suffix(stale).unlink(missing_ok=True)
            for file in sidecars:
                shutil.move(file, path.with_suffix(file.suffix))
    with suppress(OSError):
        (receipt := _receipt(path, layer)).parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _convert(source: Path, target: Path, layer: str, count: int) -> None:
    """In batches. GDAL does not report every failed write, so the result is counted."""
    driver, options = _FORMATS[target.suffix]
    with _as_os_error():
        with open_arrow(str(source), batch_size=2000) as (meta, stream):
            options = options if meta["crs"] or driver != "GeoJSON" else {}
            shape = {name: meta[name] for name in ("geometry_name", "geometry_type", "crs")}
            write_arrow(stream, str(target), layer=layer, driver=driver, layer_options=options, **shape)
        if pyogrio.read_info(target, force_feature_count=True)["features"] != count:
            raise OSError("not all of it reached the disk")
