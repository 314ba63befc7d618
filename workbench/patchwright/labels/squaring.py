"""Right angles for the outlines of buildings."""

import cmath
import itertools
import math
from typing import Any

import numpy as np
import shapely

from patchwright.geometry import parts_of
from patchwright.labels.simplifying import Side, redrawn, simplified

#: A side this near to one of the building's two axes is turned onto it.
_MOST_TURN = math.radians(25)
#: The share of an outline that must follow the axes. A circle scores 0.5 and a rectangle 1.
_LEAST_FIT = 0.62
#: In tolerances: the least step that stays, and the least slanted side.
_LEAST_STEP, _LEAST_SLANT = 1.5, 7.0
#: Squaring that keeps less IoU with the plain outline than this has misread it.
_LEAST_IOU = 0.8


def squared(shape: Any, tolerance: float) -> Any:
    """`simplified`, with each part's sides turned onto its two main axes. Units must be the same both ways.

    A long slanted wall keeps its direction, and a part with no such axes, like a tank or a pond, is only simplified.
    """
    parts = [_squared_part(part, tolerance) for part in parts_of(simplified(shape, tolerance))]
    return shapely.union_all(parts) if parts else shapely.Polygon()


def _squared_part(part: Any, tolerance: float) -> Any:
    axis, fit = _main_axis(_sides(part.exterior))
    if fit < _LEAST_FIT:
        return part
    result = redrawn(part, lambda ring: _squared_ring(_sides(ring), axis, tolerance))
    return result if result.intersection(part).area >= _LEAST_IOU * result.union(part).area else part


def _sides(ring: Any) -> list[Side]:
    return [Side(*ends) for ends in itertools.pairwise((shapely.get_coordinates(ring) @ [1, 1j]).tolist())]


def _main_axis(sides: list[Side]) -> tuple[complex, float]:
    """The heading that most of the outline follows or crosses squarely, and how well: cos²(2 × angle), by length."""
    # Headings that differ by right angles have the same fourth power.
    folded, lengths = np.array([side.heading**4 for side in sides]), np.array([side.length for side in sides])
    agree = np.abs(np.angle(folded[:, None] * folded.conj())) <= 2 * _MOST_TURN
    mode = cmath.phase((folded * lengths**2)[agree[(agree @ lengths).argmax()]].sum())
    return cmath.rect(1, mode / 4), float(np.average(np.cos((np.angle(folded) - mode) / 2) ** 2, weights=lengths))


def _squared_ring(sides: list[Side], axis: complex, tolerance: float) -> list[complex]:
    walls = []
    for side in sides:
        turn = math.remainder(cmath.phase(side.heading / axis), math.pi / 2)
        if abs(turn) <= _MOST_TURN or side.length < _LEAST_SLANT * tolerance:
            wall = _wall(side.middle, side.heading * cmath.rect(1, -turn), side.length * math.cos(turn))
            walls += [wall] if wall.length >= _LEAST_STEP * tolerance else []
        else:
            walls.append(side)
    while len(walls) > 4 and _merge_one(walls, _LEAST_STEP * tolerance):
        pass
    corners = []
    for before, after in itertools.pairwise(walls[-1:] + walls):
        corner, gap = before.crossing(after), Side(before.end, after.start)
        if abs(corner - gap.middle) <= gap.length + _LEAST_SLANT * tolerance:
            corners.append(corner)
        else:
            step = _wall(gap.middle, before.heading * 1j, 1)
            corners += [before.crossing(step), after.crossing(step) if _is_parallel(before, after) else after.start]
    return corners


def _wall(middle: complex, heading: complex, length: float) -> Side:
    return Side(middle - heading * length / 2, middle + heading * length / 2)


def _is_parallel(first: Side, second: Side) -> bool:
    return abs((first.heading / second.heading).imag) < 1e-6


def _merge_one(walls: list[Side], least_step: float) -> bool:
    """Make one wall of the first two that go the same way with no real step between them, if there are any."""
    for index, after in enumerate(walls):
        before = walls[index - 1]
        step = ((after.middle - before.middle) / before.heading).imag
        if abs(before.heading - after.heading) < 1e-6 and abs(step) < least_step:
            start = before.start + before.heading * 1j * step * after.length / (before.length + after.length)
            length = max(((after.end - start) / before.heading).real, before.length)
            walls[index - 1] = Side(start, start + before.heading * length)
            del walls[index]
            return True
    return False
