"""Cutting a polygon that holds several objects."""

import cv2
import numpy as np
from rasterio.windows import Window
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from patchwright.arrays import Bools, Image, Mask
from patchwright.geometry import burn
from patchwright.prediction.objects import Objects, outlined
from patchwright.prediction.record import EvidenceReader

#: Of its box. Anything larger is land cover, and is left whole.
_MOST_PX = 16 << 20
#: An object must be this many of the model's pixels deep, and this many times as deep as the neck that joins it.
_LEAST_DEPTH, _LEAST_RISE = 2.5, 1.5
_DIP = 2.0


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
    peaks = h_maxima(height, np.log(_LEAST_RISE)).astype(bool) & (depth >= _LEAST_DEPTH)
    count, markers = cv2.connectedComponents(peaks.view(np.uint8), connectivity=4)
    return watershed(-height, markers, mask=inside).astype(np.int32) if count > 2 else None
