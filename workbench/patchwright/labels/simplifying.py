"""Traced outlines with few vertices, and with the corners that a model rounds off put back."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright.geometry import parts_of, repaired

#: A restored corner lies at most this many tolerances from the outline.
_REACH = 2.0
#: A side of up to this many tolerances may be no more than a rounded corner.
_LONGEST_CUT = 5.0


@dataclass(frozen=True)
class Side:
    """A straight piece of a ring. Points are complex numbers, x + iy."""

    start: complex
    end: complex

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def middle(self) -> complex:
        return (self.start + self.end) / 2

    @property
    def heading(self) -> complex:
        return (self.end - self.start) / (self.length or 1)

    def crossing(self, other: "Side") -> complex:
        """Where the two lines meet; infinite if they are parallel."""
        back = other.heading.conjugate()
        if abs(sine := (self.heading * back).imag) < 1e-9:
            return complex(math.inf, math.inf)
        return self.start + self.heading * ((other.start - self.start) * back).imag / sine


def simplified(shape: Any, tolerance: float) -> Any:
    """A valid shape of straight sides that stay within about `tolerance` of the outline, and twice that at corners.

    Douglas-Peucker only says where sides end. Its own chords would cut every corner and shrink the shape, so each side
    is the least-squares line through its piece of the outline, and a vertex is where two of these meet.
    """
    return redrawn(shape, lambda ring: _straightened(ring, tolerance))


def redrawn(shape: Any, redraw: Callable[[Any], Sequence[complex]]) -> Any:
    """A valid shape whose every ring has the corners that `redraw` gives for it, unless these enclose nothing."""

    def ring(old: Any) -> Any:
        corners = [(corner.real, corner.imag) for corner in redraw(old)]
        return corners if len(corners) >= 3 and shapely.Polygon(corners).area else old.coords

    parts = [shapely.Polygon(ring(part.exterior), [ring(hole) for hole in part.interiors]) for part in parts_of(shape)]
    return repaired(shapely.MultiPolygon(parts)) if parts else shapely.Polygon()


def _straightened(ring: Any, tolerance: float) -> list[complex]:
    xy = shapely.get_coordinates(shapely.segmentize(ring, tolerance / 2))[:-1]
    # The first point always stays, so it had better be a corner.
    xy = np.roll(xy, -np.hypot(*(xy - xy.mean(axis=0)).T).argmax(), axis=0)
    xy = np.vstack([xy, xy[0]])
    numbered = shapely.linestrings(np.column_stack([xy, np.arange(len(xy))]))
    ends = shapely.get_coordinates(shapely.simplify(numbered, tolerance), include_z=True)[:, 2].astype(int)
    runs = _joined([xy[first : last + 1] for first, last in itertools.pairwise(ends)], tolerance)
    sides = [_fitted(run) for run in runs]

    def is_near(point: complex) -> bool:
        return math.isfinite(point.real) and ring.distance(shapely.Point(point.real, point.imag)) <= _REACH * tolerance

    for side in sorted(sides, key=lambda side: side.length):
        index = sides.index(side)
        corner = sides[index - 1].crossing(sides[(index + 1) % len(sides)])
        cuts_corner = side.length <= _LONGEST_CUT * tolerance and abs(corner - side.middle) <= side.length
        if len(sides) > 4 and cuts_corner and is_near(corner):
            del sides[index]
    corners = []
    for before, after in itertools.pairwise([sides[-1], *sides]):
        corner, gap = before.crossing(after), Side(before.end, after.start)
        corners.append(corner if abs(corner - gap.middle) <= gap.length + _REACH * tolerance else gap.middle)
    return corners


def _joined(runs: list[Floats], tolerance: float) -> list[Floats]:
    """Join neighbouring runs of points that one line fits, which Douglas-Peucker often parts."""
    index = 0
    while index < len(runs) and len(runs) > 4:
        both = np.vstack([runs[index - 1], runs[index][1:]])
        side, points = _fitted(both), both @ [1, 1j]
        off_line = np.abs(((points - side.start) * side.heading.conjugate()).imag)
        in_corner = np.abs(points[:, None] - points[[0, -1]]).min(axis=1) < tolerance
        if (off_line <= np.where(in_corner, _REACH, 1) * tolerance).all():
            runs[index - 1] = both
            del runs[index]
        else:
            index += 1
    return runs


def _fitted(run: Floats) -> Side:
    """The total-least-squares line through (n, 2) points, less those at either end, which bend into corners."""
    points, trim = run @ [1, 1j], len(run) // 8
    core = points[trim : len(points) - trim]
    centre = core.mean()
    heading = np.exp(0.5j * np.angle(((core - centre) ** 2).sum()))
    start, end = centre + heading * ((points[[0, -1]] - centre) / heading).real
    return Side(complex(start), complex(end))
