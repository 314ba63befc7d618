"""Polygons as rings of screen points, with no more vertices than can be seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainterPath

from patchwright.arrays import Floats, Ints
from patchwright.labels.packing import Move, Packed, rings, single_polygons

#: Of consecutive vertices within one cell of this side, in screen points, the first stands for all.
_CELL = 1.0


def joined_path(xy: Floats, line: Ints) -> QPainterPath:
    """Points with the same `line` number are joined."""
    joined = np.append(line[1:] == line[:-1], False)
    path: QPainterPath = pg.arrayToQPath(xy[:, 0], xy[:, 1], joined, finiteCheck=False) if len(xy) else QPainterPath()
    return path


@dataclass(frozen=True)
class ScreenRings:
    """Outer rings run one way and holes the other, so that overlapping polygons fill as one."""

    xy: Floats
    #: The ring of each vertex, and each polygon's first vertex.
    ring: Ints
    starts: Ints

    @classmethod
    def of(cls, cells: Packed, to_screen: Move) -> Self:
        xy, lengths, outer = rings(single_polygons(cells)[0])
        if not len(xy):
            return cls(xy, lengths, lengths)
        xy, ends = to_screen(xy), np.cumsum(lengths)
        x, y = np.floor(xy.T / _CELL)
        kept = np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]))
        kept[ends - lengths] = kept[ends - 1] = True
        rows = np.flatnonzero(kept)
        xy, ring, ends = xy[rows], np.searchsorted(ends, rows, "right"), np.searchsorted(rows, ends)
        starts = np.append(0, ends[:-1])
        cross = np.append(xy[:-1, 0] * xy[1:, 1] - xy[1:, 0] * xy[:-1, 1], 0)
        cross[ends - 1] = 0
        reverse = np.add.reduceat(cross, starts) > 0
        reverse[outer] ^= True
        order = np.arange(len(xy))
        backwards = (starts + ends - 1)[ring] - order
        order = np.where(reverse[ring], backwards, order)
        return cls(xy[order], ring, starts[outer])

    def areas(self, vertices: int) -> Iterator[QPainterPath]:
        """Paths of whole polygons, of about so many vertices each."""
        cuts = self.starts[np.flatnonzero(np.diff(self.starts // vertices, prepend=-1))]
        for start, end in pairwise([*cuts.tolist(), len(self.xy)]):
            yield joined_path(self.xy[start:end], self.ring[start:end])

    def lines(self, vertices: int) -> Iterator[QPainterPath]:
        """The outlines, cut wherever so many vertices are reached."""
        for start in range(0, len(self.xy), vertices):
            some = slice(start, start + vertices + 1)
            yield joined_path(self.xy[some], self.ring[some])
