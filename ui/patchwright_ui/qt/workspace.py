"""An open project: the panels around the map, wired together."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QSplitter, QTabWidget, QWidget

from patchwright.project import Project
from patchwright_services.dropping import Dropped
from patchwright_ui.qt.dialogs.import_labels import import_labels
from patchwright_ui.qt.dialogs.messages import show_error
from patchwright_ui.qt.map_area import MapArea
from patchwright_ui.qt.panels.augment import AugmentPanel
from patchwright_ui.qt.panels.background import BackgroundPanel
from patchwright_ui.qt.panels.coverage import CoveragePanel
from patchwright_ui.qt.panels.curves import CurvesPanel
from patchwright_ui.qt.panels.export import ExportPanel
from patchwright_ui.qt.panels.layers import LayersPanel
from patchwright_ui.qt.panels.patch import PatchPanel
from patchwright_ui.qt.panels.samples import SamplesPanel
from patchwright_ui.qt.panels.sampling import SamplingPanel
from patchwright_ui.qt.panels.scenes import ScenesPanel
from patchwright_ui.qt.panels.strategies import StrategiesPanel
from patchwright_ui.qt.panels.train import TrainPanel
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.status import Status
from patchwright_ui.qt.widgets.basics import column


def _splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, int, int]) -> QSplitter:
    """Each part is a widget, its size, and its share of any extra room."""
    splitter = QSplitter(orientation, handleWidth=1)
    for index, (widget, _, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for _, size, _ in parts])
    return splitter


class Workspace(QWidget):
    def __init__(self, project: Project, parent: QWidget) -> None:
        super().__init__(parent)
        session = self.session = Session(project, self)
        self.map, self.status = MapArea(session), Status(session)
        self.scenes, self.layers = ScenesPanel(session), LayersPanel(session)

        self.patch, self.background = PatchPanel(session), BackgroundPanel(session)
        self.coverage, self.strategies = CoveragePanel(session), StrategiesPanel(session)
        self.samples, self.curves = SamplesPanel(session), CurvesPanel()
        self.drawer = QTabWidget()
        for title, page in (
            ("Background", self.background),
            ("Patch", self.patch),
            ("Coverage", self.coverage),
            ("Strategies", self.strategies),
            ("Augmented samples", self.samples),
            ("Training curves", self.curves),
        ):
            self.drawer.addTab(page, title)

        self.sampling, self.augment = SamplingPanel(session), AugmentPanel(session)
        self.train, self.export = TrainPanel(session, self.curves), ExportPanel(session)
        self.steps = QTabWidget(documentMode=True)
        self.steps.setMinimumWidth(330)
        self.steps.tabBar().setExpanding(True)
        self.steps.tabBar().setDrawBase(False)
        for title, panel in (
            ("Sample", self.sampling),
            ("Augment", self.augment),
            ("Train", self.train),
            ("Export", self.export),
        ):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            scroller.setWidget(panel)
            self.steps.addTab(scroller, title)

        vertical = Qt.Orientation.Vertical
        left = _splitter(vertical, (self.scenes, 280, 1), (self.layers, 440, 1))
        self._middle = _splitter(vertical, (self.map, 490, 2), (self.drawer, 230, 1))
        whole = _splitter(Qt.Orientation.Horizontal, (left, 280, 0), (self._middle, 750, 1), (self.steps, 330, 0))
        self._middle.setCollapsible(0, False)
        whole.setCollapsible(1, False)
        layout = column(whole, self.status, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)

        self.layers.switched.connect(self.map.view.show_overlay)
        self.map.view.hovered.connect(self.status.show_cursor)
        self.coverage.visited.connect(lambda: self.layers.switch_on("coverage"))
        self.steps.currentChanged.connect(self._step_changed)
        session.selection_changed.connect(self._selection_changed)
        session.training.started.connect(lambda: self._open_drawer(self.curves))
        session.refused.connect(lambda error: show_error(self, error))

    def _open_drawer(self, page: QWidget) -> None:
        """Show a page with room for it: the grid of samples needs the most."""
        self.drawer.setCurrentWidget(page)
        total = sum(self._middle.sizes())
        least = round(total * (0.42 if page is self.samples else 0.34))
        if self._middle.sizes()[1] < least:
            self._middle.setSizes([total - least, least])

    def _step_changed(self, step: int) -> None:
        pages: dict[int, QWidget] = {1: self.samples, 2: self.curves}
        if step in pages:
            self._open_drawer(pages[step])

    def _selection_changed(self) -> None:
        if self.session.selected is not None and self.map.view.hasFocus():
            self._open_drawer(self.patch)

    def take(self, dropped: Dropped) -> None:
        """Imagery first, since labels must touch it."""

        def labels(_: object = None) -> None:
            if dropped.labels:
                import_labels(self, self.session, dropped.labels)

        self.session.add_scenes(dropped.images, labels) if dropped.images else labels()

    def shut_down(self) -> None:
        try:
            self.session.close()
        finally:
            for resource in (self.map.view.imagery.reader, self.background.model.reader, self.samples.previewer):
                resource.close()
