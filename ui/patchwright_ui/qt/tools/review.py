"""Deciding on the current entry of the review queue, after mending its outline if need be."""

from functools import partial

import numpy as np
import shapely
from PySide6.QtCore import Qt

from patchwright.arrays import Floats
from patchwright.labels.label_class import LabelClass
from patchwright.labels.table import LabelTable
from patchwright_ui.qt.canvas.feedback import Feedback
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.grips import Grip, Handles
from patchwright_ui.qt.tools.tool import ENTER, Tool
from patchwright_ui.qt.tools.trace import steadied

_IDLE = "D and A step through the review queue, or click a dashed outline."
_COLOUR = "#ff4fd8"


class ReviewTool(Tool):
    title, symbol, shortcut = "Review", "checkbox-marked-circle-outline", "Q"
    hint = _IDLE
    cursor = Qt.CursorShape.ArrowCursor

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._reviewer, self._review = view.reviewer, view.reviewer.desk
        self._grip: Grip | None = None
        self._stroke: list[Floats] | None = None
        self._picked: Floats | None = None
        self._row: int | None = None
        self._reviewer.entry_changed.connect(self._entry_changed)

    def _entry_changed(self) -> None:
        if self._reviewer.is_active and self.session.scene:
            if self._review.row != self._row:  # A drag outlasts a refresh of the list.
                self.abandon()
            self._row = self._review.row
            self.refresh()

    def activate(self) -> None:
        self.desk.draw_as(None)
        self.desk.select()
        self._reviewer.is_active = True
        self._reviewer.entry_changed.emit()

    def deactivate(self) -> None:
        super().deactivate()
        self._reviewer.is_active = False
        self._reviewer.entry_changed.emit()

    def _handles(self) -> Handles:
        rows = LabelTable() if self._review.row is None else LabelTable.of(self._review.outline, 0)
        return Handles(rows, self.view.lens, self.view.view)

    def press(self, at: Pointer) -> None:
        self._picked = self._grip = None
        handles = self._handles()
        if len(shapes := handles.rows.shapes) and not at.shift:
            self._grip = handles.grip_at(at.xy)
            if self._grip is None and shapes[0].intersects(shapely.Point(at.xy)):
                self._grip = Grip.of_whole(shapes, at.xy)
        self._stroke = [at.xy] if len(shapes) and not self._grip else None

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        if dragged_from and self._grip:
            self.view.show_feedback(Feedback(_COLOUR, np.array(self._grip.result(at.xy), object)))
        elif dragged_from and self._stroke:
            self._stroke.append(at.xy)
            self.view.show_feedback(Feedback(_COLOUR, self._handles().rows.shapes, np.array(self._stroke)))

    def drag(self, start: Pointer, end: Pointer) -> None:
        grip, stroke = self._grip, self._stroke
        self.abandon()
        try:
            if grip:
                self._review.mend(grip.result(end.xy)[0])
            elif stroke:
                self._review.reshape(np.array(steadied(self.view.lens, [*stroke, end.xy])))
        finally:
            self.refresh()

    def click(self, at: Pointer) -> None:
        grip, queue = self._grip, self._review.queue
        self.abandon()
        if grip:
            self._picked = grip.corner
        elif queue:
            under = np.intersect1d(queue.tree.query(shapely.Point(at.xy), predicate="intersects"), self._review.rows)
            if len(under):
                self._review.go_to(int(under[0]))
                self._reviewer.entry_changed.emit()
        self.refresh()

    def right_click(self, at: Pointer) -> None:
        if len(rows := self._review.rejections_at(shapely.Point(at.xy))):
            edit = self.desk.content.edit("taking back a rejection", layer="reviewed", removed=rows)
            offer(self.view, at.position, {"Take back this rejection": self.guarded(partial(self.desk.apply, edit))})

    def key(self, key: Qt.Key) -> None:
        corner, self._picked = self._picked, None
        if self._grip or self._stroke or key == Qt.Key.Key_Escape:
            while (
                key == Qt.Key.Key_Escape
                and not (self._grip or self._stroke or corner is not None)
                and self._review.take_back()
            ):
                pass
            self.abandon()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and corner is not None:
            self._picked = corner  # If that is refused, the next press must not reject the entry either.
            self._review.mend(self._handles().without(corner)[0])
            corners = shapely.get_coordinates(self._review.outline)
            self._picked = corners[np.hypot(*(corners - corner).T).argmin()]
        elif key in (*ENTER, Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.decide(accept=key in ENTER)
        self.refresh()

    def decide(self, *, accept: bool) -> None:
        """Nothing is decided unseen: an entry that is out of view is shown first."""
        if self._review.row is None:
            self._reviewer.step(1)
        elif self.to_world(shapely.box(*self.view.view).intersection(self.view.lens.scene.outline)).intersects(
            self._review.outline.envelope
        ):
            self._reviewer.decide(accept=accept)
        else:
            self._reviewer.show_entry()

    def choose(self, one: LabelClass) -> bool:
        self._review.choose(one.name)
        self._reviewer.entry_changed.emit()
        return True

    def take_back(self) -> bool:
        taken = self._review.take_back()
        self.refresh()
        return taken

    def undone(self) -> None:
        self._reviewer.show_entry()

    def refresh(self) -> None:
        if self._grip or self._stroke:
            return
        self.hint, handles = _IDLE, self._handles()
        if self._picked is not None:
            self.hint = "Delete removes the blue corner. Esc lets go of it."
        elif self._review.row is not None:
            accept, reject = self._review.verbs
            self.hint = (
                f"Enter: {accept}. Delete: {reject}. D skips, A goes back, 1 to 9 set the class. "
                "To mend it first, drag its corners, or draw a line across (from inside, with Shift)."
            )
        knobs = handles.knobs if self._picked is None else np.vstack([handles.knobs, self._picked])
        self.view.show_feedback(
            Feedback(
                _COLOUR, handles.rows.shapes, corners=handles.corners, midpoints=handles.midpoints, knobs=knobs, fill=0
            )
        )
        self.hint_changed.emit()

    def abandon(self) -> None:
        self._grip = self._stroke = self._picked = None
        self.view.show_feedback(Feedback())
