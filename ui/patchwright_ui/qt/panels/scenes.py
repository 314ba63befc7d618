"""The list of scenes, and the ways to bring data in."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright.errors import PatchwrightError
from patchwright.files import IMAGE_SUFFIXES, LABEL_SUFFIXES, short_names
from patchwright.imagery.display import DisplaySpec
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.wording import counted
from patchwright_services.previews import scene_thumbnail
from patchwright_ui.qt.dialogs.files import ask_files, ask_folder
from patchwright_ui.qt.dialogs.import_labels import import_labels
from patchwright_ui.qt.dialogs.import_masks import import_masks
from patchwright_ui.qt.dialogs.messages import confirm, offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import COLOURS, SPLIT_COLOURS, SPLIT_NAMES, icon, swatch
from patchwright_ui.qt.widgets.basics import button, column, heading, plain_tip, row, to_qimage

_SIDE = 34


class ScenesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._lane = session.new_lane()
        self._listed: tuple[Scene, ...] | None = None
        self._counted: object = None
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
        self.list.header().resizeSection(1, 84)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._menu)
        self.list.currentItemChanged.connect(self._picked)
        self.add_imagery = button("Imagery", self.ask_imagery, symbol="plus", tip="Add scenes (Ctrl+I)")
        self.add_labels = button("Labels", self.ask_labels, symbol="plus")
        self.setLayout(column(heading("Scenes"), self.list, row(self.add_imagery, self.add_labels), margin=8))
        for signal in (session.project_changed, session.plan_changed):
            signal.connect(self._fill)
        session.scene_changed.connect(self._follow)
        bar = self.list.verticalScrollBar()
        for signal in (bar.valueChanged, bar.rangeChanged, session.view_changed):
            signal.connect(self._ask_thumbnails)
        self._fill()

    def ask_imagery(self) -> None:
        ask_files(self, "Add imagery", IMAGE_SUFFIXES, self._session.add_scenes)

    def ask_labels(self) -> None:
        def take(paths: list[Path]) -> None:
            are_masks = all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths)
            (import_masks if are_masks else import_labels)(self, self._session, paths)

        ask_files(self, "Import polygons or masks", LABEL_SUFFIXES + IMAGE_SUFFIXES, take)

    def ask_imagery_folder(self) -> None:
        ask_folder(self, "Add a folder of imagery", lambda folder: self._session.add_scenes([folder]))

    def ask_stack(self) -> None:
        def add(paths: list[Path]) -> None:
            self._session.add_scenes(sorted(paths, key=_colour_first), stack=True)

        ask_files(self, "Choose the bands of one scene", IMAGE_SUFFIXES, add)

    def ask_mask_folder(self) -> None:
        ask_folder(self, "Import a folder of masks", lambda folder: import_masks(self, self._session, [folder]))

    def ask_complete_areas(self) -> None:
        def add(paths: list[Path]) -> None:
            self._session.change(lambda project: project.import_complete_areas(paths, **self._session.reporting))

        ask_files(self, "Import complete areas", LABEL_SUFFIXES, add)

    def ask_to_remove_labels(self) -> None:
        def remove() -> None:
            self._session.change(lambda project: project.remove_labels())

        question = f"Remove all {counted(len(self._session.project.content.labels), 'label')} and their classes?"
        confirm(self, question, "You can undo this. The files that you imported are not touched.", "Remove", remove)

    def mark_complete(self, scene: Scene | None = None) -> None:
        if chosen := scene or self._session.scene:
            self._session.change(lambda project: project.mark_scenes_complete([chosen]))

    def step(self, by: int) -> None:
        if (scene := self._session.scene) is not None:
            scenes = self._session.project.scenes
            self._session.show_scene(scenes[(scenes.index(scene) + by) % len(scenes)])

    def showEvent(self, _: QShowEvent) -> None:
        self._ask_thumbnails()

    def _fill(self) -> None:
        scenes, plan = self._session.project.scenes, self._session.plan
        if scenes != self._listed:
            self._listed, self._counted, self._pictured = scenes, None, {}
            self.add_labels.setEnabled(bool(scenes))
            self.add_labels.setToolTip("Import polygons or masks (Ctrl+L)" if scenes else "Add imagery first.")
            with QSignalBlocker(self.list):
                self.list.clear()
                self.list.addTopLevelItems(
                    [_item(scene, name) for scene, name in zip(scenes, _titles(scenes), strict=True)]
                )
            self._follow()
            self._ask_thumbnails()
        if plan is not None and plan.layout is not self._counted and plan.project.scenes == scenes:
            self._counted = plan.layout
            splits: list[set[int]] = [set() for _ in scenes]
            for ground in plan.grounds:
                splits[ground.scene].add(ground.split)
            for index, labels in enumerate(plan.layout.placed):
                item = self.list.topLevelItem(index)
                assert item is not None
                item.setText(1, f"{len(labels.on_scene):,}")
                names = ", ".join(SPLIT_NAMES[split].lower() for split in sorted(splits[index]))
                if item.toolTip(1) != (tip := f"Labels on this scene. Its ground is for: {names or 'nothing'}."):
                    item.setToolTip(1, tip)
                    item.setIcon(1, swatch(*(SPLIT_COLOURS[split] for split in sorted(splits[index]))))

    def _ask_thumbnails(self) -> None:
        """For the rows in view, and a few more."""
        scenes, display = self._listed or (), self._session.view.display
        first = max(0, self.list.indexAt(QPoint(1, 1)).row())
        self._lane.drop_waiting()
        for index in range(first, min(len(scenes), first + self.list.window().height() // _SIDE + 4)):
            if self._pictured.get(index) != display:
                done = partial(self._show_thumbnail, scenes, index, display)
                self._lane.run(partial(_thumbnail, scenes[index], display), done, key=index)

    def _show_thumbnail(
        self, scenes: tuple[Scene, ...], index: int, display: DisplaySpec, image: QImage | None
    ) -> None:
        if scenes is self._listed and (item := self.list.topLevelItem(index)):
            self._pictured[index] = display
            item.setIcon(0, QPixmap.fromImage(image) if image else icon("image-off-outline", COLOURS["warning"]))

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
                "This scene is fully labelled": lambda: self.mark_complete(scene),
                "Remove from the project": lambda: self._session.change(lambda p: p.remove_scene(scene.path)),
            }
            offer(self.list, position, choices)


def _thumbnail(scene: Scene, display: DisplaySpec) -> QImage | None:
    with suppress(PatchwrightError), Reader() as reader:  # The map says what is wrong with the file.
        return to_qimage(scene_thumbnail(reader, scene, display, side=2 * _SIDE))
    return None


def _colour_first(path: Path) -> int:
    """A file dialog gives blue, green, nir, red."""
    words = re.split(r"[\W_]+", path.stem.lower())
    return next((place for place, colour in enumerate(("red", "green", "blue")) if colour in words), 3)


def _titles(scenes: tuple[Scene, ...]) -> list[str]:
    """Names that repeat get the first folder in which their paths differ."""
    counts, paths = Counter(scene.name for scene in scenes), short_names([scene.path for scene in scenes])
    return [
        f"{paths[one.path].partition('/')[0]}/{one.name}"
        if counts[one.name] > 1 and "/" in paths[one.path]
        else one.name
        for one in scenes
    ]


def _item(scene: Scene, title: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem([title])
    item.setSizeHint(0, QSize(_SIDE, _SIDE + 4))
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    facts = [
        str(scene.path),
        f"{scene.width:,} × {scene.height:,} px, {scene.pixel_words}",
        f"{counted(len(scene.bands), 'band')} of {scene.dtype}",
    ]
    item.setToolTip(0, plain_tip("\n".join(facts)))
    return item
