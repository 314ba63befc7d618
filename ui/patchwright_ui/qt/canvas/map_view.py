"""The map. Its coordinates are the shown scene's own pixels, so nothing is warped."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, Signal
from PySide6.QtGui import QPaintEvent, QResizeEvent, QShowEvent, QWheelEvent

from patchwright.labels.content import Edit, LayerName
from patchwright_services.lens import Lens
from patchwright_services.subject import Subject
from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.drawing import Draw
from patchwright_ui.qt.canvas.feedback import Feedback, FeedbackItem
from patchwright_ui.qt.canvas.imagery_layer import ImageryLayer
from patchwright_ui.qt.canvas.labels_layer import LabelsLayer
from patchwright_ui.qt.canvas.overlay_layer import OverlayLayer
from patchwright_ui.qt.canvas.overlays import OVERLAYS
from patchwright_ui.qt.canvas.patch_outline import PatchOutline
from patchwright_ui.qt.canvas.prediction_layer import PredictionLayer
from patchwright_ui.qt.canvas.right_of_way import begin_frame, end_frame
from patchwright_ui.qt.canvas.scale_bar import ScaleBar
from patchwright_ui.qt.canvas.sketch import Sketch
from patchwright_ui.qt.lane import Pause
from patchwright_ui.qt.reviewer import Reviewer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import MAP_BACKGROUND

#: The overlay that switches each editable layer.
LAYER_KEYS: dict[LayerName, str] = {"labels": "polygons", "areas": "complete", "reviewed": "rejected"}


#: A pan or zoom has ended after so long without a move.
_REST_MS = 70


def _paint(steps: Sequence[Draw], subject: Subject, sketch: Sketch) -> None:
    for step in steps:
        step(sketch, subject)


class MapView(pg.GraphicsView):
    #: The view, the labels or the selection have changed.
    refreshed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(background=MAP_BACKGROUND)
        self._session = session
        self.box = pg.ViewBox(enableMenu=False, invertY=True, lockAspect=True, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.imagery = ImageryLayer(session)
        self._still, self._moving = OverlayLayer(session.new_lane()), OverlayLayer(session.new_lane())
        self._labels, self.feedback = LabelsLayer(session.new_lane(), session.desk), FeedbackItem()
        self._selection = PatchOutline(session, width=3.5)
        self.reviewer = Reviewer(session)
        self._prediction = PredictionLayer(session, self.reviewer)
        self._pictures = self._prediction, self._still, self._labels, self._moving
        for item in (self.imagery, *self._pictures, self._selection, self.feedback):
            self.add(item)
        self.scale_bar = ScaleBar(self)
        self.shown = {overlay.key for overlay in OVERLAYS if overlay.shown}
        self._drawn_still: object = None
        self._subject: Subject | None = None
        self._gesture = Pause(session, _REST_MS, self._view_changed)
        self._fitted = True
        self.setAcceptDrops(False)  # The window takes them.
        self.setMinimumSize(200, 160)
        self.box.sigTransformChanged.connect(self._view_changed)
        self.box.sigRangeChangedManually.connect(self._unfit)
        session.scene_changed.connect(self._scene_changed)
        session.plan_changed.connect(self._plan_changed)
        session.selection_changed.connect(self._selection_changed)
        session.content_changed.connect(self._labels_changed)
        session.desk_changed.connect(self._labels_changed)
        session.view_changed.connect(self._view_changed)
        for signal in (session.prediction_changed, self.reviewer.source_changed, self.reviewer.entry_changed):
            signal.connect(self._draw_prediction)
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
    def lens(self) -> Lens:
        (left, top, right, bottom), scene = self.view, self._session.scene
        assert scene is not None
        zoom = max(self.box.width(), 1) / (right - left), max(self.box.height(), 1) / (bottom - top)
        return Lens(scene, self._session.project.crs, zoom)

    def show_feedback(self, feedback: Feedback) -> None:
        self.feedback.display(feedback, self.lens if self._session.scene else None)

    @property
    def is_drawn(self) -> bool:
        """Whether the overlays show the present plan and view."""
        return self._is_free and not self._gesture.isActive()

    @property
    def _is_free(self) -> bool:
        return all(layer.lane.idle for layer in self._pictures)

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

    def pan_by(self, across: float, down: float) -> None:
        """In the scene's pixels."""
        self._unfit()
        self._step(partial(self.box.translateBy, (across, down)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._step(partial(super().wheelEvent, event))

    def _step(self, move: Callable[[], None]) -> None:
        """One move of a gesture."""
        begin_frame()
        self._gesture.start()
        move()
        self.box.prepareForPaint()  # Left to the paint, this would ask for a second one.

    def show_overlay(self, key: str, shown: bool) -> None:
        (self.shown.add if shown else self.shown.discard)(key)
        self._session.desk.unseen = {layer for layer, key in LAYER_KEYS.items() if key not in self.shown}
        self._labels_changed()
        self._draw_prediction()
        self._draw_plan(self._still)
        self._draw_plan(self._moving)

    def fade_overlays(self, faded: bool) -> None:
        """Patches and markers would bury the labels that are being edited."""
        self._moving.setOpacity(0.45 if faded else 1)

    def _scene_changed(self) -> None:
        scene = self._session.scene
        self.imagery.show_scene(scene)
        self.scale_bar.setVisible(bool(scene and scene.file_crs))
        for layer in self._pictures:
            layer.clear()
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
        if (scene := self._session.scene) and self.isVisible() and self.box.width() > 2:
            per_point = (right - left) / self.box.width()
            self.imagery.look_at(
                self.view,
                self._session.view.display,
                per_point / self.devicePixelRatioF(),
                moving=self._gesture.isActive(),
            )
            self.scale_bar.measure(per_point * scene.pixel_extent_m[0])
            steps: dict[OverlayLayer, Callable[[], None]] = {
                self._labels: self._draw_labels,
                self._moving: partial(self._draw_plan, self._moving),
                self._prediction: self._draw_prediction,
                self._still: partial(self._draw_plan, self._still),
            }
            due = list(steps)
            if self._gesture.isActive():  # Frames come first: one picture at a time, and only one that falls short.
                due = [layer for layer in due if self._is_free and not layer.serves(self.view)]
                due = sorted(due, key=lambda layer: layer.drawn_at)[:1]
            for layer in due:
                steps[layer]()

    @property
    def _size(self) -> tuple[int, int]:
        return round(self.box.width()), round(self.box.height())

    def _labels_changed(self, edit: Edit | None = None) -> None:
        if self._session.scene:
            self._labels.show_at_once(edit)
            self._draw_labels()

    def _draw_labels(self) -> None:
        if min(self._size) >= 4:
            self._labels.draw(self.view, self._size, self.devicePixelRatioF())
            self.refreshed.emit()

    def _draw_prediction(self) -> None:
        if min(self._size) >= 4:
            self._prediction.draw(self.view, self._size, self.devicePixelRatioF(), self.shown)

    def _plan_changed(self) -> None:
        plan = self._session.plan
        buffer = plan is not None and "buffer" in self.shown and (plan.spec.patch_size_px, plan.spec.strategy)
        still = None if plan is None else (plan.layout, buffer)
        if still != self._drawn_still:
            self._draw_plan(self._still)
        self._draw_plan(self._moving)
        self._drawn_still = still

    def _draw_plan(self, layer: OverlayLayer) -> None:
        plan, index = self._session.plan, self._session.scene_index
        if plan is None or index is None or min(self._size) < 4:
            layer.clear()
            return
        if self._subject is None or self._subject.plan is not plan or self._subject.scene != index:
            self._subject = Subject(plan, index)
        shown = [one for one in reversed(OVERLAYS) if one.key in self.shown and one.applies(plan)]
        steps = [one.draw for one in shown if one.draw and one.still == (layer is self._still)]
        if layer is self._moving:
            steps += [one.on_top for one in shown if one.on_top]
        paint = partial(_paint, steps, self._subject)
        layer.redraw(paint, self.view, self._size, self.devicePixelRatioF(), plan.scenes[index].scale)

    def _selection_changed(self) -> None:
        self._selection.surround(self._session.selected)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._view_changed()

    def paintEvent(self, event: QPaintEvent) -> None:
        begin_frame()
        super().paintEvent(event)
        end_frame()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_fitted"):  # pyqtgraph calls this while it is being built.
            self.scale_bar.move(10, self.height() - 44)
            if self._fitted:
                self.fit()
