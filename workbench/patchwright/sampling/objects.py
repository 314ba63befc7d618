"""Object patches: merge, jitter, round, keep whole, clamp."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import Floats, Ints
from patchwright.columns import Columns
from patchwright.sampling.anchors import Anchors, fits
from patchwright.sampling.chance import keyed_uniform
from patchwright.sampling.layout import Layout
from patchwright.sampling.merge import merge_leaders
from patchwright.sampling.pieces import Pieces
from patchwright.sampling.spec import SamplingSpec

_TRIES = 3


@dataclass(frozen=True, eq=False)
class Clusters(Columns):
    """One or more anchors that share a patch."""

    ground: Ints
    #: The anchor that took the others.
    leader: Ints
    members: Ints
    #: The mean of the members.
    xy: Floats
    keep: Ints


def cluster_anchors(anchors: Anchors, pieces: Pieces, spec: SamplingSpec) -> tuple[Clusters, Ints]:
    """The clusters, per ground and class, and the cluster of each anchor."""
    ground = pieces.ground[anchors.piece]
    groups, own = ground * 256 + pieces.value[anchors.piece], np.arange(len(anchors))
    leaders, keep, rows = own.copy(), anchors.keep.copy(), own
    # Anchors that no one patch can hold are unmerged, and try again at half the distance.
    for d_min in spec.d_min / 2 ** np.arange(_TRIES):
        leaders[rows] = rows[merge_leaders(anchors.xy.take(rows, axis=0), groups[rows], d_min)]
        if not spec.keep_whole:
            break
        followers = rows[leaders[rows] != rows]
        for side, widen in enumerate((np.minimum, np.minimum, np.maximum, np.maximum)):
            widen.at(keep[:, side], leaders[followers], anchors.keep[followers, side])
        rows = rows[~fits(keep.take(leaders[rows], axis=0), spec.patch_size_px)]
        leaders[rows], keep[rows] = rows, anchors.keep[rows]
    heads = np.flatnonzero(leaders == own)
    cluster = (np.cumsum(leaders == own) - 1)[leaders]
    count = np.bincount(cluster, minlength=len(heads))
    xy = np.column_stack([np.bincount(cluster, anchors.xy[:, axis], len(heads)) / count for axis in (0, 1)])
    return Clusters(ground[heads], heads, count, xy, keep[heads]), cluster


def object_windows(clusters: Clusters, anchors: Anchors, ids: Ints, layout: Layout, spec: SamplingSpec) -> Ints:
    """(clusters, 2) origins. Jitter follows the leader's label id from `ids`, so an edit moves no distant patch."""
    size, piece = spec.patch_size_px, anchors.piece[clusters.leader]
    keys = ids[layout.pieces.label[piece]], layout.pieces.part[piece], anchors.number[clusters.leader]
    chance = np.column_stack([keyed_uniform(spec.seed, *keys, axis) for axis in (0, 1)])
    centres = clusters.xy + (2 * chance - 1) * spec.jitter
    return layout.settle(np.floor(centres - size / 2 + 0.5).astype(np.int64), clusters.keep, clusters.ground, size)
