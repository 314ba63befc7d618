"""What the tools that change shapes share: snapping, feedback, and the common keys."""

from typing import Any

from PySide6.QtCore import Qt

from patchwright.arrays import Floats, Ints
from patchwright_services import operations
from patchwright_services.lens import SNAP_POINTS
from patchwright_ui.qt.canvas.drawing import COMPLETE
from patchwright_ui.qt.canvas.feedback import Feedback
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.tools.tool import ENTER, Tool


class EditingTool(Tool):
    #: One that makes new shapes starts with no selection, so that the number keys set the class of the next.
    creates = False
    edits = True

    @property
    def is_busy(self) -> bool:
        """Whether something is half done."""
        return False

    @property
    def colour(self) -> str:
        if self.desk.layer == "areas":
            return COMPLETE.colour
        return self.desk.current.colour if self.creates and self.desk.current else "#ffffff"

    def show(self, **parts: Any) -> None:
        self.view.show_feedback(Feedback(parts.pop("colour", self.colour), **parts))

    def snap(self, at: Pointer, *, sparing: Ints | None = None) -> Floats | None:
        """Where the pointer snaps to, if anywhere."""
        if not self.desk.snapping or at.ctrl:
            return None
        lens = self.view.lens
        near = self.desk.visible(lens.around(at.xy, SNAP_POINTS))
        return lens.snap(at.xy, near.without(sparing).shapes if sparing is not None else near.shapes)

    def place(self, at: Pointer) -> Floats:
        snapped = self.snap(at)
        return at.xy if snapped is None else snapped

    def activate(self) -> None:
        if self.creates:
            self.desk.select()
        self.refresh()

    def admit(self) -> None:
        if self.creates:
            self.desk.select()  # A paste or the list of checks may have made one.
            if self.desk.current:
                self.desk.require_open(self.desk.current.name)

    def finish(self) -> None:
        """Enter, or a right click."""

    def right_click(self, at: Pointer) -> None:
        self.finish()

    def key(self, key: Qt.Key) -> None:
        if key in ENTER:
            self.finish()
        elif key == Qt.Key.Key_Escape:
            self.abandon() if self.is_busy else self.desk.select()
            self.refresh()
        elif key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and not self.take_back() and len(self.desk.selected):
            self.delete()

    def delete(self) -> None:
        self.session.on_selection(operations.delete)

    def leave(self) -> None:
        if not self.is_busy:
            self.refresh()

    def refresh(self) -> None:
        self.show()

    def abandon(self) -> None:
        self.show()
