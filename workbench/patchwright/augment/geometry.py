"""Flips, turns and crops, applied to image and mask alike."""

import math

import cv2
import numpy as np

from patchwright.arrays import Floats, Image
from patchwright.augment.sample import Sample

_P_ROTATE = 0.8
#: The most channels that OpenCV 5 takes in one array.
_CHANNELS = 128


def _warp(array: Image, matrix: Floats, width: int, height: int, interpolation: int) -> Image:
    """`matrix` leads from the result's pixels to the source's."""
    if array.ndim == 3 and array.shape[2] > _CHANNELS:
        halves = np.array_split(array, 2, axis=2)
        return np.dstack([_warp(np.ascontiguousarray(h), matrix, width, height, interpolation) for h in halves])
    flags = interpolation | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(array, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return warped.reshape(height, width, *array.shape[2:])


def _warped(sample: Sample, linear: Floats, centre: Floats, width: int, height: int, *, exact: bool) -> Sample:
    shift = centre - linear @ ((width - 1) / 2, (height - 1) / 2)
    matrix = np.column_stack([linear, np.rint(shift) if exact else shift])
    return Sample(
        _warp(sample.image, matrix, width, height, cv2.INTER_NEAREST if exact else cv2.INTER_LINEAR),
        _warp(sample.mask, matrix, width, height, cv2.INTER_NEAREST),
    )


def _flips(rng: np.random.Generator) -> Floats:
    return np.diag(np.where(rng.random(2) < 0.5, -1.0, 1.0))


def random_crop(sample: Sample, width: int, height: int, rng: np.random.Generator) -> Sample:
    """CP2M's flips, rotation within ±90° and crop, as one warp that neither rescales nor invents a pixel.

    The crop is about half the sample's size. It keeps the sample's focus, unrotated if only that can reach it.
    """
    last = len(sample.mask) - 1
    half = np.array([width - 1, height - 1]) / 2
    flips = _flips(rng)
    drawn = rng.uniform(-math.pi / 2, math.pi / 2) if rng.random() < _P_ROTATE else 0.0
    place = rng.uniform(-1, 1, 2)
    for angle in (drawn, 0.0):
        cos, sin = math.cos(angle), math.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]) @ flips
        reach = np.abs(linear) @ half
        if sample.focus is None:
            centre = last / 2 + place * (last / 2 - reach)
            break
        centre = np.clip(sample.focus + linear @ (0.9 * place * half), reach, last - reach)
        if (np.abs(linear.T @ (sample.focus - centre)) <= half - 1).all():
            break
    return _warped(sample, linear, centre, width, height, exact=angle == 0)


def flip_and_turn(sample: Sample, rng: np.random.Generator) -> Sample:
    """One of the eight symmetries of a square."""
    size = len(sample.mask)
    linear = _flips(rng)[:: rng.choice([-1, 1])]
    return _warped(sample, linear, np.full(2, (size - 1) / 2), size, size, exact=True)
