"""Drawing the area to predict."""

import shapely
from PySide6.QtCore import Signal

from patchwright.arrays import Floats, Ints
from patchwright.geometry import repaired
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.tools.trace import TraceTool


class PredictAreaTool(TraceTool):
    title, symbol, shortcut = "Predict an area", "selection-search", "G"
    hint = "Click the corners of the area to predict, or Shift+drag around it. Enter or a right click starts."
    closed, edits = True, False
    #: A polygon in the project's CRS.
    drawn = Signal(object)

    def use(self, xy: Floats) -> None:
        self.drawn.emit(repaired(shapely.Polygon(xy)))

    def snap(self, at: Pointer, *, sparing: Ints | None = None) -> None:
        """The area has nothing to do with the labels."""

    def delete(self) -> None:
        """Backspace takes back corners here, and never deletes a label."""
