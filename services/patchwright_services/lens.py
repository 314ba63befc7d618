"""Between the project's CRS and the screen, where distances are points and right angles look right."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats, Shapes
from patchwright.imagery.scene import Scene
from patchwright.labels.vertices import Vertices

SNAP_POINTS = 10
_MOST_SNAPPED = 200


@dataclass(frozen=True)
class Lens:
    """Screen coordinates start at the scene's corner, so they survive a pan."""

    scene: Scene
    crs: str
    #: Screen points per scene pixel, across and down.
    zoom: tuple[float, float]

    def to_screen(self, xy: Floats) -> Floats:
        """One point, or (n, 2)."""
        return np.asarray(self.scene.points_to_pixels(xy.reshape(-1, 2), self.crs) * self.zoom).reshape(xy.shape)

    def to_world(self, xy: Floats) -> Floats:
        return self.scene.points_to_world(xy.reshape(-1, 2) / self.zoom, self.crs).reshape(xy.shape)

    def on_screen(self, shapes: Any) -> Any:
        return shapely.transform(shapes, self.to_screen)

    def in_world(self, shapes: Any) -> Any:
        return shapely.transform(shapes, self.to_world)

    def from_pixels(self, shapes: Any) -> Any:
        """Vertex by vertex, where `Scene.to_world` may add some."""
        return shapely.transform(shapes, lambda xy: self.scene.points_to_world(xy, self.crs))

    def around(self, xy: Floats, points: float) -> Any:
        """A square in the world that reaches this many screen points from a place in it."""
        x, y = self.to_screen(xy)
        return self.in_world(shapely.box(x - points, y - points, x + points, y + points))

    def snap(self, xy: Floats, shapes: Shapes) -> Floats | None:
        """The nearest vertex of the shapes within reach, to the last bit; else the nearest place on an edge."""
        if not len(shapes) or len(shapes) > _MOST_SNAPPED:  # Seen from that far, no outline can be made out.
            return None
        outlines = Vertices.of(shapely.GeometryCollection(list(shapes)))
        starts, after = self.to_screen(outlines.xy) - self.to_screen(xy), outlines.following
        gaps = np.hypot(*starts.T)
        if gaps.min(initial=math.inf) <= SNAP_POINTS:
            return np.asarray(outlines.xy[gaps.argmin()])
        edges = starts[after] - starts
        along = np.clip(-(starts * edges).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-300), 0, 1)
        gaps = np.hypot(*(starts + along[:, None] * edges).T)
        if gaps.min(initial=math.inf) > SNAP_POINTS:
            return None
        edge = gaps.argmin()
        return np.asarray(outlines.xy[edge] + along[edge] * (outlines.xy[after[edge]] - outlines.xy[edge]))
