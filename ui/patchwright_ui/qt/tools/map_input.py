"""The map's mouse and keys: panning, and passing the rest to the active tool."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QEnterEvent, QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.tool import ENTER, Tool

#: A press and a release further apart than this are a drag.
_CLICK_SLOP = 4
_LEFT, _RIGHT, _MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class InteractiveMap(MapView):
    #: The cursor's place in the scene's pixels.
    hovered = Signal(QPointF)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: Tool | None = None
        #: While the cursor is over the map.
        self.pointer: Pointer | None = None
        self._pressed: Pointer | None = None
        self._dragging = self._space = False
        self._panned_from: QPoint | None = None
        self.refreshed.connect(lambda: self._tell(lambda tool: tool.refresh()))
        session.scene_changed.connect(self._start_afresh)

    def use(self, tool: Tool) -> None:
        if self.tool:
            self.tool.deactivate()
        self.tool, self._pressed = tool, None
        self._set_cursor()
        self._tell(lambda tool: tool.activate())

    def _start_afresh(self) -> None:
        self.pointer = None
        if self.tool:
            self.use(self.tool)

    def _set_cursor(self) -> None:
        if self.tool:
            self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if self._space else self.tool.cursor)

    def _tell(self, act: Callable[[Tool], None]) -> None:
        if (tool := self.tool) and self._session.scene:
            self._session.attempt(lambda: act(tool))

    def _point(self, event: QMouseEvent) -> Pointer | None:
        self.pointer = None
        if scene := self._session.scene:
            pixel, held, keys = self.to_pixels(event.position()), event.modifiers(), Qt.KeyboardModifier
            xy = scene.points_to_world(np.array([pixel.toTuple()]), self._session.project.crs)[0]
            if np.isfinite(xy).all():
                shift, ctrl = bool(held & keys.ShiftModifier), bool(held & keys.ControlModifier)
                self.pointer = Pointer(event.position().toPoint(), pixel, xy, shift, ctrl)
        return self.pointer

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at, left = self._point(event), event.button() == _LEFT
        if event.button() == _MIDDLE or (left and (self._space or not (self.tool and self.tool.drags))):
            self._panned_from = event.position().toPoint()
        if at and left and not self._space:

            def press(tool: Tool) -> None:
                tool.admit()
                self._pressed, self._dragging = at, False
                tool.press(at)

            self._tell(press)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != _LEFT or self._space:
            self.mousePressEvent(event)
        elif at := self._point(event):

            def again(tool: Tool) -> None:
                tool.admit()
                tool.double_click(at)

            self._tell(again)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._pressed and (position - self._pressed.position).manhattanLength() > _CLICK_SLOP:
            self._dragging = True
        if self._panned_from is not None and (self._dragging or not self._pressed):
            shift = self.to_pixels(QPointF(self._panned_from)) - self.to_pixels(event.position())
            self._panned_from = position
            self.pan_by(shift.x(), shift.y())
        elif at := self._point(event):
            self.hovered.emit(at.pixel)
            self._tell(lambda tool: tool.move(at, self._pressed if self._dragging else None))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at, start = self._point(event), self._pressed
        if event.button() == _RIGHT:
            if at and not start:
                self._tell(lambda tool: tool.right_click(at))
            return
        self._panned_from = None
        if event.button() == _LEFT:
            self._pressed = None
            if at and start:
                far = self._dragging or (at.position - start.position).manhattanLength() > _CLICK_SLOP
                self._tell(lambda tool: tool.drag(start, at) if far else tool.click(at))

    def enterEvent(self, event: QEnterEvent) -> None:
        """Space, Enter and Delete are for the map under the pointer, unless the user is typing."""
        super().enterEvent(event)
        focus = QApplication.focusWidget()
        line = focus if isinstance(focus, QLineEdit) or focus is None else focus.findChild(QLineEdit)
        if self.tool and self.tool.drags and not (line and line.isModified()):
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointer = None
        self._tell(lambda tool: tool.leave())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if step := _ARROWS.get(key):
            left, top, right, bottom = self.view
            self.pan_by(step[0] * (right - left) / 4, step[1] * (bottom - top) / 4)
        elif key == Qt.Key.Key_Space:
            self._hold_space(True)
        elif not (event.isAutoRepeat() and key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace, *ENTER)):
            self._tell(lambda tool: tool.key(key))

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._hold_space(False)

    def _hold_space(self, held: bool) -> None:
        self._space = held
        self._set_cursor()
