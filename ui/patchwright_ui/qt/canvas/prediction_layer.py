"""The prediction, and the outlines of the review queue over it."""

import numpy as np
import shapely

from patchwright.imagery.scene import Scene
from patchwright.labels.content import Content
from patchwright_services.prediction_pictures import MOST_LABELS, Preview, Sample, Source, sample
from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.drawing import PROPOSAL
from patchwright_ui.qt.canvas.overlay_layer import OverlayLayer
from patchwright_ui.qt.canvas.sketch import Ink, Sketch
from patchwright_ui.qt.reviewer import Reviewer
from patchwright_ui.qt.session import Session


class PredictionLayer(OverlayLayer):
    def __init__(self, session: Session, reviewer: Reviewer) -> None:
        super().__init__(session.new_lane())
        self._session, self._reviewer = session, reviewer
        #: The last that was read, with what it was read for. Only the lane's thread uses it.
        self._sampled: tuple[object, Sample | None] = None, None

    def draw(self, view: Box, size: tuple[int, int], pixel_ratio: float, shown: set[str]) -> None:
        session, desk = self._session, self._reviewer.desk
        scene, content, looks, threshold = (
            session.scene,
            session.desk.content,
            session.view,
            session.prediction.threshold,
        )
        source = self._reviewer.source if "prediction" in shown else None
        queue, rows = desk.queue if "queue" in shown else None, desk.rows
        current = desk.outline if self._reviewer.is_active and desk.row is not None else None
        rows = rows[rows != desk.row] if current else rows
        if scene is None or not (source or queue):
            self.clear()
            return

        def paint(sketch: Sketch) -> None:
            if source and (found := self._sample(source, scene, content, view, size[0] * pixel_ratio)):
                if picture := found.coloured(looks.prediction_layer, threshold):
                    shades = [
                        Ink(colour).shade(min(1, weight * looks.prediction_opacity)) for colour, weight in picture[1]
                    ]
                    sketch.raster(picture[0], shades, found.bounds)
                else:
                    middle = (view[0] + (view[2] - view[0]) / 4, (view[1] + view[3]) / 2)
                    sketch.tag(middle, f"Zoom in to see errors: over {MOST_LABELS:,} labels are in view", "#f2c265")
            if queue and current:  # The user must see the imagery that they judge.
                sketch.wipe(scene.to_pixels(current, content.crs))
            if queue:
                seen = scene.to_world(shapely.box(*view).intersection(scene.outline), queue.crs)
                shapes = queue.entries.shapes[np.intersect1d(queue.tree.query(seen), rows)]
                bounds = scene.bounds_to_pixels(shapely.bounds(shapes).reshape(-1, 4), queue.crs)
                sketch.polygons_at(bounds, shapes.take, lambda xy: scene.points_to_pixels(xy, queue.crs), PROPOSAL)

        self.redraw(paint, view, size, pixel_ratio)

    def _sample(self, source: Source, scene: Scene, content: Content, view: Box, width_px: float) -> Sample | None:
        key = source, isinstance(source, Preview) and source.pieces, content, view, width_px
        if key != self._sampled[0]:
            self._sampled = key, sample(source, scene, content, view, width_px)
        return self._sampled[1]
