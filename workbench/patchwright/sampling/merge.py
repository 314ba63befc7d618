"""Merging anchors that would give nearly the same patch."""

import numpy as np
from scipy.spatial import cKDTree

from patchwright.arrays import Floats, Ints

#: Neighbour pairs held in memory at a time.
_PAIRS = 200_000


def merge_leaders(xy: Floats, groups: Ints, d_min: float) -> Ints:
    """For each of (n, 2) anchors, the index of the anchor that takes it, or its own.

    In order, each anchor that is still free takes the free anchors of its group that are closer than `d_min`.
    The paper merges "any pair", which chains: a street of houses would collapse into one patch.
    """
    leaders = np.arange(len(xy))
    if d_min <= 0 or not len(xy):
        return leaders
    points = np.column_stack([xy, groups * (2.0 * d_min)])
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    taken = bytearray(len(xy))
    is_taken = np.frombuffer(taken, bool)
    waiting, count = leaders.copy(), 1024
    while len(waiting):
        batch, waiting = waiting[:count], waiting[count:]
        batch = batch[~is_taken[batch]]
        near = cKDTree(points[batch], balanced_tree=False, compact_nodes=False)
        pairs = near.sparse_distance_matrix(tree, d_min, output_type="ndarray")
        count = min(4 * count, max(64, count * _PAIRS // (len(pairs) + 1)))
        first, second = batch[pairs["i"]], pairs["j"]
        rows = np.flatnonzero((first < second) & (pairs["v"] < d_min) & ~is_taken[second])
        rows = rows[np.argsort(first[rows], kind="stable")]
        for leader, other in zip(first[rows].tolist(), second[rows].tolist(), strict=True):
            if not (taken[leader] or taken[other]):
                taken[other] = True
                leaders[other] = leader
    return leaders
