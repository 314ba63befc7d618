"""What is known about an image file without holding it open."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS, Geod
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError

from patchwright.arrays import Floats
from patchwright.errors import PatchwrightError
from patchwright.geometry import (
    PIXEL_CRS,
    UNKNOWN_CRS,
    apply,
    apply_bounds,
    apply_points,
    crs_name,
    is_known,
    is_pixels,
    reproject,
    reproject_points,
    same_crs,
)
from patchwright.wording import length

MAX_BANDS = 512
#: Plain images lie on a lattice of this pitch, in a plane of their own, so that one table holds all their labels.
PLAIN_PITCH_PX = 1 << 18


@dataclass(frozen=True)
class Scene:
    """An image file on its own pixel grid, or on a resampled one (see `resampled`)."""

    path: Path
    crs: str
    #: From (column, row) to the CRS.
    transform: Affine
    width: int
    height: int
    #: The file's bands that models and exports get, counted from 1.
    bands: tuple[int, ...]
    dtype: str
    #: Declared by the user, on top of whatever the file masks itself.
    nodata: float | None = None
    #: File pixels per pixel of this grid.
    scale: float = 1.0

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def file_crs(self) -> str | None:
        """For files that are written on this grid."""
        return self.crs if is_known(self.crs) else None

    @property
    def file_transform(self) -> Affine:
        """The same. For a plain image it leads to the file's own columns and rows."""
        if not is_pixels(self.crs):
            return self.transform
        across, _, x, _, down, y = self.transform[:6]
        return Affine(across, 0, x % PLAIN_PITCH_PX, 0, -down, -y % PLAIN_PITCH_PX)

    @property
    def pixel_words(self) -> str:
        """Such as "EPSG:32633, 50 cm per pixel"."""
        return crs_name(self.crs) + f", {length(self.pixel_size_m)} per pixel" * is_known(self.crs)

    def info(self) -> dict[str, Any]:
        """As `patchwright info --json` lists it."""
        return {
            "path": str(self.path),
            "width": self.width,
            "height": self.height,
            "bands": len(self.bands),
            "dtype": self.dtype,
            "crs": crs_name(self.crs),
            "pixel_size_m": self.pixel_size_m if self.file_crs else None,
        }

    @property
    def outline(self) -> Any:
        """The scene's rectangle in its own pixels."""
        return shapely.box(0, 0, self.width, self.height)

    @cached_property
    def pixel_extent_m(self) -> tuple[float, float]:
        """Ground width and height of the central pixel. Web Mercator's own units overstate both."""
        across, down = self.extents_m(np.array([[self.width / 2, self.height / 2]]))[:, 0].tolist()
        return across, down

    def extents_m(self, pixels: Floats) -> Floats:
        """(2, n): the ground width and height of the pixels at (n, 2) places."""
        here, *beside = (apply_points(self.transform, pixels + step) for step in np.array([(0, 0), (1, 0), (0, 1)]))
        geod, degrees, metres = _measures(self.crs)
        if geod is None or degrees is None:
            return np.array([np.hypot(*(xy - here).T) * metres for xy in beside])
        here, *beside = (reproject_points(xy, self.crs, degrees) for xy in (here, *beside))
        return np.array([geod.inv(*here.T.tolist(), *xy.T.tolist())[2] for xy in beside])

    @property
    def pixel_size_m(self) -> float:
        return math.sqrt(math.prod(self.pixel_extent_m))

    def pixel_side(self, crs: str) -> float:
        """The side of a square of a mean pixel's area, in units of a CRS."""
        return math.sqrt(self.footprint(crs).area / (self.width * self.height))

    def resampled(self, scale: float) -> "Scene":
        """The same ground with pixels `scale` times as wide. A last, partial pixel is left out."""
        if scale == 1:
            return self
        return replace(
            self,
            transform=self.transform @ Affine.scale(scale),
            width=max(1, int(self.width / scale + 1e-6)),
            height=max(1, int(self.height / scale + 1e-6)),
            scale=self.scale * scale,
        )

    def on_file_grid(self, file: Any) -> "Scene":
        """Undo any resampling, given the open file."""
        grid = self.transform @ Affine.scale(1 / self.scale)
        return replace(self, transform=grid, width=file.width, height=file.height, scale=1.0)

    def to_world(self, shapes: Any, crs: str) -> Any:
        """Pixel shapes in a CRS. Straight edges bend in another projection, so they gain vertices first."""
        if not same_crs(crs, self.crs):
            shapes = shapely.segmentize(shapes, max(self.width, self.height) / 32)
        return reproject(apply(self.transform, shapes), self.crs, crs)

    def to_pixels(self, shapes: Any, crs: str) -> Any:
        return apply(~self.transform, reproject(shapes, crs, self.crs))

    def points_to_pixels(self, xy: Floats, crs: str) -> Floats:
        return apply_points(~self.transform, reproject_points(xy, crs, self.crs))

    def points_to_world(self, xy: Floats, crs: str) -> Floats:
        return reproject_points(apply_points(self.transform, xy), self.crs, crs)

    def bounds_to_pixels(self, bounds: Floats, crs: str) -> Floats:
        """Boxes on the grid around (n, 4) boxes of a CRS."""
        if same_crs(crs, self.crs):
            return apply_bounds(~self.transform, bounds)
        corners = np.array([self.points_to_pixels(bounds[:, [x, y]], crs) for x in (0, 2) for y in (1, 3)])
        return np.hstack([corners.min(axis=0), corners.max(axis=0)])

    def footprint(self, crs: str, *, margin_px: float = 0) -> Any:
        if (key := (crs, margin_px)) not in self._footprints:
            outline = shapely.box(-margin_px, -margin_px, self.width + margin_px, self.height + margin_px)
            self._footprints[key] = self.to_world(outline, crs)
        return self._footprints[key]

    @cached_property
    def _footprints(self) -> dict[tuple[str, float], Any]:
        """Every plan asks for each scene's several times."""
        return {}

    def clip(self, shape: Any, crs: str) -> Any:
        """The part of a shape that lies on the scene, in pixels. The shape may span the globe."""
        if shape.is_empty:
            return shapely.Polygon()
        near = shapely.intersection(shape, self.footprint(crs, margin_px=2))
        return shapely.intersection(shapely.make_valid(self.to_pixels(near, crs)), self.outline)


@lru_cache(maxsize=256)
def _measures(crs: str) -> tuple[Geod | None, str | None, float]:
    """A CRS's ellipsoid and its longitude and latitude, if it has them, and the size of its unit."""
    parsed = CRS(crs)
    degrees = parsed.geodetic_crs
    return parsed.get_geod(), None if degrees is None else degrees.to_wkt(), parsed.axis_info[0].unit_conversion_factor


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report pixels that cannot be decoded as an error about their file."""
    try:
        yield
    except RasterioError as error:
        raise PatchwrightError(
            path, f"is damaged or cut short ({error.__cause__ or error})", "Copy or export the file again."
        ) from error


def file_identity(path: Path) -> tuple[str, int, int]:
    """Changes whenever the file does."""
    try:
        stat = path.stat()
    except OSError as error:
        raise PatchwrightError(
            path, "is missing", "Relink it, in the window or with 'patchwright relink', or remove the scene."
        ) from error
    return str(path), stat.st_size, stat.st_mtime_ns


def open_raster(path: Path, **options: str) -> Any:
    file_identity(path)
    try:
        return rasterio.open(path, **options)
    except RasterioError as error:
        raise PatchwrightError(
            path,
            f"cannot be read as an image ({str(error).rstrip('.')})",
            "Check that it opens in a GIS, and copy or export it again as a GeoTIFF.",
        ) from error


def _is_alpha(file: Any, band: int) -> bool:
    """GDAL marks a fourth 8-bit band as alpha by default, near infrared included. Real alpha is mostly opaque."""
    if file.colorinterp[band - 1] != ColorInterp.alpha:
        return False
    with reading(Path(file.name)):
        values = file.read(band, out_shape=(min(file.height, 64), min(file.width, 64)))
    return bool(2 * np.count_nonzero(values == values.max()) >= np.count_nonzero(values))


def data_bands(path: Path) -> tuple[int, ...]:
    """All of a file's bands but an alpha band."""
    with open_raster(path) as file:
        return _data_bands(file)


def _data_bands(file: Any) -> tuple[int, ...]:
    return tuple(band for band in file.indexes if not _is_alpha(file, band))


def place_of(file: Any) -> tuple[str, Affine]:
    """An open file's CRS and grid. A plain image lies at the origin of their plane."""
    path = Path(file.name)
    if file.transform.is_degenerate or (file.transform.is_identity and (file.gcps[0] or file.rpcs)):
        raise PatchwrightError(
            path,
            "has no pixel grid" + ", only ground control points or a camera model" * file.transform.is_identity,
            "Warp it first, with gdalwarp or a GIS.",
        )
    if not file.transform.is_identity:
        return file.crs.to_wkt() if file.crs else UNKNOWN_CRS, file.transform
    if max(file.shape) > PLAIN_PITCH_PX * 3 // 4:
        cause = f"is not georeferenced, and such an image may be up to {PLAIN_PITCH_PX * 3 // 4:,} px wide"
        raise PatchwrightError(path, cause, "Georeference it, or cut it up.")
    return PIXEL_CRS, Affine.scale(1, -1)


def describe_scene(path: Path, *, bands: Sequence[int] | None = None, nodata: float | None = None) -> Scene:
    """Read a file's header. Without `bands`, all bands but an alpha band are used."""
    with open_raster(path) as file:
        if file.subdatasets and not file.count:
            raise PatchwrightError(path, "holds several images", "Save the one that you want as a GeoTIFF, in a GIS.")
        crs, transform = place_of(file)
        chosen = tuple(bands or _data_bands(file))
        if not chosen or not set(chosen) <= set(file.indexes):
            raise PatchwrightError(
                path,
                f"has {file.count} bands, so bands {', '.join(map(str, chosen))} cannot be used",
                f"Choose bands from 1 to {file.count}.",
            )
        if len(chosen) > MAX_BANDS:
            raise PatchwrightError(path, f"has more than {MAX_BANDS} bands", "Choose the bands to use.")
        dtypes = {file.dtypes[n - 1] for n in chosen}
        if len(dtypes) > 1 or "complex" in file.dtypes[chosen[0] - 1]:
            raise PatchwrightError(
                path, f"holds {' and '.join(sorted(dtypes))} values", "Convert it to one real data type."
            )
        dtype = np.dtype(*dtypes)
        if (
            nodata is not None
            and dtype.kind != "f"
            and not (float(nodata).is_integer() and np.iinfo(dtype).min <= nodata <= np.iinfo(dtype).max)
        ):
            raise PatchwrightError(
                path, f"holds {dtype} values, so nodata cannot be {nodata:g}", "Give a value that its pixels can have."
            )
        if nodata is not None and math.isnan(nodata):  # Always nodata, and JSON cannot hold it.
            nodata = None
        scene = Scene(path, crs, transform, file.width, file.height, chosen, dtype.name, nodata)
    if not scene.pixel_size_m > 0:
        raise PatchwrightError(path, "has coordinates that lie outside its own CRS", "Assign the right CRS in a GIS.")
    return scene
