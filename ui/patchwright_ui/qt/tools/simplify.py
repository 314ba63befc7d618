"""Dropping vertices from the selection, with a preview."""

import shapely

from patchwright.arrays import Shapes
from patchwright.labels.table import LabelTable
from patchwright_services import operations
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.select import SelectTool
from patchwright_ui.qt.widgets.basics import allow, button, label, reset_for, slider

_MOST_PREVIEWED = 500


class SimplifyTool(SelectTool):
    title, symbol, shortcut = "Simplify", "vector-polyline-minus", "Y"
    hint = "Select shapes and set how far outlines may move. Enter applies it."

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self.tolerance = slider(1, 100, 15, self.refresh, tip="How far an outline may move, in pixels of the imagery")
        self.effect = label(wrap=False)
        self.apply = button("Apply", self.guarded(self.finish))
        self.options = [self.effect, self.tolerance, reset_for(self.tolerance), self.apply]

    def _simplified(self, rows: LabelTable) -> Shapes:
        return operations.simplified(self.view.lens, rows.shapes, self.tolerance.value() / 10)

    def grab(self, at: Pointer) -> None:
        """Here a drag only ever selects."""

    def refresh(self) -> None:
        rows = self.desk.selected[:_MOST_PREVIEWED]
        shapes = self._simplified(rows)
        before, after = (int(shapely.get_num_coordinates(s).sum()) for s in (rows.shapes, shapes))
        rings = len(shapely.get_rings(shapely.get_parts(shapes)))
        counts = f"{before - rings:,} → {after - rings:,} vertices at " if len(rows) else ""
        self.effect.setText(f"{counts}{self.tolerance.value() / 10:.1f} px")
        allow(self.apply, None if len(rows) else "Select shapes first.", "Simplify the selection (Enter).")
        self.show(shapes=shapes, colour="#2ee6ff")

    def finish(self) -> None:
        rows = self.desk.require_selection("Simplify")
        operations.alter(self.desk, "simplifying", rows, self._simplified(rows))
