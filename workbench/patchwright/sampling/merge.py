"""Merging anchors that would give nearly the same patch."""

import numpy as np
from scipy.spatial import cKDTree

from patchwright.arrays import Floats, Ints

#: Neighbour pairs held in memory at a time. With more, the anchors are taken in blocks.
_MOST_PAIRS = 2_000_000


def point_tree(points: Floats) -> cKDTree:
    """A k-d tree that is quick to build, since it serves few queries."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def merge_leaders(xy: Floats, groups: Ints, d_min: float) -> Ints:
    """For each of (n, 2) anchors, the index of the anchor that takes it, or its own.

    In order, each anchor that is still free takes the free anchors of its group that are closer than `d_min`.
    The paper merges "any pair", which chains: a street of houses would collapse into one patch.
    """
    leaders = np.arange(len(xy))
    points, reach = np.column_stack([xy, groups * (2.0 * d_min)]), d_min * (1 - 1e-9)
    free = leaders.copy()
    while d_min > 0 and len(free):
        block, tree = _first_block(free, points, reach)
        leaders[block] = block[_greedy(tree.query_pairs(reach, output_type="ndarray"), len(block))]
        free = free[len(block) :]
        if len(free):  # The block's leaders come before all later anchors, so the first in reach takes each.
            heads = block[leaders[block] == block]
            pairs = point_tree(points[heads]).sparse_distance_matrix(
                point_tree(points[free]), reach, output_type="ndarray"
            )
            np.minimum.at(leaders, free[pairs["j"]], heads[pairs["i"]])
            free = free[leaders[free] == free]
    return leaders


def _first_block(free: Ints, points: Floats, reach: float) -> tuple[Ints, cKDTree]:
    """As many of the first anchors as have a workable number of pairs, judged by a sample, and their tree."""
    while True:
        tree = point_tree(points.take(free, axis=0))
        neighbours = tree.query_ball_point(tree.data[:: len(free) // 300 + 1], reach, return_length=True).mean() - 1
        # Sparse blocks cost no more than their anchors do, so they need no cutting.
        excess = neighbours / 2 * len(free) / max(_MOST_PAIRS, 3 * len(free))
        if excess <= 1:
            return free, tree
        free = free[: int(len(free) / np.sqrt(2 * excess)) + 1]


def _greedy(pairs: Ints, count: int) -> Ints:
    """The leader of each of `count` anchors, from (n, 2) neighbours with the earlier one first."""
    order = np.sort(pairs[:, 0] << 32 | pairs[:, 1])
    taken, leaders = bytearray(count), np.arange(count)
    for block in np.array_split(order, len(order) // 20_000 + 1):  # Making one long list would stall the window.
        accepted = []
        for pair in block.tolist():
            if not (taken[pair >> 32] or taken[other := pair & 0xFFFFFFFF]):
                taken[other] = True
                accepted.append(pair)
        chosen = np.array(accepted, np.int64)
        leaders[chosen & 0xFFFFFFFF] = chosen >> 32
    return leaders
