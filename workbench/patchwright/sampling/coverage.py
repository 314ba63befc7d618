"""What the model sees of each object: all of it in one patch, part of it, or nothing."""

from dataclasses import dataclass

import numpy as np
import shapely

from patchwright.arrays import Ints
from patchwright.geometry import TOLERANCE_PX, boxes
from patchwright.sampling.anchors import fits
from patchwright.sampling.ground import members
from patchwright.sampling.pieces import Pieces
from patchwright.sampling.spec import SamplingSpec

STATUSES = ("whole", "cut", "too large", "missed")
WHOLE, CUT, TOO_LARGE, MISSED = range(4)
#: From best to worst: an object on several scenes or splits gets the best that any of them gives it.
REASONS = (
    (WHOLE, "One patch holds all of it."),
    (CUT, "Every patch that shows it cuts it."),
    (CUT, "It crosses the border of its split."),
    (TOO_LARGE, "It is larger than a patch."),
    (MISSED, "No patch reaches it."),
    (MISSED, "It is below the smallest object size, and no other patch reaches it."),
    (MISSED, "It covers no pixel that has imagery."),
    (MISSED, "It lies off the imagery, or on held-out ground outside the complete areas."),
)
_STATUS_OF_REASON = np.array([status for status, _ in REASONS])


@dataclass(frozen=True, eq=False)
class Coverage:
    """One entry for each row of the label table. "All of it" means all that the scene shows."""

    #: Index into `REASONS`.
    reason: Ints
    #: The piece that the reason is about; -1 for a label with none.
    piece: Ints

    @property
    def status(self) -> Ints:
        """Index into `STATUSES`."""
        return _STATUS_OF_REASON[self.reason]


def measure_coverage(
    pieces: Pieces, held: Ints, owners: Ints, bounds: Ints, label_count: int, spec: SamplingSpec
) -> Coverage:
    """`held` lists pieces known to be whole in a patch; `owners` is the ground of each window in `bounds`."""
    small = fits(pieces.label_box, spec.patch_size_px)
    seen, enclosed = np.zeros((2, len(pieces)), bool)
    seen[held], enclosed[held] = True, small[held]
    unknown = np.flatnonzero(~seen & pieces.visible)
    windows = dict(members(owners))
    for ground, rows in members(pieces.ground[unknown]):
        if ground in windows:
            rows, near = unknown[rows], bounds[windows[ground]]
            # The index is built on the shorter list.
            if len(rows) < len(near):
                window, piece = shapely.STRtree(pieces.shape[rows]).query(boxes(near))
            else:
                piece, window = shapely.STRtree(boxes(near)).query(pieces.shape[rows])
            piece, near = rows[piece], near[window]
            for box, result in ((pieces.box, seen), (pieces.label_box, enclosed)):
                result[piece[((box[piece, :2] >= near[:, :2]) & (box[piece, 2:] <= near[:, 2:])).all(axis=1)]] = True
            partly = ~seen[piece]
            inner = boxes(near[partly] + np.array([1, 1, -1, -1]) * TOLERANCE_PX)
            seen[piece[partly][shapely.intersects(pieces.shape[piece[partly]], inner)]] = True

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
