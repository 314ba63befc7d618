"""Names for the array types that cross module borders, and the values that masks hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
#: Shapely geometries.
Shapes = NDArray[np.object_]
#: (height, width, bands), in the scene's own data type.
Image = NDArray[Any]
#: (height, width): class values, or one of the three values below.
Mask = NDArray[np.uint8]

#: Ground known to hold no object.
BACKGROUND = 0
#: No polygon, and outside every complete area. As a mask value, trust follows any warp or paste.
UNVERIFIED = 254
#: Nodata, or ground that is not in the patch's own split.
IGNORE = 255
MAX_CLASS_VALUE = 253


def distinct(ids: Ints) -> Ints:
    """As `numpy.unique`, whose hashing takes ten times as long and holds Python's lock."""
    ids = np.sort(ids)
    return ids[np.diff(ids, prepend=ids[:1] - 1) > 0]


def is_object(mask: Mask) -> Bools:
    """Which pixels belong to a class."""
    return np.asarray((mask != BACKGROUND) & (mask <= MAX_CLASS_VALUE))
