"""The objects of a class raster, as polygons along the edges of its pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import cv2
import numpy as np
import shapely
from affine import Affine
from rasterio.features import shapes as polygonize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from patchwright.arrays import Floats, Image, Ints, Mask, Shapes
from patchwright.columns import Columns
from patchwright.sampling.ground import members


@dataclass(frozen=True, eq=False)
class Objects(Columns):
    """Polygons in pixels. Pixels that meet only at a corner are not joined."""

    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))
    values: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    pixels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    #: The mean over its pixels, from 0 to 1.
    confidence: Floats = field(default_factory=lambda: np.empty(0))


def numbered(classes: Mask) -> Image:
    """Each connected part of each class gets a number from 1 on; 0 stays 0."""
    numbers: Image = np.zeros(classes.shape, np.int32)
    count = 0
    for value in np.flatnonzero(cv2.calcHist([classes], [0], None, [256], [0, 256]))[::-1].tolist():
        if value:
            own = classes == value
            found, parts = cv2.connectedComponents(own.view(np.uint8), connectivity=4)
            numbers = np.add(parts, count, out=numbers, where=own) if count else parts
            count += found - 1
    return numbers


def outlined(numbers: Image, classes: Image, confidence: Mask, col: int = 0, row: int = 0) -> Objects:
    """One row for each number from 1 on, each of which must be one connected part. `confidence` is in 255ths."""
    inside = numbers > 0
    index = numbers[inside] - 1
    if not len(index):
        return Objects()
    pixels = np.bincount(index)
    values = np.empty(len(pixels), np.int64)
    values[index] = classes[inside]
    shapes = np.empty(len(pixels), object)
    traced = polygonize(numbers, inside, transform=Affine.translation(col, row))
    while batch := list(islice(traced, 2000)):
        rings = [ring for shape, _ in batch for ring in shape["coordinates"]]
        xy = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
        ends = np.cumsum([0, *map(len, rings)]), np.cumsum([0, *(len(shape["coordinates"]) for shape, _ in batch)])
        shapes[[int(number) - 1 for _, number in batch]] = shapely.from_ragged_array(
            shapely.GeometryType.POLYGON, xy, ends
        )
    return Objects(shapes, values, pixels, np.bincount(index, confidence[inside]) / pixels / 255)


def whole_objects(strips: Iterable[tuple[Mask, Mask]]) -> Iterator[Objects]:
    """From strips of class values and of confidence, top to bottom. An object is given as soon as it has ended."""
    waiting, groups, row = Objects(), np.empty(0, np.int64), 0
    #: For each pixel of the last row, its row of `waiting`, or -1.
    rim = np.empty(0, np.int64)
    for classes, confidence in strips:
        numbers = numbered(classes)
        parts = Objects.joined([waiting, outlined(numbers, classes, confidence, 0, row)])
        first, last = (np.where(line > 0, line + (len(waiting) - 1), -1) for line in numbers[[0, -1]])
        seam = np.array([rim, first[: len(rim)]])
        seam = seam[:, (seam >= 0).all(axis=0)]
        leaders = np.unique(groups, return_index=True, return_inverse=True)
        links = np.hstack(
            [seam[:, np.equal(*parts.values[seam])], [np.arange(len(groups)), leaders[1][leaders[2]]]]
        ).astype(np.int64)
        graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (len(parts), len(parts)))
        groups = connected_components(graph, directed=False)[1] if len(parts) else groups
        goes_on = np.isin(groups, groups[last[last >= 0]])
        yield _joined(parts[~goes_on], groups[~goes_on])
        waiting, groups, row = parts[goes_on], groups[goes_on], row + len(classes)
        rim = np.append(np.cumsum(goes_on) - 1, -1)[last]
    yield _joined(waiting, groups)


def _joined(parts: Objects, groups: Ints) -> Objects:
    _, first, group, counts = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    shapes, several = parts.shapes[first], np.flatnonzero(counts[group] > 1)
    for index, rows in members(group[several]):
        shapes[index] = shapely.simplify(shapely.union_all(parts.shapes[several[rows]]), 0, preserve_topology=False)
    pixels = np.bincount(group, parts.pixels).astype(np.int64)
    return Objects(shapes, parts.values[first], pixels, np.bincount(group, parts.pixels * parts.confidence) / pixels)
