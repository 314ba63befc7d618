"""Flips, turns and crops, applied to image and mask alike."""

import cmath
import math

import cv2
import numpy as np

from patchwright.arrays import Floats, Image
from patchwright.augment.sample import Sample

_P_ROTATE = 0.8
#: The most channels that OpenCV 5 takes in one array.
_CHANNELS = 128


def _warp(array: Image, matrix: Floats, result: Image, interpolation: int) -> None:
    """`matrix` leads from the result's pixels to the source's. The result may be a part of a larger array."""
    if array.ndim == 3 and array.shape[2] > _CHANNELS:
        for first in range(0, array.shape[2], _CHANNELS):
            bands = np.ascontiguousarray(array[..., first : first + _CHANNELS])
            part = np.empty((*result.shape[:2], bands.shape[2]), array.dtype)
            _warp(bands, matrix, part, interpolation)
            result[..., first : first + _CHANNELS] = part
    else:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(array, matrix, result.shape[1::-1], result, flags, cv2.BORDER_REPLICATE)


def _move(sample: Sample, axes: tuple[complex, complex], centre: complex, result: Sample, *, exact: bool) -> None:
    """Points are x + iy. `axes` are the result's, and `centre` its middle, as they lie in the sample."""
    (across, down), (height, width) = axes, result.mask.shape
    corner = centre - across * (width - 1) / 2 - down * (height - 1) / 2
    x, y = (round(corner.real), round(corner.imag)) if exact else (corner.real, corner.imag)
    matrix = np.array([[across.real, down.real, x], [across.imag, down.imag, y]])
    _warp(sample.image, matrix, result.image, cv2.INTER_NEAREST if exact else cv2.INTER_LINEAR)
    _warp(sample.mask, matrix, result.mask, cv2.INTER_NEAREST)


def crop_into(result: Sample, sample: Sample, rng: np.random.Generator) -> None:
    """CP2M's flips, rotation within ±90° and crop, as one warp that neither rescales nor invents a pixel.

    The crop is about half the sample's size. It keeps the sample's focus, unrotated if only that can reach it.
    """
    last, (height, width) = len(sample.mask) - 1, result.mask.shape
    half_x, half_y = (width - 1) / 2, (height - 1) / 2
    flip_x, flip_y, rotate, turn, u, v = (2 * chance - 1 for chance in rng.random(6).tolist())
    for angle in (turn * math.pi / 2 if rotate < 2 * _P_ROTATE - 1 else 0, 0):
        heading = cmath.rect(1, angle)
        across, down = heading * math.copysign(1, flip_x), heading * 1j * math.copysign(1, flip_y)
        reach_x = abs(across.real) * half_x + abs(down.real) * half_y
        reach_y = abs(across.imag) * half_x + abs(down.imag) * half_y
        if sample.focus is None:
            centre = complex(last / 2 + u * (last / 2 - reach_x), last / 2 + v * (last / 2 - reach_y))
            break
        focus = complex(*sample.focus)
        wish = focus + 0.9 * (across * u * half_x + down * v * half_y)
        centre = complex(min(max(wish.real, reach_x), last - reach_x), min(max(wish.imag, reach_y), last - reach_y))
        gap = (focus - centre) / heading
        if abs(gap.real) <= half_x - 1 and abs(gap.imag) <= half_y - 1:
            break
    _move(sample, (across, down), centre, result, exact=angle == 0)


def flip_and_turn(sample: Sample, rng: np.random.Generator) -> Sample:
    """One of the eight symmetries of a square."""
    turns, mirrored = divmod(int(rng.integers(8)), 2)
    across, size = (1 + 0j, 1j, -1 + 0j, -1j)[turns], len(sample.mask)
    result = sample.blank(size)
    _move(sample, (across, across * (-1j if mirrored else 1j)), (size - 1) / 2 * (1 + 1j), result, exact=True)
    return result
