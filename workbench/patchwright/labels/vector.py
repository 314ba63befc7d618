"""Reading polygons from users' vector files, through GDAL."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.errors import PatchwrightError
from patchwright.geometry import crs_name, is_known, repaired, reproject
from patchwright.labels.plain_paths import plain_input
from patchwright.wording import counted, listed

FIRST_ROWS = 5000
MAX_POLYGONS, MAX_VERTICES, MAX_ALL_VERTICES = 10_000_000, 5_000_000, 200_000_000


def require_within_limits(path: Path, polygons: int, most_vertices: int = 0, all_vertices: int = 0) -> None:
    for count, limit, what, remedy in (
        (polygons, MAX_POLYGONS, "polygons", "Cut the file down to your area."),
        (most_vertices, MAX_VERTICES, "vertices in one polygon", "Simplify or subdivide it in a GIS."),
        (all_vertices, MAX_ALL_VERTICES, "vertices", "Simplify the polygons, or cut the file down to your area."),
    ):
        if count > limit:
            raise PatchwrightError(path, f"has {count:,} {what}, and the limit is {limit:,}", remedy)


@dataclass(frozen=True)
class Polygons:
    """The valid polygons of one layer, in the CRS that was asked for."""

    #: `read_on_scenes` gives them packed.
    shapes: Shapes
    #: The class field's value for each, as text; "" where it is empty or no field was asked for.
    names: list[str]
    #: What was repaired, skipped or assumed.
    notes: list[str]
    #: The CRS that the file names.
    declared: str | None = None


@contextmanager
def _gdal(path: Path) -> Iterator[tuple[Any, Path]]:
    import pyogrio  # Loads a second GDAL, which opening a project does not need.

    try:
        # GDAL warns of what it has already dealt with, such as an open ring or a measure that it dropped.
        with warnings.catch_warnings(action="ignore"), plain_input(path) as source:
            yield pyogrio, source
    except (UnicodeError, LookupError) as error:
        raise PatchwrightError(
            path, f"holds text that cannot be decoded ({error})", "Name its encoding, or save it as UTF-8."
        ) from error
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        cause = "is empty (0 bytes)" if not path.stat().st_size else f"cannot be read as polygons ({error})"
        if path.suffix.lower() == ".shp" and not any(path.with_suffix(end).exists() for end in (".shx", ".SHX")):
            raise PatchwrightError(
                path, "lacks its .shx file", "Copy all of the Shapefile's files together."
            ) from error
        raise PatchwrightError(
            path, cause, "Check that it opens in a GIS, and save it again as a GeoPackage or GeoJSON."
        ) from error


def polygon_layers(path: Path) -> list[str]:
    """The layers that may hold polygons or, failing that, those with any geometry."""
    with _gdal(path) as (gdal, source):
        layers = [(str(name), kind) for name, kind in gdal.list_layers(source) if kind]
    if not layers:
        raise PatchwrightError(path, "holds no geometry", "Choose a file of polygons.")
    areas = [name for name, kind in layers if "Point" not in kind and "Line" not in kind]
    return areas or [name for name, _ in layers]


def _choose_layer(path: Path, layer: str | None) -> str:
    layers = polygon_layers(path)
    if layer in layers or (layer is None and len(layers) == 1):
        return layer or layers[0]
    cause = "has several layers" if layer is None else f"has no polygon layer '{layer}'"
    raise PatchwrightError(path, cause, f"Name the layer to import: {listed(layers)}.")


def field_values(
    path: Path, *, layer: str | None = None, encoding: str | None = None, only: str | None = None
) -> dict[str, Counter[str]]:
    """Each field with the values in its first rows, to help choose the class field; or one with those of all rows."""
    part: dict[str, Any] = {"columns": [only]} if only else {"max_features": FIRST_ROWS}
    with _gdal(path) as (gdal, source):
        layer = _choose_layer(path, layer)
        meta, _, _, columns = gdal.raw.read(source, layer=layer, encoding=encoding, read_geometry=False, **part)
    return {str(name): Counter(map(as_text, column)) for name, column in zip(meta["fields"], columns, strict=True)}


def as_text(value: Any) -> str:
    """3, 3.0 and " 3 " are one value: GDAL turns whole numbers into floats in a column with gaps."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else np.format_float_positional(value, trim="-")
    return "" if value is None else " ".join(str(value).split())


def read_polygons(
    path: Path, crs: str, *, field: str | None = None, layer: str | None = None, encoding: str | None = None
) -> Polygons:
    """Read a layer into `crs`, which is also assumed for a file that names none. A stand-in takes any as it is."""
    layer = _choose_layer(path, layer)
    with _gdal(path) as (gdal, source):
        columns = []
        if field is not None or path.stat().st_size > 100 * MAX_POLYGONS:
            info = gdal.read_info(source, layer=layer, encoding=encoding)
            require_within_limits(path, info["features"])
        if field is not None:
            fields = list(info["fields"])
            columns = [field] if field in fields else [f for f in fields if f.casefold() == field.casefold()]
            if len(columns) != 1:
                remedy = f"Choose one of {listed(fields, 40)}." if fields else "Import it with no class field."
                raise PatchwrightError(path, f"has no field '{field}'", remedy)
        meta, _, wkb, values = gdal.raw.read(source, layer=layer, columns=columns, encoding=encoding, force_2d=True)
    found = shapely.from_wkb(wkb, on_invalid="fix")
    vertices = shapely.get_num_coordinates(found)
    require_within_limits(path, len(found), vertices.max(initial=0), vertices.sum())
    shapes, rows, notes = _valid_polygons(path, found, meta["crs"] if meta["crs"] and is_known(crs) else crs, crs)
    if meta["crs"] is None and is_known(crs):
        notes.append(f"it names no CRS, so the imagery's ({crs_name(crs)}) was assumed")
    names = [as_text(value) for value in values[0][rows]] if columns else [""] * len(rows)
    return Polygons(shapes, names, [f"{path.name}: {note}." for note in notes], meta["crs"])


def _valid_polygons(path: Path, found: Shapes, source: str, target: str) -> tuple[Shapes, Ints, list[str]]:
    kinds = shapely.GeometryType
    type_ids = shapely.get_type_id(found)
    rows = np.flatnonzero((shapely.get_dimensions(found) == 2) & ~shapely.is_empty(found))
    if not len(rows):
        held = Counter("no geometry" if kind < 0 else kinds(kind).name.lower() for kind in type_ids)
        contents = ", ".join(f"{count:,} × {name}" for name, count in held.items())
        raise PatchwrightError(
            path,
            f"holds no polygons, only {contents}" if held else "holds no polygons: it has no rows",
            "Choose a file of polygons. Points and lines can be buffered in a GIS first.",
        )
    shapes = reproject(found[rows], source, target)
    placed = np.isfinite(shapely.bounds(shapes)).all(axis=1)
    if not placed.any():
        raise PatchwrightError(
            path,
            f"touches no scene: its coordinates make no sense in {crs_name(source)}, the CRS that it declares",
            "Assign the right CRS in a GIS. GeoJSON that names none is read as longitude and latitude.",
        )
    broken = placed & ~shapely.is_valid(shapes)
    for index in np.flatnonzero(broken | placed & (type_ids[rows] == kinds.GEOMETRYCOLLECTION)):
        shapes[index] = repaired(shapes[index])
    kept = placed & ~shapely.is_empty(shapes)
    outcomes = (
        (len(found) - len(rows), "skipped {} with no polygon", "feature"),
        (np.count_nonzero(~placed), "skipped {} too far from the imagery to place", "polygon"),
        (np.count_nonzero(placed & ~kept), "skipped {} with no area", "polygon"),
        (np.count_nonzero(broken & kept), "repaired {}", "invalid polygon"),
    )
    return shapes[kept], rows[kept], [text.format(counted(int(n), noun)) for n, text, noun in outcomes if n]
