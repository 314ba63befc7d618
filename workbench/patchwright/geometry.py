"""Moving shapes between coordinate systems and pixel grids, and keeping them polygons."""

import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from rasterio.errors import NotGeoreferencedWarning
from rasterio.features import rasterize

from patchwright.arrays import Bools, Floats, Ints, Shapes

WGS84 = "EPSG:4326"
_LOCAL = 'LOCAL_CS["{0}",LOCAL_DATUM["{0}",32767],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'
#: Stand-ins for plain images, and for those with coordinates, as from a world file, but no CRS.
PIXEL_CRS, UNKNOWN_CRS = _LOCAL.format("Image pixels"), _LOCAL.format("Unknown coordinates")
#: Rounding noise in pixel coordinates is far below this; real detail is far above it.
TOLERANCE_PX = 1e-4

# Plain images are welcome. Silencing this only around each call would fail when two threads make one.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@lru_cache(maxsize=256)
def crs_name(crs: str) -> str:
    parsed = CRS(crs)
    authority = parsed.to_authority(min_confidence=90) if is_known(crs) else None
    return ":".join(authority) if authority else parsed.name


def is_pixels(crs: str) -> bool:
    return '["Image pixels"' in crs


def is_known(crs: str) -> bool:
    """False for the two stand-ins, however GDAL has spelt them."""
    return not is_pixels(crs) and '["Unknown coordinates"' not in crs


@lru_cache(maxsize=256)
def same_crs(first: str, second: str) -> bool:
    if not (is_known(first) and is_known(second)):
        return (is_known(first), is_pixels(first)) == (is_known(second), is_pixels(second))
    return first == second or CRS(first).equals(CRS(second), ignore_axis_order=True)


@lru_cache(maxsize=256)
def _transformer(source: str, target: str) -> Transformer | None:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        return None


def reproject_points(xy: Floats, source: str, target: str) -> Floats:
    """(n, 2) points in another CRS; infinite where it cannot express them."""
    if same_crs(source, target):
        return xy
    transformer = _transformer(source, target)
    if transformer is None:
        return np.full_like(xy, np.inf)
    return np.column_stack(transformer.transform(xy[:, 0], xy[:, 1]))


def reproject(shapes: Any, source: str, target: str) -> Any:
    """One shape or an array of them in another CRS, vertex by vertex."""
    if same_crs(source, target):
        return shapes
    return shapely.transform(shapes, lambda xy: reproject_points(xy, source, target))


def apply_points(matrix: Affine, xy: Floats) -> Floats:
    result = np.empty((2, *xy.shape[:-1]))
    for axis in (0, 1):
        _combine(matrix[3 * axis : 3 * axis + 3], xy[..., 0], xy[..., 1], result[axis, ...])
    return result.transpose(*range(1, result.ndim), 0)


def _combine(terms: tuple[float, float, float], x: Ints | Floats, y: Ints | Floats, out: Floats) -> None:
    """One row of a matrix. Most grids are upright, and need half of the work."""
    per_x, per_y, shift = terms
    np.multiply(*((x, per_x) if per_x else (y, per_y)), out=out)
    if per_x and per_y:
        out += per_y * y
    out += shift


def apply_bounds(matrix: Affine, bounds: Ints | Floats) -> Floats:
    """The bounds of each of (n, 4) boxes once it is moved."""
    left, top, right, bottom = bounds.T
    result = np.empty((4, len(bounds)))
    for axis, (per_x, per_y, shift) in enumerate((matrix[:3], matrix[3:6])):
        xs, ys = (left, right)[:: 1 if per_x >= 0 else -1], (top, bottom)[:: 1 if per_y >= 0 else -1]
        for edge, x, y in zip((result[axis], result[axis + 2]), xs, ys, strict=True):
            _combine((per_x, per_y, shift), x, y, edge)
    return result.T


def apply(matrix: Affine, shapes: Any) -> Any:
    if isinstance(shapes, np.ndarray) and not shapes.size:  # With thousands of scenes, most calls are of this kind.
        return shapes
    return shapely.transform(shapes, lambda xy: apply_points(matrix, xy))


def boxes(bounds: Ints | Floats) -> Shapes:
    """Rectangles from (n, 4) rows of least x, least y, greatest x, greatest y."""
    return np.asarray(shapely.box(*bounds.T))


def whole_pixels(bounds: Floats) -> Ints:
    """The smallest whole-pixel boxes around (n, 4) bounds."""
    return np.hstack([np.floor(bounds[:, :2] + TOLERANCE_PX), np.ceil(bounds[:, 2:] - TOLERANCE_PX)]).astype(np.int64)


def polygon_parts(shapes: Shapes) -> tuple[Shapes, Ints]:
    """Every single polygon within the shapes, and the index of the shape that each came from, in order."""
    owners = np.arange(len(shapes))
    while (nested := (kinds := shapely.get_type_id(shapes)) >= shapely.GeometryType.MULTIPOINT).any():
        parts, index = shapely.get_parts(shapes[nested], return_index=True)
        shapes = np.concatenate([shapes[~nested], parts])
        owners = np.concatenate([owners[~nested], owners[nested][index]])
    kept = np.flatnonzero((kinds == shapely.GeometryType.POLYGON) & ~shapely.is_empty(shapes))
    kept = kept[np.argsort(owners[kept], kind="stable")]
    return shapes[kept], owners[kept]


def parts_of(shape: Any) -> Shapes:
    return polygon_parts(np.array([shape], dtype=object))[0]


def repaired(shape: Any) -> Any:
    """The valid area of a shape, which may be empty.

    Parts are mended one by one and then joined: mending them together would turn an overlap into a hole.
    """
    return shapely.union_all(polygon_parts(shapely.make_valid(parts_of(shape)))[0])


def burn(shapes: Iterable[Any], col: float, row: float, width: int, height: int, *, all_touched: bool = False) -> Bools:
    """The pixels of a window whose centres lie in shapes given in pixels, or that they touch at all."""
    grid = Affine.translation(col, row)
    return np.asarray(rasterize(shapes, (height, width), transform=grid, all_touched=all_touched, dtype="uint8") > 0)
