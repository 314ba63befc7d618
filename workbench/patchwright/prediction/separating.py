"""Cutting a polygon that holds several objects."""

import cv2
import numpy as np
from rasterio.windows import Window
from skimage.morphology import local_maxima, reconstruction
from skimage.segmentation import watershed

from patchwright.arrays import Bools, Image, Mask
from patchwright.geometry import burn
from patchwright.outlining import Objects, outlined
from patchwright.prediction.record import EvidenceReader

#: Of its box. Anything larger is land cover, and is left whole.
_MOST_PX = 16 << 20
#: An object must be this many of the model's pixels deep, and this many times as deep as the neck that joins it.
_LEAST_DEPTH, _LEAST_RISE = 2.5, 2.0
#: The power of the confidence in the height. Touching roofs seldom have a neck, but a model doubts their seam.
_DIP = 6
_SIDES = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)) > 0


def separated(objects: Objects, reader: EvidenceReader, scale: float) -> Objects:
    """The parts cover the same pixels. `scale` is the number of them to one of the model's."""
    small = objects.pixels < 2 * np.pi * (_LEAST_DEPTH * scale) ** 2
    found = [objects[small]]
    for row in np.flatnonzero(~small).tolist():
        left, top, right, bottom = map(int, objects.shapes[row].bounds)
        width, height, parts = right - left, bottom - top, None
        if width * height <= _MOST_PX:
            inside = burn([objects.shapes[row]], left, top, width, height)
            confidence = reader.read(Window(left, top, width, height)).confidence
            parts = _basins(inside, confidence, scale)
        if parts is None:
            found.append(objects[row : row + 1])
        else:
            found.append(outlined(parts, np.full(parts.shape, objects.values[row], np.uint8), confidence, left, top))
    return Objects.joined(found)


def _basins(inside: Bools, confidence: Mask, scale: float) -> Image | None:
    """Numbers for the parts, or None if there is one. Height is depth from the edge, less where the model doubts."""
    depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1] / scale
    height = np.log(np.maximum(depth, 0.1)) + _DIP * np.log((confidence + np.float32(1)) / 256)
    height[~inside] = height.min() - 1
    # Cutting the tops off joins peaks of equal height along a ridge, which `h_maxima` would keep apart.
    flattened = reconstruction(height - np.log(_LEAST_RISE, dtype=np.float32), height, footprint=_SIDES)
    peaks = local_maxima(flattened, _SIDES) & inside
    count, markers = cv2.connectedComponents(peaks.view(np.uint8), connectivity=4)
    deep = np.bincount(markers[peaks & (depth >= _LEAST_DEPTH)], minlength=count) > 0
    if np.count_nonzero(deep) < 2:
        return None
    return np.asarray(watershed(-height, (np.cumsum(deep) * deep)[markers], mask=inside), np.int32)
