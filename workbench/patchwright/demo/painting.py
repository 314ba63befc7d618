"""Painting a landscape as an aerial photograph."""

import math
from typing import Any

import cv2
import numpy as np
import shapely
from shapely import affinity

from patchwright.arrays import Image
from patchwright.demo.landscape import Landscape

Colour = tuple[float, ...]
_CROPS = (
    (96, 122, 66),
    (78, 106, 58),
    (118, 136, 78),
    (108, 128, 84),
    (172, 156, 104),
    (188, 172, 124),
    (138, 112, 84),
    (116, 96, 76),
    (142, 144, 92),
)
_ROOFS = ((176, 92, 68), (156, 82, 66), (190, 118, 88), (112, 114, 120), (176, 180, 184), (88, 108, 134))
#: Where the shadow of a house or tree falls, in metres.
_SHADOW = np.array([1.5, -1.9])
#: Bits of sub-pixel precision in OpenCV's drawing calls.
_SHIFT = 4


class _Canvas:
    def __init__(self, width: int, height: int, pixel_m: float, rng: np.random.Generator) -> None:
        self.pixel_m, self.rng = pixel_m, rng
        self.image: Image = np.full((height, width, 3), (92, 112, 66), np.uint8)

    def fixed(self, xy: Any) -> Image:
        return np.asarray((np.asarray(xy) / self.pixel_m - 0.5) * 2**_SHIFT, np.int32)

    def fill(self, shape: Any, colour: Colour, target: Image | None = None) -> None:
        rings = [self.fixed(ring.coords) for ring in shapely.get_rings(shapely.get_parts(shape))]
        cv2.fillPoly(self.image if target is None else target, rings, colour, cv2.LINE_AA, _SHIFT)

    def line(self, line: Any, width_m: float, colour: Colour) -> None:
        thickness = max(1, round(width_m / self.pixel_m))
        points = [self.fixed(part.coords) for part in shapely.get_parts(line) if part.length]
        cv2.polylines(self.image, points, False, colour, thickness, cv2.LINE_AA, _SHIFT)

    def disc(self, xy: Any, radius_m: float, colour: Colour, target: Image | None = None) -> None:
        radius = int(radius_m / self.pixel_m * 2**_SHIFT)
        image = self.image if target is None else target
        cv2.circle(image, self.fixed(xy).tolist(), radius, colour, -1, cv2.LINE_AA, _SHIFT)

    def varied(self, colour: Colour, gain: float = 1.0, spread: float = 4.0) -> Colour:
        return tuple(np.clip(np.array(colour) * gain + self.rng.normal(0, spread, 3), 0, 255).tolist())

    def noise(self, cell_px: float, strength: float) -> Image:
        """Smooth noise around zero, with blotches about `cell_px` across."""
        height, width = self.image.shape[:2]
        coarse = self.rng.standard_normal((int(height / cell_px) + 2, int(width / cell_px) + 2), np.float32)
        return cv2.resize(coarse * strength, (width, height), interpolation=cv2.INTER_CUBIC)

    def light(self, gain: Image) -> None:
        self.image = cv2.multiply(self.image, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def paint(land: Landscape, width: int, height: int, pixel_m: float, rng: np.random.Generator) -> Image:
    """(height, width, 3) uint8."""
    canvas = _Canvas(width, height, pixel_m, rng)
    _fields(canvas, land)
    for house in land.houses:
        canvas.fill(house.outline.buffer(rng.uniform(5, 9), join_style="mitre"), canvas.varied((108, 126, 78)))
    for house in land.houses:
        canvas.line(house.drive, 2.5, canvas.varied((162, 152, 132)))
        canvas.fill(house.outline.buffer(rng.uniform(0.8, 2.5)), canvas.varied((152, 144, 124)))
    canvas.light(1 + canvas.noise(170, 0.05) + canvas.noise(30, 0.03) + canvas.noise(5, 0.025))
    for width_m, colour in ((8.5, (150, 142, 120)), (5.5, (116, 116, 118))):
        for road in land.roads:
            canvas.line(road, width_m, colour)
    for pond in land.ponds:
        canvas.fill(pond.buffer(3.5), canvas.varied((74, 98, 56)))
        canvas.fill(pond.buffer(1), canvas.varied((128, 120, 92)))
        water = canvas.varied((58, 88, 92), spread=6)
        for depth in range(6):
            canvas.fill(pond.buffer(-1.2 * depth), canvas.varied(water, 1.1 - 0.05 * depth, 0))
    _shadows(canvas, land)
    _roofs_and_trees(canvas, land)
    canvas.light(1 + canvas.noise(1.6, 0.03))
    return cv2.GaussianBlur(canvas.image, (3, 3), 0.5)


def _fields(canvas: _Canvas, land: Landscape) -> None:
    rng = canvas.rng
    for field in land.fields:
        colour = canvas.varied(_CROPS[rng.integers(len(_CROPS))])
        canvas.fill(field, colour)
        if rng.random() < 0.7:  # Furrows run along a side.
            corners = shapely.get_coordinates(field.minimum_rotated_rectangle)
            side, across = corners[1] - corners[0], corners[2] - corners[1]
            starts = corners[0] + np.arange(0, 1, rng.uniform(2.2, 6) / math.hypot(*across))[:, None] * across
            furrows = shapely.multilinestrings(np.stack([starts, starts + side], axis=1))
            shade = canvas.varied(colour, rng.uniform(0.86, 0.94), 1)
            canvas.line(furrows.intersection(field.buffer(-2.5)), 0.5, shade)


def _shadows(canvas: _Canvas, land: Landscape) -> None:
    shade = np.zeros(canvas.image.shape[:2], np.uint8)
    for roof in (roof.part() for house in land.houses for roof in house.roofs):
        canvas.fill(roof.union(affinity.translate(roof, *_SHADOW)).convex_hull, (255,), shade)
    for tree in land.trees:
        canvas.disc(tree[:2] + 1.2 * _SHADOW, tree[2], (255,), shade)
    canvas.light(1 - cv2.GaussianBlur(shade, (5, 5), 0).astype(np.float32) * (0.5 / 255))


def _roofs_and_trees(canvas: _Canvas, land: Landscape) -> None:
    rng = canvas.rng
    for tree in land.trees:
        green = canvas.varied((48, 76, 42))
        canvas.disc(tree[:2], tree[2], green)
        for _ in range(6):  # Sunlit boughs.
            spot = tree[:2] + rng.normal(0, tree[2] * 0.32, 2) - 0.25 * _SHADOW
            canvas.disc(spot, tree[2] * rng.uniform(0.2, 0.42), canvas.varied(green, rng.uniform(0.85, 1.45), 2))
    for house in land.houses:
        colour = canvas.varied(_ROOFS[rng.integers(len(_ROOFS))], spread=5)
        for roof in house.roofs:
            sun = 0.16 * math.cos(roof.angle - 0.6)
            canvas.fill(roof.part(-0.5, 0), canvas.varied(colour, 1 - sun, 1))
            canvas.fill(roof.part(0, 0.5), canvas.varied(colour, 1 + sun, 1))
