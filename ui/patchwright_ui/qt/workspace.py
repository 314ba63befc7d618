"""An open project: the panels around the map, wired together."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from patchwright.labels.content import Edit
from patchwright.project import Project
from patchwright_services.dropping import Dropped
from patchwright_ui.qt.canvas.map_view import LAYER_KEYS
from patchwright_ui.qt.dialogs.import_labels import import_labels
from patchwright_ui.qt.dialogs.import_masks import import_masks
from patchwright_ui.qt.dialogs.messages import show_error
from patchwright_ui.qt.docks import Docks
from patchwright_ui.qt.map_area import MapArea
from patchwright_ui.qt.panels.augment import AugmentPanel
from patchwright_ui.qt.panels.background import BackgroundPanel
from patchwright_ui.qt.panels.checks import ChecksPanel
from patchwright_ui.qt.panels.classes import ClassesPanel
from patchwright_ui.qt.panels.coverage import CoveragePanel
from patchwright_ui.qt.panels.curves import CurvesPanel
from patchwright_ui.qt.panels.data import DataPanel
from patchwright_ui.qt.panels.display import DisplayPanel
from patchwright_ui.qt.panels.export import ExportPanel
from patchwright_ui.qt.panels.layers import LayersPanel
from patchwright_ui.qt.panels.patch import PatchPanel
from patchwright_ui.qt.panels.predict import PredictPanel
from patchwright_ui.qt.panels.queue import QueuePanel
from patchwright_ui.qt.panels.report import ReportPanel
from patchwright_ui.qt.panels.samples import SamplesPanel
from patchwright_ui.qt.panels.sampling import SamplingPanel
from patchwright_ui.qt.panels.scenes import ScenesPanel
from patchwright_ui.qt.panels.strategies import StrategiesPanel
from patchwright_ui.qt.panels.train import TrainPanel
from patchwright_ui.qt.safekeeping import Safekeeping
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.status import Status
from patchwright_ui.qt.steps import AUGMENT, DATA, LABEL, REVIEW, SAMPLE, TRAIN, Steps
from patchwright_ui.qt.tools.inspect import InspectTool
from patchwright_ui.qt.tools.tool import ENTER
from patchwright_ui.qt.widgets.basics import column

#: The overlays that reviewing needs, and those that would bury it.
_REVIEW_LAYERS = dict.fromkeys(("prediction", "queue"), True) | dict.fromkeys(
    ("clusters", "centroids", "footprints", "background", "candidates", "coverage", "heat", "buffer"), False
)


class Workspace(QWidget):
    def __init__(self, project: Project, parent: QWidget) -> None:
        super().__init__(parent)
        self.session = Session(project, self)
        self.hide()

    def build(self) -> Iterator[None]:
        """In steps, between which the window stays alive."""
        yield from self._make_panels()
        yield from self._lay_out()
        self._wire()
        self.session.start()

    def _make_panels(self) -> Iterator[None]:
        session = self.session
        self.map, self.status = MapArea(session), Status(session)
        yield
        self.data = DataPanel(session)
        self.scenes, self.layers = ScenesPanel(session, self.data), LayersPanel(session)

        self.patch, self.background = PatchPanel(session), BackgroundPanel(session)
        self.coverage, self.strategies = CoveragePanel(session), StrategiesPanel(session)
        yield
        self.samples, self.curves = SamplesPanel(session), CurvesPanel()
        self.report = ReportPanel()
        self.checks = ChecksPanel(session)
        yield
        self.train, self.export = TrainPanel(session, self.curves, self.report), ExportPanel(session)
        yield
        self.predict = PredictPanel(session, self.map)
        self.queue = QueuePanel(
            session,
            self.map,
            refresh=lambda: self.predict.controls.begin(self.predict.queue_request()),
            retrain=self._retrain,
        )
        #: While the review's overlays show, the switches as they were before.
        self._before_review: dict[str, bool] = {}
        yield
        self.classes, self.display = ClassesPanel(session), DisplayPanel(session)
        self.sampling, self.augment = SamplingPanel(session), AugmentPanel(session)
        yield

    def _lay_out(self) -> Iterator[None]:
        self.drawer = QTabWidget(documentMode=True)
        self.drawer.tabBar().setDrawBase(False)
        self.drawer.setMinimumSize(320, 150)
        for title, page in (
            ("Background", self.background),
            ("Patch", self.patch),
            ("Coverage", self.coverage),
            ("Checks", self.checks),
            ("Strategies", self.strategies),
            ("Augmented samples", self.samples),
            ("Training", self.curves),
            ("Report", self.report),
            ("Queue", self.queue),
        ):
            self.drawer.addTab(page, title)
        yield
        labelling = QWidget()
        layout = column(self.classes, self.display, margin=12, spacing=8)
        layout.setStretch(0, 1)
        labelling.setLayout(layout)
        self.steps = Steps(self.data, labelling, self.sampling, self.augment, self.train, self.predict, self.export)
        project = self.session.project
        self.steps.setCurrentIndex(SAMPLE if len(project.content.labels) else LABEL if project.scenes else DATA)
        self.docks = Docks(self, self.map)
        self.setLayout(column(self.docks, self.status, spacing=0))
        panels = {"scenes": self.scenes, "layers": self.layers, "details": self.drawer, "steps": self.steps.whole}
        for name, panel in panels.items():
            yield
            self.docks.add(name, panel)
            panel.ensurePolished()

    def _wire(self) -> None:
        session = self.session

        self.safekeeping = Safekeeping(session, self.map, self)
        self.layers.switched.connect(self._layer_switched)
        self.map.labels_switched.connect(lambda on: self.layers.switch(LAYER_KEYS["labels"], on))
        self.map.editing.connect(lambda: self.steps.setCurrentIndex(LABEL))
        self.map.reviewing.connect(self._review)
        self.train.runs.listed.connect(self._list_runs)
        self._list_runs()
        session.predicting.started.connect(lambda: self.layers.switch("prediction"))
        session.content_changed.connect(self._reveal)
        self.map.view.hovered.connect(self.status.show_cursor)
        self.coverage.visited.connect(lambda: self.layers.switch("coverage"))
        self.steps.currentChanged.connect(self._step_changed)
        session.selection_changed.connect(self._selection_changed)
        session.training.started.connect(lambda: self._open_drawer(self.curves))
        session.training.started.connect(lambda: self.steps.scroll_to_top(TRAIN))  # Resume lies far below the progress.
        session.refused.connect(lambda error: show_error(self, error))

    def _layer_switched(self, key: str, on: bool) -> None:
        self.map.view.show_overlay(key, on)
        self.map.hide_labels.setChecked("labels" in self.session.desk.unseen)

    def _reveal(self, edit: Edit | None) -> None:
        """No edit goes unseen."""
        for layer, key in LAYER_KEYS.items():
            if edit and layer in self.session.desk.unseen and getattr(edit, layer).size:
                self.layers.switch(key)

    def _open_drawer(self, page: QWidget) -> None:
        """Show a page with room for it: the grid of samples needs the most."""
        self.drawer.setCurrentWidget(page)
        self.docks.bring_up("details", share=0.42 if page in (self.samples, self.curves) else 0.34)

    def _step_changed(self, step: int) -> None:
        if self.map.view.reviewer.is_active and step not in (REVIEW, LABEL):  # Or Enter would still decide.
            self.map.tools[InspectTool.title].trigger()
        self.map.view.fade_overlays(self.map.is_editing and step == LABEL)
        pages: dict[int, QWidget] = {AUGMENT: self.samples, TRAIN: self.curves, REVIEW: self.queue}
        if step in pages:
            self._open_drawer(pages[step])
        switches: dict[str, bool] = {}
        if step == REVIEW and not self._before_review:
            switches, self._before_review = _REVIEW_LAYERS, {key: key in self.map.view.shown for key in _REVIEW_LAYERS}
        elif step not in (REVIEW, LABEL):  # The prediction helps with drawing too.
            switches, self._before_review = self._before_review, {}
        for key, on in switches.items():
            self.layers.switch(key, on)

    def _list_runs(self) -> None:
        for panel in (self.predict, self.export):
            panel.list_runs(self.train.runs.runs)

    def _review(self) -> None:
        self.steps.setCurrentIndex(REVIEW)
        self._open_drawer(self.queue)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Reviewing goes on after a click in a panel."""
        reviewing = self.map.view.reviewer.is_active and self.steps.currentIndex() == REVIEW
        if reviewing and event.key() in (*ENTER, Qt.Key.Key_Delete):
            self.map.view.setFocus()
            self.map.view.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _retrain(self) -> None:
        self.steps.setCurrentIndex(TRAIN)
        self.train.retrain()

    def _selection_changed(self) -> None:
        if self.session.selected is not None and self.map.view.hasFocus():
            self._open_drawer(self.patch)

    def take(self, dropped: Dropped) -> None:
        """Imagery first, since labels must touch it."""

        def labels(_: object = None) -> None:
            if dropped.labels:
                import_labels(self, self.session, dropped.labels)
            if dropped.masks:
                import_masks(self, self.session, dropped.masks)

        self.session.add_scenes(dropped.images, labels, skip=dropped.masks) if dropped.images else labels()

    def shut_down(self) -> None:
        self.docks.remember()
        try:
            self.session.close()
        finally:
            for resource in (self.map.view.imagery.reader, self.background.model.reader, self.samples.previewer):
                resource.close()
