"""Finding which of many boxes meet other boxes.

shapely's tree would need a shape for each, and holds Python's lock for 0.7 s while it takes in a million.
"""

import math
from typing import Protocol

import numpy as np

from patchwright.arrays import Floats, Ints

_FAN = 16
_BATCH = 2048
#: With two edges negated, a box meets another where each of its four numbers is at most the other's counterpart.
_SIGNS = np.array([1.0, 1, -1, -1])


class Index(Protocol):
    def near(self, bounds: Floats) -> Ints:
        """(2, pairs): indices of (n, 4) boxes, and of the rows whose bounds meet each. Touching counts."""


class BoxTree:
    """A sort-tile-recursive R-tree. Immutable, so any thread may ask it."""

    def __init__(self, bounds: Floats) -> None:
        #: From the root down: (nodes, 4, children) boxes, and each child's number on the level below.
        self._levels: list[tuple[Floats, Ints]] = []
        edges = bounds.T * _SIGNS[:, None]
        while not self._levels or edges.shape[1] > 1:
            nodes = max(1, math.ceil(edges.shape[1] / _FAN))
            order = _tiled(edges, nodes)
            boxes, children = np.full((4, nodes * _FAN), np.nan), np.zeros(nodes * _FAN, np.int64)
            boxes[:, : len(order)], children[: len(order)] = edges.take(order, axis=1), order
            boxes = boxes.reshape(4, nodes, _FAN)
            self._levels.insert(0, (np.ascontiguousarray(boxes.swapaxes(0, 1)), children.reshape(nodes, _FAN)))
            edges = np.fmin.reduce(boxes, axis=2)

    def near(self, bounds: Floats) -> Ints:
        limits, found = bounds[:, [2, 3, 0, 1]] * _SIGNS, [np.empty((2, 0), np.int64)]
        for start in range(0, len(limits), _BATCH):
            asking = np.arange(start, min(start + _BATCH, len(limits)))
            nodes: Ints = np.zeros_like(asking)
            for boxes, children in self._levels:
                within = boxes.take(nodes, axis=0) <= limits.take(asking, axis=0)[..., None]
                pair, child = np.divmod(np.flatnonzero(within[:, 0] & within[:, 1] & within[:, 2] & within[:, 3]), _FAN)
                asking, nodes = asking[pair], children[nodes[pair], child]
            found.append(np.array([asking, nodes]))
        return np.hstack(found)


def _tiled(edges: Floats, nodes: int) -> Ints:
    """An order that runs along upright strips, so that each run of `_FAN` boxes is compact."""
    order, length = np.argsort(edges[0] - edges[2]), math.ceil(math.sqrt(nodes)) * _FAN
    heights = (edges[1] - edges[3])[order]
    for start in range(0, len(order), length):
        order[start : start + length] = order[start : start + length][np.argsort(heights[start : start + length])]
    return order
