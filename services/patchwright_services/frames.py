"""Which ground the outlining model is shown for a view of the map, and the picture of it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from affine import Affine

from patchwright.arrays import Image
from patchwright.geometry import TOLERANCE_PX
from patchwright.imagery.display import Stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright_services.tiles import Box

PICTURE_PX = 1024
#: A frame's side over the view's longer one. The rest is room for small pans.
_MARGIN = 1.1
#: How many times its own frame's side a view may borrow, before the loss of detail is worth a new encoding.
_MOST_COARSER = 1.35
#: Magnifying any further shows the model nothing but blur.
_LEAST_SIDE_PX = 128


@dataclass(frozen=True)
class Frame:
    """A part of a scene that is square on the ground, in the colours of a stretch."""

    scene: Scene
    stretch: Stretch
    box: Box

    @property
    def to_scene(self) -> Affine:
        """From shares of the frame's width and height to the scene's pixels."""
        left, top, right, bottom = self.box
        return Affine(right - left, 0, left, 0, bottom - top, top)

    def serves(self, wanted: Frame, ground: Box) -> bool:
        """Whether this can stand in for the frame that was made for `ground`."""
        return (
            (self.scene, self.stretch) == (wanted.scene, wanted.stretch)
            and all(max(self.box[n] - ground[n], ground[n + 2] - self.box[n + 2]) <= TOLERANCE_PX for n in (0, 1))
            and self.to_scene.a <= wanted.to_scene.a * _MOST_COARSER
        )


def on_scene(scene: Scene, box: Box) -> Box | None:
    """The part of a box that lies on the scene, if any."""
    left, top, right, bottom = max(box[0], 0), max(box[1], 0), min(box[2], scene.width), min(box[3], scene.height)
    return (left, top, right, bottom) if left < right and top < bottom else None


def frame_around(scene: Scene, stretch: Stretch, ground: Box) -> Frame:
    """Centred on a box within the scene, and then moved to hold as much of the scene as it can."""
    pixel_m, size = np.array(scene.pixel_extent_m), np.array([scene.width, scene.height])
    low, high = np.reshape(ground, (2, 2))
    side_m = max(((high - low) * pixel_m).max() * _MARGIN, _LEAST_SIDE_PX * scene.pixel_size_m)
    sides = min(side_m, (size * pixel_m).max()) / pixel_m
    corner = np.clip((low + high - sides) / 2, 0, np.maximum(size - sides, 0))
    left, top, right, bottom = np.concatenate([corner, corner + sides]).tolist()
    return Frame(scene, stretch, (left, top, right, bottom))


def render_frame(frame: Frame, reader: Reader) -> Image:
    """(PICTURE_PX, PICTURE_PX, 4) RGBA, transparent on nodata and beyond the scene."""
    left, top, right, bottom = frame.box
    longest = max(right - left, bottom - top)
    # Far views pick pixels at twice the picture's detail and average them, as the map's tiles do.
    step, drawn_px = max(1, longest / (2 * PICTURE_PX)), PICTURE_PX * (2 if longest > 1.25 * PICTURE_PX else 1)
    grid = frame.scene.resampled(step)
    col, row = int(left / step), int(top / step)
    width, height = min(math.ceil(right / step), grid.width) - col, min(math.ceil(bottom / step), grid.height) - row
    rgba = frame.stretch.rgba(*reader.read(grid, col, row, width, height, nearest=True))
    to_frame = ~frame.to_scene @ Affine.scale(step) @ Affine.translation(col + 0.5, row + 0.5)
    matrix = np.reshape((Affine.translation(-0.5, -0.5) @ Affine.scale(drawn_px) @ to_frame)[:6], (2, 3))
    drawn = cv2.warpAffine(rgba, matrix, (drawn_px, drawn_px), flags=cv2.INTER_CUBIC)
    return np.asarray(cv2.resize(drawn, (PICTURE_PX, PICTURE_PX), interpolation=cv2.INTER_AREA))
