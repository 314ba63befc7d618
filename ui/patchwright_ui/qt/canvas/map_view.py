"""The map. Its coordinates are the shown scene's own pixels, so nothing is warped."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent

from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.drawing import Subject
from patchwright_ui.qt.canvas.imagery_layer import ImageryLayer
from patchwright_ui.qt.canvas.overlay_layer import OverlayLayer
from patchwright_ui.qt.canvas.overlays import OVERLAYS
from patchwright_ui.qt.canvas.patch_outline import PatchOutline
from patchwright_ui.qt.canvas.scale_bar import ScaleBar
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import MAP_BACKGROUND
from patchwright_ui.qt.tools.tool import Tool

#: A press and a release further apart than this are a drag.
_CLICK_SLOP = 4
_NO_BUTTON = QPoint(-1000, -1000)


class MapView(pg.GraphicsView):
    #: The cursor's place in the scene's pixels.
    hovered = Signal(QPointF)

    def __init__(self, session: Session) -> None:
        super().__init__(background=MAP_BACKGROUND)
        self._session = session
        self.box = pg.ViewBox(enableMenu=False, invertY=True, lockAspect=True, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.imagery = ImageryLayer(session.new_lane(threads=2))
        self._still, self._moving = OverlayLayer(session.new_lane()), OverlayLayer(session.new_lane())
        self._selection = PatchOutline(session, width=3.5)
        for item in (self.imagery, self._still, self._moving, self._selection):
            self.add(item)
        self.scale_bar = ScaleBar(self)
        self.shown = {overlay.key for overlay in OVERLAYS if overlay.shown}
        self.tool: Tool | None = None
        self._pressed_at = _NO_BUTTON
        self._drawn_still: object = None
        self._fitted = True
        self.setAcceptDrops(False)  # The window takes them.
        self.setMinimumSize(200, 160)
        self.box.sigTransformChanged.connect(self._view_changed)
        self.box.sigRangeChangedManually.connect(self._unfit)
        session.scene_changed.connect(self._scene_changed)
        session.plan_changed.connect(self._plan_changed)
        session.selection_changed.connect(self._selection_changed)
        session.zoom_asked.connect(self.zoom_to)
        self._scene_changed()

    def add(self, item: Any) -> None:
        self.box.addItem(item, ignoreBounds=True)

    def to_pixels(self, position: QPointF) -> QPointF:
        point: QPointF = self.box.mapSceneToView(self.mapToScene(position.toPoint()))
        return point

    def to_screen(self, x: float, y: float) -> QPoint:
        point: QPoint = self.mapFromScene(self.box.mapViewToScene(QPointF(x, y)))
        return point

    @property
    def view(self) -> Box:
        (left, right), (top, bottom) = self.box.viewRange()
        return left, top, right, bottom

    @property
    def is_drawn(self) -> bool:
        """Whether the overlays show the present plan and view."""
        return self._still.lane.idle and self._moving.lane.idle

    def fit(self) -> None:
        """Show the whole scene, and keep doing so through resizes until the user moves the map."""
        if scene := self._session.scene:
            self.box.setRange(QRectF(0, 0, scene.width, scene.height), padding=0.02)
        self._fitted = True

    def _unfit(self) -> None:
        self._fitted = False

    def zoom_to(self, box: Box) -> None:
        """Show a box with room around it."""
        self._unfit()
        left, top, right, bottom = box
        margin = max(right - left, bottom - top, 60) * 0.7
        self.box.setRange(QRectF(left, top, right - left, bottom - top).adjusted(-margin, -margin, margin, margin))

    def zoom_by(self, factor: float) -> None:
        self._unfit()
        self.box.scaleBy((1 / factor, 1 / factor))

    def show_overlay(self, key: str, shown: bool) -> None:
        (self.shown.add if shown else self.shown.discard)(key)
        self._redraw(still=True)

    def use(self, tool: Tool) -> None:
        if self.tool:
            self.tool.abandon()
        self.tool = tool
        self.viewport().setCursor(tool.cursor)

    def _scene_changed(self) -> None:
        scene = self._session.scene
        self.imagery.show_scene(scene)
        self.scale_bar.setVisible(scene is not None)
        for layer in (self._still, self._moving):
            layer.clear()
        if self.tool:
            self.tool.abandon()
        if scene:
            across, down = scene.pixel_extent_m
            # Pixels of a geographic CRS are far from square on the ground.
            self.box.setAspectLocked(True, 1 if abs(across / down - 1) < 0.02 else across / down)
            reach = 100 * max(scene.width, scene.height)
            self.box.setLimits(minXRange=8, minYRange=8, maxXRange=reach, maxYRange=reach)
        self.fit()
        self._view_changed()
        self._selection_changed()

    def _view_changed(self) -> None:
        left, _, right, _ = self.view
        if (scene := self._session.scene) and self.box.width() > 2:
            per_point = (right - left) / self.box.width()
            self.imagery.look_at(self.view, per_point / self.devicePixelRatioF())
            self.scale_bar.measure(per_point * scene.pixel_extent_m[0])
            self._redraw(still=True)

    def _plan_changed(self) -> None:
        plan = self._session.plan
        buffer = plan is not None and "buffer" in self.shown and (plan.spec.patch_size_px, plan.spec.strategy)
        still = None if plan is None else (plan.layout, buffer)
        self._redraw(still=still != self._drawn_still)
        self._drawn_still = still

    def _redraw(self, *, still: bool) -> None:
        plan, index = self._session.plan, self._session.scene_index
        size = round(self.box.width()), round(self.box.height())
        for layer in (self._still, self._moving) if still else (self._moving,):
            if plan is None or index is None or min(size) < 4:
                layer.clear()
                continue
            centred = plan.spec.strategy == "object"
            shown = [one for one in reversed(OVERLAYS) if one.key in self.shown and (centred or not one.object_only)]
            steps = [one.draw for one in shown if one.still == (layer is self._still)]
            if layer is self._moving:
                steps += [one.on_top for one in shown if one.on_top]
            layer.redraw(Subject(plan, index), steps, self.view, size, self.devicePixelRatioF())

    def _selection_changed(self) -> None:
        self._selection.surround(self._session.selected)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_fitted"):  # pyqtgraph calls this while it is being built.
            self.scale_bar.move(10, self.height() - 44)
            if self._fitted:
                self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().toPoint()
        if not self._tool_drags(event):
            super().mousePressEvent(event)

    def _tool_drags(self, event: QMouseEvent) -> bool:
        return bool(self.tool and self.tool.drags and Qt.MouseButton.LeftButton in event.buttons() | event.button())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._tool_drags(event):
            super().mouseMoveEvent(event)
        point = self.to_pixels(event.position())
        self.hovered.emit(point)
        if self.tool:
            self.tool.move(point, self.to_pixels(QPointF(self._pressed_at)) if self._tool_drags(event) else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._tool_drags(event):
            super().mouseReleaseEvent(event)
        start, self._pressed_at = self._pressed_at, _NO_BUTTON
        point = self.to_pixels(event.position())
        if self.tool is None or self._session.scene is None or start == _NO_BUTTON:
            return
        if (event.position().toPoint() - start).manhattanLength() <= _CLICK_SLOP:
            self.tool.click(point, event.button())
        elif self._tool_drags(event):
            self.tool.drag(self.to_pixels(QPointF(start)), point)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        if self.tool:
            self.tool.leave()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.tool:
            self.tool.double_click(self.to_pixels(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps = {key.Key_Left: (-1, 0), key.Key_Right: (1, 0), key.Key_Up: (0, -1), key.Key_Down: (0, 1)}
        if step := steps.get(key(event.key())):
            left, top, right, bottom = self.view
            self._unfit()
            self.box.translateBy((step[0] * (right - left) / 4, step[1] * (bottom - top) / 4))
        elif self.tool:
            self.tool.key(key(event.key()))
