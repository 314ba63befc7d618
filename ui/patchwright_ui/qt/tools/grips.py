"""The handles of the selection, and what dragging one does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats, Shapes
from patchwright.labels.table import LabelTable
from patchwright.labels.vertices import Vertices
from patchwright_services.lens import Lens
from patchwright_services.tiles import Box

_REACH, _KNOB_RISE = 7, 26
#: Shorter edges on the screen get no midpoint, and a smaller selection no handles.
_LEAST_EDGE, _LEAST_SIZE = 22, 20
_MOST_SHAPES, _MOST_HANDLES = 20, 1500


@dataclass(frozen=True)
class Grip:
    """Something that is being dragged."""

    verb: str
    #: From where the drag has got to, to the new outlines of the selected shapes.
    result: Callable[[Floats], Any]
    #: The corner, if it is one.
    corner: Floats | None = None
    snaps: bool = True

    @classmethod
    def of_whole(cls, shapes: Shapes, start: Floats) -> Grip:
        return cls("moving", lambda to: shapely.transform(shapes, lambda xy: xy + (to - start)), snaps=False)


class Handles:
    """A corner or an edge that selected neighbours share moves in all of them."""

    def __init__(self, rows: LabelTable, lens: Lens, view: Box) -> None:
        """`view` is in the scene's pixels."""
        self.rows, self._lens = rows, lens
        self._outlines: list[Vertices] = []
        nothing: Floats = np.empty((0, 2))
        self.corners = self.midpoints = self.knobs = nothing
        if not 0 < len(rows) <= _MOST_SHAPES:
            return
        outlines = [Vertices.of(shape) for shape in rows.shapes]
        xy = np.concatenate([one.xy for one in outlines])
        ends = np.concatenate([one.xy[one.following] for one in outlines])
        screen = lens.to_screen(xy)
        low, high = screen.min(axis=0), screen.max(axis=0)
        if (high - low).max() < _LEAST_SIZE:
            return
        self._outlines, self._pivot = outlines, (low + high) / 2
        self.knobs = lens.to_world(np.array([[self._pivot[0], low[1] - _KNOB_RISE]]))
        long = np.hypot(*(lens.to_screen(ends) - screen).T) >= _LEAST_EDGE
        corners, midpoints = (self._within(points, view) for points in (xy, ((xy + ends) / 2)[long]))
        if len(corners) <= _MOST_HANDLES:
            self.corners, self.midpoints = corners, midpoints

    def _within(self, xy: Floats, view: Box) -> Floats:
        pixels = self._lens.scene.points_to_pixels(xy, self._lens.crs)
        return np.asarray(xy[((pixels >= view[:2]) & (pixels <= view[2:])).all(axis=1)])

    def _nearest(self, points: Floats, xy: Floats) -> Floats | None:
        gaps = np.hypot(*(self._lens.to_screen(points) - self._lens.to_screen(xy)).T)
        return np.asarray(points[gaps.argmin()]) if gaps.min(initial=np.inf) <= _REACH else None

    def _each(self, changed: list[Vertices]) -> list[Any]:
        """Shapes whose vertices are as they were stay the same objects."""
        pairs = zip(self.rows.shapes, self._outlines, changed, strict=True)
        return [shape if np.array_equal(old.xy, new.xy) else new.shape for shape, old, new in pairs]

    def without(self, corner: Floats) -> list[Any]:
        return self._each([one.without(one.at(corner)) for one in self._outlines])

    def grip_at(self, xy: Floats) -> Grip | None:
        if (corner := self._nearest(self.corners, xy)) is not None:
            return Grip(
                "moving a vertex", lambda to: self._each([o.moved(o.at(corner), to) for o in self._outlines]), corner
            )
        if (middle := self._nearest(self.midpoints, xy)) is not None:
            edges = [
                (o, np.flatnonzero(((o.xy + o.xy[o.following]) / 2 == middle).all(axis=1))) for o in self._outlines
            ]
            return Grip("adding a vertex", lambda to: self._each([one.inserted(edge, to) for one, edge in edges]))
        if (knob := self._nearest(self.knobs, xy)) is not None:
            return Grip("rotating", lambda to: self._turned(knob, to), snaps=False)
        return None

    def _turned(self, start: Floats, end: Floats) -> Any:
        first, second = (complex(*(self._lens.to_screen(xy) - self._pivot)) for xy in (start, end))
        angle = np.angle(second / first)
        matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        lens, pivot = self._lens, self._pivot
        return shapely.transform(
            self.rows.shapes, lambda xy: lens.to_world((lens.to_screen(xy) - pivot) @ matrix + pivot)
        )
