"""The list of scenes, and the ways to bring data in."""

from collections import Counter
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright.errors import PatchwrightError
from patchwright.files import short_names
from patchwright.imagery.display import DisplaySpec
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.sampling.layout import Layout
from patchwright.wording import counted
from patchwright_services.previews import scene_thumbnail
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.panels.data import DataPanel
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_COLOURS, SPLIT_NAMES, icon, swatch
from patchwright_ui.qt.widgets.basics import allow, button, column, label, plain_tip, row, to_qimage

_SIDE = 34


class ScenesPanel(QWidget):
    def __init__(self, session: Session, data: DataPanel) -> None:
        super().__init__()
        self._session, self._data = session, data
        self._lane = session.new_lane()
        self._listed: tuple[Scene, ...] | None = None
        self._counted: Layout | None = None
        #: The colours of each row's thumbnail, for those that have one.
        self._pictured: dict[int, DisplaySpec] = {}
        self.list = QTreeWidget(columnCount=2)
        self.list.setIconSize(QSize(_SIDE, _SIDE))
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setUniformRowHeights(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().resizeSection(1, 56)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._menu)
        self.list.currentItemChanged.connect(self._picked)
        self._empty = label("No scenes yet. Drop image files on the window, or use + Imagery.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.add_imagery = button("Imagery", data.ask_imagery, symbol="plus", tip="Add scenes (Ctrl+I)")
        self.add_labels = button("Labels", data.ask_labels, symbol="plus")
        self.setLayout(column(self.list, self._empty, row(self.add_imagery, self.add_labels), margin=6))
        for signal in (session.project_changed, session.plan_changed):
            signal.connect(self._fill)
        session.scene_changed.connect(self._follow)
        bar = self.list.verticalScrollBar()
        for signal in (bar.valueChanged, bar.rangeChanged, session.view_changed):
            signal.connect(self._fill_view)
        self._fill()

    def step(self, by: int) -> None:
        if (scene := self._session.scene) is not None:
            scenes = self._session.project.scenes
            self._session.show_scene(scenes[(scenes.index(scene) + by) % len(scenes)])

    def showEvent(self, _: QShowEvent) -> None:
        self._fill_view()

    def _fill(self) -> None:
        scenes, plan = self._session.project.scenes, self._session.plan
        if scenes != self._listed:
            self._listed, self._counted, self._pictured = scenes, None, {}
            allow(self.add_labels, None if scenes else "Add imagery first.", "Import polygons or masks (Ctrl+L)")
            self.list.setVisible(bool(scenes))
            self._empty.setVisible(not scenes)
            with QSignalBlocker(self.list):
                self.list.clear()
                self.list.addTopLevelItems([QTreeWidgetItem([title]) for title in _titles(scenes)])
            if top := self.list.topLevelItem(0):  # All rows take its height.
                top.setSizeHint(0, QSize(_SIDE, _SIDE + 4))
            self._follow()
        if plan is not None and plan.project.scenes == scenes:
            self._counted = plan.layout
        self._fill_view()

    def _fill_view(self) -> None:
        """Only the rows in view, and a few more, get more than their title."""
        scenes, display = self._listed or (), self._session.view.display
        first = max(0, self.list.indexAt(QPoint(1, 1)).row())
        self._lane.drop_waiting()
        for index in range(first, min(len(scenes), first + self.list.window().height() // _SIDE + 4)):
            item = self.list.topLevelItem(index)
            assert item is not None
            if not item.toolTip(0):
                _describe(item, scenes[index])
            if self._counted:
                self._count(item, self._counted, index)
            if self._pictured.get(index) != display:
                done = partial(self._show_thumbnail, scenes, index, display)
                self._lane.run(partial(_thumbnail, scenes[index], display), done, key=index)

    def _count(self, item: QTreeWidgetItem, layout: Layout, index: int) -> None:
        item.setText(1, text := f"{len(layout.placed[index].on_scene):,}")
        if len(text) > 3:
            header = self.list.header()
            header.resizeSection(1, max(header.sectionSize(1), 30 + self.fontMetrics().horizontalAdvance(text)))
        splits = sorted(set(layout.ground_split[layout.ground_scene == index].tolist()))
        names = ", ".join(SPLIT_NAMES[split].lower() for split in splits)
        if item.toolTip(1) != (tip := f"Labels on this scene. Its ground is for: {names or 'nothing'}."):
            item.setToolTip(1, tip)
            item.setIcon(1, swatch(*(SPLIT_COLOURS[split] for split in splits)))

    def _show_thumbnail(
        self, scenes: tuple[Scene, ...], index: int, display: DisplaySpec, image: QImage | None
    ) -> None:
        if scenes is self._listed and (item := self.list.topLevelItem(index)):
            self._pictured[index] = display
            item.setIcon(0, QPixmap.fromImage(image) if image else icon("image-off-outline", "warning"))

    def _follow(self) -> None:
        scenes, scene = self._session.project.scenes, self._session.scene
        if scene in scenes and (item := self.list.topLevelItem(scenes.index(scene))):
            with QSignalBlocker(self.list):
                self.list.setCurrentItem(item)

    def _picked(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self._session.show_scene(self._session.project.scenes[self.list.indexOfTopLevelItem(item)])

    def _menu(self, position: QPoint) -> None:
        if item := self.list.itemAt(position):
            scene = self._session.project.scenes[self.list.indexOfTopLevelItem(item)]
            choices = {
                "This scene is fully labelled": lambda: self._data.mark_complete(scene),
                "Remove from the project": lambda: self._session.change(lambda p: p.remove_scene(scene.path)),
            }
            offer(self.list, position, choices)


def _thumbnail(scene: Scene, display: DisplaySpec) -> QImage | None:
    with suppress(PatchwrightError), Reader() as reader:  # The map says what is wrong with the file.
        return to_qimage(scene_thumbnail(reader, scene, display, side=2 * _SIDE))
    return None


def _titles(scenes: tuple[Scene, ...]) -> list[str]:
    """Names that repeat get the first folder in which their paths differ."""
    counts = Counter(scene.name for scene in scenes)
    paths = short_names([scene.path for scene in scenes]) if len(counts) < len(scenes) else {}
    return [
        f"{paths[one.path].partition('/')[0]}/{one.name}"
        if counts[one.name] > 1 and "/" in paths[one.path]
        else one.name
        for one in scenes
    ]


def _describe(item: QTreeWidgetItem, scene: Scene) -> None:
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    facts = [
        str(scene.path),
        f"{scene.width:,} × {scene.height:,} px, {scene.pixel_words}",
        f"{counted(len(scene.bands), 'band')} of {scene.dtype}",
    ]
    item.setToolTip(0, plain_tip("\n".join(facts)))
