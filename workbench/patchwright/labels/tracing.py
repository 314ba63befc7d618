"""From a grid of scores to polygons that follow it closely."""

from typing import Any

import numpy as np
import shapely
from skimage.measure import find_contours

from patchwright.arrays import Floats
from patchwright.geometry import repaired


def traced(scores: Floats, *, least_area_px: float = 0) -> Any:
    """The ground where (height, width) scores exceed zero, in pixels, without smaller specks and pinholes.

    Borders are interpolated between pixel centres, so logits give subpixel outlines. For a mask, pass `mask - 0.5`.
    """
    positive = scores > 0
    rows, cols = np.flatnonzero(positive.any(axis=1)), np.flatnonzero(positive.any(axis=0))
    if not len(rows):
        return shapely.Polygon()
    top, left = max(rows[0] - 1, 0), max(cols[0] - 1, 0)
    near = scores[top : rows[-1] + 2, left : cols[-1] + 2]
    # A mirrored, negative rim closes every ring exactly on the grid's edge.
    closed = -np.abs(np.pad(near, 1, mode="edge"))
    closed[1:-1, 1:-1] = near
    closed[closed == 0] = -1e-3
    corner = np.array([left, top]) - 0.5
    rings = [shapely.Polygon(ring[:, ::-1] + corner) for ring in find_contours(closed, 0) if len(ring) > 3]
    kept = [ring.exterior for ring in rings if ring.area >= least_area_px]
    return repaired(shapely.build_area(shapely.MultiLineString(kept))) if kept else shapely.Polygon()
