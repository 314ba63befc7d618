"""Labels, complete areas and the selection, drawn from the edits in memory without waiting for a plan."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from patchwright.arrays import Floats, Ints
from patchwright.columns import take
from patchwright.imagery.scene import Scene
from patchwright.labels.content import IGNORED, REJECTED, Content, Edit, LayerName
from patchwright.labels.layered import Layered
from patchwright.labels.table import LabelTable
from patchwright.sampling.ground import members
from patchwright.view_spec import ViewSpec
from patchwright_services.desk import Desk
from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.drawing import COMPLETE, IGNORED_GROUND, REJECTION
from patchwright_ui.qt.canvas.overlay_layer import OverlayLayer
from patchwright_ui.qt.canvas.sketch import Ink, Sketch
from patchwright_ui.qt.lane import Lane

_SELECTED = Ink("#ffffff", 0.14, 2.2)
#: More shapes than this are not redrawn on the GUI thread.
_MOST_AT_ONCE = 400


@dataclass(frozen=True, eq=False)
class _Moment:
    """All that one picture shows."""

    scene: Scene
    content: Content
    view: ViewSpec
    unseen: frozenset[LayerName]
    selected: LabelTable

    def paint(self, sketch: Sketch) -> None:
        ground = self.scene.to_world(shapely.box(*sketch.around(8)), self.content.crs).bounds
        if not np.isfinite(ground).all():  # Zoomed out so far that the view leaves the globe.
            ground = self.scene.footprint(self.content.crs).bounds
        if "areas" not in self.unseen:
            areas = self.content.areas.near(ground)
            self._table(sketch, areas[areas.values != IGNORED], COMPLETE)
            self._table(sketch, areas[areas.values == IGNORED], IGNORED_GROUND)
        if "reviewed" not in self.unseen:
            reviewed = self.content.reviewed.near(ground)
            self._table(sketch, reviewed[reviewed.values == REJECTED], REJECTION)
        if "labels" not in self.unseen:
            self._labels(sketch, self.content.labels, ground)
        self._table(sketch, self.selected, _SELECTED)

    def _rows(self, sketch: Sketch, table: LabelTable, rows: Ints, ink: Ink) -> None:
        bounds = self.scene.bounds_to_pixels(
            table.bounds if len(rows) == len(table) else take(table.bounds, rows), self.content.crs
        )
        place = partial(self.scene.points_to_pixels, crs=self.content.crs)
        sketch.polygons_at(bounds, lambda some: table.packed[rows[some]], place, ink)

    def _table(self, sketch: Sketch, table: LabelTable, ink: Ink) -> None:
        if len(table):
            self._rows(sketch, table, np.arange(len(table)), ink)

    def _labels(self, sketch: Sketch, labels: Layered, ground: Box) -> None:
        groups = [
            (rank, table, rows[some])
            for table, rows in zip((labels.base, labels.new), labels.rows_near(ground), strict=True)
            for rank, some in members(self.content.ranks.astype(np.uint8)[table.values[rows]])
        ]
        for rank, table, rows in sorted(groups, key=lambda group: group[0]):
            if (one := self.content.painted[rank]).value not in self.view.hidden:
                self._rows(sketch, table, rows, Ink(one.colour, self.view.label_opacity, 1.4))


class LabelsLayer(OverlayLayer):
    def __init__(self, lane: Lane, desk: Desk) -> None:
        super().__init__(lane)
        self._desk = desk
        self._selected = LabelTable()

    def _moment(self) -> _Moment:
        desk = self._desk
        assert desk.scene is not None
        return _Moment(desk.scene, desk.content, desk.view, frozenset(desk.unseen), desk.selected)

    def draw(self, view: Box, size: tuple[int, int], pixel_ratio: float) -> None:
        self.redraw(self._moment().paint, view, size, pixel_ratio)

    def show_at_once(self, edit: Edit | None) -> None:
        """Redraw around an edit and around what has been selected or deselected, if that is little work."""
        moment = self._moment()
        before, self._selected = self._selected, moment.selected
        tables = [before, moment.selected, *(edit.tables if edit else ())]
        if 0 < sum(map(len, tables)) <= _MOST_AT_ONCE:
            bounds: Floats = np.concatenate([table.bounds for table in tables])
            box = np.array([*bounds[:, :2].min(axis=0), *bounds[:, 2:].max(axis=0)])
            if sum(map(len, moment.content.labels.rows_near(box.tolist()))) <= _MOST_AT_ONCE:
                self.mend(moment.paint, tuple(moment.scene.bounds_to_pixels(box[None], moment.content.crs)[0]))
