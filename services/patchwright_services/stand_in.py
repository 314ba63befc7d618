"""A picture of a whole scene that sharpens while its pyramid is being built."""

import math

import cv2
import numpy as np

from patchwright.arrays import Image
from patchwright.imagery.display import DisplaySpec, scene_stretch
from patchwright.imagery.picking import Part
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import glance

_MOST_PX = 1600


class StandIn:
    """One thread may add parts while another asks for the picture."""

    def __init__(self, scene: Scene, step: int) -> None:
        """The parts will have pixels `step` times as wide as the scene's."""
        self._scene, grid = scene, scene.resampled(step)
        self._every = math.ceil(max(grid.width, grid.height) / _MOST_PX)
        shape = math.ceil(grid.height / self._every), math.ceil(grid.width / self._every)
        self._samples = np.zeros((*shape, len(scene.bands)), scene.dtype)
        self._valid, self._known = np.zeros((2, *shape), bool)

    def add(self, part: Part) -> None:
        (col, row, image, valid), every = part, self._every
        some = np.s_[-row % every :: every, -col % every :: every]
        (height, width), top, left = valid[some].shape, math.ceil(row / every), math.ceil(col / every)
        place = np.s_[top : top + height, left : left + width]
        self._samples[place], self._valid[place], self._known[place] = image[some], valid[some], True

    @property
    def share_known(self) -> float:
        return np.count_nonzero(self._known) / self._known.size

    def picture(self, reader: Reader, display: DisplaySpec) -> Image:
        """(height, width, 4) premultiplied RGBA."""
        stretch, spots = scene_stretch(self._scene, reader, display), glance(self._scene, reader)
        blur = stretch.rgba(spots.samples, spots.valid)
        blur = cv2.resize(blur, [max(1, side // 8) for side in blur.shape[1::-1]], interpolation=cv2.INTER_AREA)
        blur, known = cv2.resize(blur, self._known.shape[::-1]), self._known.copy()
        return cv2.copyTo(stretch.rgba(self._samples, self._valid), known.view(np.uint8), blur) if known.any() else blur
