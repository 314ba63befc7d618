"""Selecting shapes, and moving, turning and editing the selection by its handles."""

from functools import partial
from typing import Any

import numpy as np
import shapely
from PySide6.QtCore import Qt

from patchwright.arrays import Floats
from patchwright.labels.table import LabelTable
from patchwright_services import operations
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.editing_tool import EditingTool
from patchwright_ui.qt.tools.grips import Grip, Handles

_REACH = 3
_MOST_PREVIEWED = 300


class SelectTool(EditingTool):
    title, symbol, shortcut = "Select", "cursor-default-outline", "M"
    hint = "Click, Shift+click or drag a box to select. Then drag the shape, a corner, a midpoint or the blue knob."
    cursor = Qt.CursorShape.ArrowCursor

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self._pressed = False
        self._grip: Grip | None = None
        #: The selection when the button went down.
        self._rows = LabelTable()
        self._picked: Floats | None = None

    @property
    def is_busy(self) -> bool:
        return self._pressed or self._picked is not None

    def _handles(self) -> Handles:
        return Handles(self.desk.selected, self.view.lens, self.view.view)

    def _under(self, at: Pointer) -> LabelTable:
        rows = self.desk.reachable(shapely.Point(at.xy))
        return self.desk.topmost(rows if len(rows) else self.desk.reachable(self.view.lens.around(at.xy, _REACH)))

    def press(self, at: Pointer) -> None:
        self._pressed, self._grip, self._picked = True, None, None
        if not at.shift:
            self.grab(at)

    def grab(self, at: Pointer) -> None:
        """Only what is selected already can be dragged, so a box that starts on a label moves nothing."""
        handles = self._handles()
        self._rows, self._grip = handles.rows, handles.grip_at(at.xy)
        if self._grip is None and np.isin(self._under(at).ids, handles.rows.ids).any():
            self._grip = Grip.of_whole(handles.rows.shapes, at.xy)

    def _dragged(self, grip: Grip, at: Pointer) -> tuple[Any, Floats | None]:
        snapped = self.snap(at, sparing=self._rows.ids) if grip.snaps else None
        return grip.result(at.xy if snapped is None else snapped), snapped

    def _box(self, start: Pointer, end: Pointer) -> Any:
        return self.view.lens.in_world(shapely.box(*self.view.lens.to_screen(np.array([start.xy, end.xy])).ravel()))

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        if dragged_from and self._pressed and self._grip:
            shapes, snapped = self._dragged(self._grip, at)
            self.show(shapes=np.array(shapes[:_MOST_PREVIEWED], object), snapped=snapped)
        elif dragged_from and self._pressed:
            self.show(shapes=np.array([self._box(dragged_from, at)], object))

    def drag(self, start: Pointer, end: Pointer) -> None:
        pressed, grip = self._pressed, self._grip
        self.abandon()
        self.refresh()
        if pressed and grip:
            operations.alter(self.desk, grip.verb, self._rows, self._dragged(grip, end)[0])
        elif pressed:
            self.session.select_within(self._box(start, end), adding=start.shift)

    def click(self, at: Pointer) -> None:
        """Clicking the same place again steps through the shapes there."""
        grip, self._pressed = self._grip, False
        under, selected = self._under(at).ids, self.desk.selected.ids
        if grip and grip.corner is not None:
            self._picked = grip.corner
        elif at.shift:
            self.desk.select(np.setxor1d(selected, under[:1]).astype(np.int64))
        elif not grip or grip.verb == "moving":
            again = len(selected) == 1 and selected[0] in under
            self.desk.select(np.roll(under, -1 - under.tolist().index(selected[0]) if again else 0)[:1])
        self.refresh()

    def double_click(self, at: Pointer) -> None:
        """The first click has selected it already."""

    def right_click(self, at: Pointer) -> None:
        desk, under = self.desk, self._under(at).ids
        if not np.isin(under, desk.selected.ids).any():
            desk.select(under[:1])
        if count := len(desk.selected):
            acts = {"Merge": operations.merge} if count > 1 else {}
            acts |= {"Fill holes": operations.fill_holes, "Delete": operations.delete}
            choices = {text: partial(self.session.on_selection, act) for text, act in acts.items()}
            for one in desk.content.painted[:20] if desk.layer == "labels" else ():
                choices[f"Class: {one.name}"] = partial(
                    self.session.on_selection, partial(operations.choose_class, chosen=one)
                )
            offer(self.view, at.position, choices)

    def delete(self) -> None:
        handles, corner = self._handles(), self._picked
        self._picked = None
        if corner is None:
            super().delete()
        elif len(handles.corners):
            operations.alter(self.desk, "deleting a vertex", handles.rows, handles.without(corner))

    def refresh(self) -> None:
        if self._pressed:
            return
        handles = self._handles()
        if self._picked is not None and not (handles.corners == self._picked).all(axis=1).any():
            self._picked = None
        knobs = handles.knobs if self._picked is None else np.vstack([handles.knobs, self._picked])
        self.show(corners=handles.corners, midpoints=handles.midpoints, knobs=knobs)

    def abandon(self) -> None:
        self._pressed, self._grip, self._picked = False, None, None
        super().abandon()
