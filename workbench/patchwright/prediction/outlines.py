"""From pixel outlines to ones with few vertices."""

from typing import Any

import shapely
from affine import Affine

from patchwright.geometry import apply, repaired
from patchwright.imagery.scene import Scene
from patchwright.labels.simplifying import simplified
from patchwright.labels.squaring import squared

#: Fitting sides takes time with the square of the vertices, and an outline with more is no building.
_MOST_FITTED = 4000
_GRID_PX = 1 / 256


def plain_tolerance_px(scale: float) -> float:
    """What removes the steps of the pixels, given how many of the image's make one of the model's."""
    return 1.25 * max(scale, 1)


def refined(shape: Any, grid: Scene, tolerance_px: float, *, square: bool = False) -> Any:
    """A valid shape in the same pixels, which need not be square on the ground."""
    if shapely.get_num_coordinates(shape) > _MOST_FITTED:
        return shape.simplify(tolerance_px)
    across, down = grid.pixel_extent_m
    true = Affine.scale(1, down / across)
    result = apply(~true, (squared if square else simplified)(apply(true, shape), tolerance_px))
    # Vertices that all but coincide would cross once they are moved to a CRS and rounded.
    result = shapely.set_precision(shapely.set_precision(repaired(result), _GRID_PX), 0)
    return result if result.area > shape.area / 2 else shape
