"""Changing outlines with drawn lines and other shapes. Everything is in one CRS, where a pixel is `pixel` wide."""

from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats, Shapes
from patchwright.geometry import parts_of, repaired


def valid(shape: Any) -> Any:
    """A GIS may have stored an outline that crosses itself, on which set operations fail."""
    return shape if shape.is_valid else repaired(shape)


def mean_width(shapes: Any) -> Floats:
    """Of a long strip, its width; of a square, half its side."""
    return np.asarray(2 * shapely.area(shapes) / np.maximum(shapely.length(shapes), 1e-300))


def solid_parts(shape: Any, pixel: float) -> Shapes:
    """The polygons of a shape, largest first, without the crumbs and hairlines that cutting leaves."""
    parts = parts_of(shape)
    parts = parts[mean_width(parts) > pixel / 10]
    return np.asarray(parts[np.argsort(-shapely.area(parts), kind="stable")])


def cut_away(shape: Any, cutter: Any, pixel: float) -> list[Any] | None:
    """What is left of a label, or None if that is all of it. One that falls apart becomes several."""
    shape = valid(shape)
    if shapely.intersection(shape, cutter).area < 1e-6 * pixel**2:
        return None
    parts = list(solid_parts(shapely.difference(shape, cutter), pixel))
    return [shapely.MultiPolygon(parts)] if len(parts_of(shape)) > 1 and parts else parts


def joined(shapes: Any, pixel: float) -> Any:
    """The union, with the hairline gaps closed that rounding leaves between neighbours that were snapped."""
    union, gap = shapely.union_all([valid(shape) for shape in shapes]), pixel / 1000
    closed = union.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre").simplify(gap)
    rings = [len(shapely.get_rings(parts_of(one))) for one in (closed, union)]
    return closed if 0 < rings[0] < rings[1] else valid(union.simplify(gap / 1000))


def without_holes(shape: Any) -> Any:
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(parts_of(valid(shape)))))


def _faces(shape: Any, line: Floats, pixel: float) -> tuple[Shapes, Shapes]:
    """The regions that an outline and a line enclose together, largest first, and a point in each."""
    ends = line[[0, -1]] - line[[1, -2]]
    line = line.copy()
    # An end that was snapped to the outline may fall short of it by a rounding error.
    line[[0, -1]] += ends / np.maximum(np.hypot(*ends.T), 1e-300)[:, None] * pixel / 1000
    edges = shapely.get_parts(shapely.union(shape.boundary, shapely.LineString(line)))
    faces = parts_of(shapely.polygonize(edges))
    faces = faces[np.argsort(-shapely.area(faces), kind="stable")]
    return faces, shapely.point_on_surface(faces)


def split_by(shape: Any, line: Floats, pixel: float) -> list[Any] | None:
    """The pieces into which a line cuts a label, or None if it cuts none off. Uncut parts stay with the first."""
    shape = valid(shape)
    faces, points = _faces(shape, line, pixel)
    solid = mean_width(faces) > pixel / 10
    groups = [faces[shapely.contains(part, points) & solid] for part in parts_of(shape)]
    pieces = [face for group in groups if len(group) > 1 for face in group]
    if not pieces:
        return None
    return [shapely.union_all([pieces[0], *(group[0] for group in groups if len(group) == 1)]), *pieces[1:]]


def reshaped(shape: Any, line: Floats, pixel: float) -> Any | None:
    """A label whose outline follows the line between two crossings, or None if it makes no difference.

    Ground that the line encloses outside is added. Where it divides the label or a hole, the larger side stays.
    """
    shape = valid(shape)
    faces, points = _faces(shape, line, pixel)
    parts = parts_of(shape)
    holes = [shapely.Polygon(ring) for part in parts for ring in part.interiors]
    inside = shapely.contains(shape, points)
    keep = ~inside & (shapely.distance(faces, shape) < pixel / 100)
    for part in parts:
        keep[np.flatnonzero(shapely.contains(part, points))[:1]] = True
    for hole in holes:
        keep[np.flatnonzero(shapely.contains(hole, points) & ~inside)[:1]] = False
    if not (mean_width(faces[keep != inside]) > pixel / 100).any():
        return None
    return joined(faces[keep], pixel)
