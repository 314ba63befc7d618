"""What the model sees of each object: all of it in one patch, part of it, or nothing."""

import itertools
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import cKDTree

from patchwright.arrays import Bools, Floats, Ints
from patchwright.geometry import TOLERANCE_PX, apply, boxes
from patchwright.labels.packing import unpacked
from patchwright.sampling.anchors import fits
from patchwright.sampling.ground import members, window_bounds
from patchwright.sampling.layout import Layout
from patchwright.sampling.merge import point_tree
from patchwright.sampling.spec import SamplingSpec

STATUSES = ("whole", "cut", "too large", "missed")
WHOLE, CUT, TOO_LARGE, MISSED = range(4)
#: From best to worst: an object on several scenes or splits gets the best that any of them gives it.
REASONS = (
    (WHOLE, "One patch holds all of it."),
    (CUT, "Every patch that shows it cuts it."),
    (CUT, "It crosses the border of its split or scene."),
    (TOO_LARGE, "It is larger than a patch."),
    (MISSED, "No patch reaches it."),
    (MISSED, "It is below the smallest object size, and no other patch reaches it."),
    (MISSED, "It covers no pixel that has imagery."),
    (MISSED, "It lies off the imagery, or on held-out ground outside the complete areas."),
)
_STATUS_OF_REASON = np.array([status for status, _ in REASONS])


@dataclass(frozen=True, eq=False)
class Coverage:
    """One entry for each row of the label table. "All of it" means all that the imagery shows."""

    #: Index into `REASONS`.
    reason: Ints
    #: The piece that the reason is about; -1 for a label with none.
    piece: Ints

    @property
    def status(self) -> Ints:
        """Index into `STATUSES`."""
        return _STATUS_OF_REASON[self.reason]


def measure_coverage(
    layout: Layout, held: Ints, owners: Ints, bounds: Ints, label_count: int, spec: SamplingSpec
) -> Coverage:
    """`held` lists pieces known to be whole in a patch; `owners` is the ground of each window in `bounds`."""
    pieces, size = layout.pieces, spec.patch_size_px
    small = fits(pieces.label_box, size)
    seen, enclosed = np.zeros((2, len(pieces)), bool)
    seen[held], enclosed[held] = True, small[held]
    unknown = np.flatnonzero(~seen & pieces.visible)
    windows = dict(members(owners)) if len(unknown) else {}
    for ground, rows in members(pieces.ground[unknown]):
        if ground in windows:
            rows, corners = unknown[rows], bounds[windows[ground], :2]
            tree = point_tree(corners + size / 2)
            enclosed[rows] = _any_window_holds(tree, pieces.label_box[rows], size)
            rows = rows[~enclosed[rows]]
            seen[rows] = _any_window_holds(tree, np.hstack([pieces.pin[rows], pieces.pin[rows] + 1]), size)
            rows = rows[~seen[rows]]
            piece, window = _pairs(tree, pieces.box[rows], size, +1)
            shapes = apply(~layout.scenes[layout.grounds[ground].scene].transform, unpacked(pieces.shape[rows[piece]]))
            inner = boxes(window_bounds(corners[window], size) + np.array([1, 1, -1, -1]) * TOLERANCE_PX)
            seen[rows[piece[shapely.intersects(shapes, inner)]]] = True
    seen |= enclosed

    tests = [
        enclosed & pieces.entire,
        seen & small & pieces.entire,
        seen & small,
        seen,
        pieces.visible & (pieces.area_px >= spec.min_object_px),
        pieces.visible,
    ]
    ranked = np.select(tests, list(range(len(tests))), len(tests)) << 32 | np.arange(len(pieces))
    best = np.full(label_count, (len(REASONS) - 1) << 32)
    np.minimum.at(best, pieces.label, ranked)
    reason = best >> 32
    return Coverage(reason, np.where(reason == len(REASONS) - 1, -1, best & 0xFFFFFFFF))


def _play(box: Ints, size: int, sign: int) -> tuple[Floats, Floats]:
    """Each box's centre, and how far off it a window's centre may be to hold it (-1) or to meet it (+1)."""
    return (box[:, :2] + box[:, 2:]) / 2, (size + sign * (box[:, 2:] - box[:, :2])) / 2 - sign * TOLERANCE_PX


def _pairs(tree: cKDTree, box: Ints, size: int, sign: int) -> tuple[Ints, Ints]:
    """Indices of boxes, and of the windows in the tree of centres that hold (-1) or meet (+1) them."""
    centre, play = _play(box, size, sign)
    lists = tree.query_ball_point(centre, play.max(axis=1), p=np.inf)
    owner = np.repeat(np.arange(len(box)), np.fromiter(map(len, lists), np.int64, len(box)))
    window = np.fromiter(itertools.chain.from_iterable(lists), np.int64, len(owner))
    close = (np.abs(tree.data[window] - centre[owner]) <= play[owner]).all(axis=1)
    return owner[close], window[close]


def _any_window_holds(tree: cKDTree, box: Ints, size: int) -> Bools:
    """The nearest window settles it for most boxes; the others are checked against all within reach."""
    centre, play = _play(box, size, -1)
    distance, nearest = tree.query(centre, p=np.inf, workers=-1 if len(box) > 5000 else 1)
    holds: Bools = (np.abs(tree.data[nearest] - centre) <= play).all(axis=1)
    others = np.flatnonzero(~holds & (distance <= play.max(axis=1)) & (play.min(axis=1) >= 0))
    holds[others[_pairs(tree, box[others], size, -1)[0]]] = True
    return holds
