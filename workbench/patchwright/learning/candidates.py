"""Which of the masks that SAM offers for a prompt is meant, and its clean polygon."""

import math
from dataclasses import dataclass
from typing import Any

import shapely
from affine import Affine

from patchwright.arrays import Floats
from patchwright.geometry import apply, parts_of
from patchwright.labels.simplifying import simplified
from patchwright.labels.squaring import squared
from patchwright.labels.tracing import traced

#: Lengths and areas are in cells of the masks' grid.
_LEAST_AREA = 2.0
_CLICK_REACH = 2.0
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.5, 2.0
#: The tolerance over the object's width.
_TOLERANCE_SHARE = 0.04
#: A hole with less of the object's area than this is a chimney or a skylight, unless it was clicked out.
_LEAST_HOLE_SHARE = 0.04
#: A mask e times as large may score this much less. SAM is surest of small parts, like one slope of a roof.
_SIZE_WEIGHT = 0.15


@dataclass(frozen=True)
class Hints:
    """A prompt, in shares of the picture's width and height."""

    #: (n, 2) clicks on the object, and off it.
    inside: Floats
    outside: Floats
    #: The (2, 2) least and greatest corners, or (0, 2).
    box: Floats


def chosen_outline(masks: Floats, scores: Floats, hints: Hints, *, square: bool) -> Any:
    """A shape in shares of the picture, or an empty one, from (n, side, side) logits and their (n,) predicted IoU.

    The mask that obeys most clicks wins. Among equals that is the first, which SAM makes for unambiguous prompts. A
    lone click is ambiguous, and gets the mask that looks most like one whole object.
    """
    side = masks.shape[-1]
    inside, outside = shapely.points(hints.inside * side), shapely.points(hints.outside * side)
    is_ambiguous = len(inside) == 1 and not len(outside) and not len(hints.box)
    ranked = []
    for mask, score in zip(masks, scores, strict=True):
        shape = _without_pinholes(_main_part(mask, inside, needs_click=not len(hints.box)), outside)
        if shape.is_empty:
            continue
        disobeyed = (~shapely.intersects(shape, inside)).sum() + shapely.intersects(shape, outside).sum()
        ranked.append((-disobeyed, score + _wholeness(shape) if is_ambiguous else 0, shape))
        if not disobeyed and not is_ambiguous:
            break
    if not ranked:
        return shapely.Polygon()
    shape = max(ranked, key=lambda entry: entry[:2])[2]
    width = 4 * shape.area / shape.length
    tolerance = min(max(_TOLERANCE_SHARE * width, _LEAST_TOLERANCE), _MOST_TOLERANCE)
    return apply(Affine.scale(1 / side), (squared if square else simplified)(shape, tolerance))


def _main_part(mask: Floats, inside: Any, *, needs_click: bool) -> Any:
    """The largest of the parts that most clicks lie on."""
    parts = parts_of(traced(mask, least_area_px=_LEAST_AREA))
    clicks = shapely.dwithin(parts[:, None], inside, _CLICK_REACH).sum(axis=1)
    best = parts[clicks == clicks.max(initial=int(needs_click))]
    return max(best, key=shapely.area, default=shapely.Polygon())


def _without_pinholes(part: Any, outside: Any) -> Any:
    holes = [shapely.Polygon(ring) for ring in part.interiors]
    kept = [hole for hole in holes if hole.area >= _LEAST_HOLE_SHARE * part.area or hole.intersects(outside).any()]
    return shapely.Polygon(part.exterior, [hole.exterior for hole in kept])


def _wholeness(part: Any) -> float:
    """High for a large, compact shape; low for a fragment, or for one that has leaked into its neighbours."""
    filled = shapely.Polygon(part.exterior)
    compactness = filled.area / filled.convex_hull.area + filled.area / filled.minimum_rotated_rectangle.area
    return float(compactness + _SIZE_WEIGHT * math.log(filled.area))
