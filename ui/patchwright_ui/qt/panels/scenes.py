"""The list of scenes, and the ways to bring data in."""

from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright.files import IMAGE_SUFFIXES, LABEL_SUFFIXES
from patchwright.geometry import crs_name
from patchwright.imagery.scene import Scene
from patchwright.wording import counted, length
from patchwright_ui.qt.dialogs.files import ask_files
from patchwright_ui.qt.dialogs.import_labels import import_labels
from patchwright_ui.qt.dialogs.messages import confirm, offer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_COLOURS, SPLIT_NAMES, swatch
from patchwright_ui.qt.widgets.basics import button, column, heading, plain_tip, row


class ScenesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listed: tuple[object, object] = None, None
        self.list = QTreeWidget(columnCount=2)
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
        self.add_imagery = button("Imagery", self.ask_imagery, symbol="plus", tip="Add GeoTIFF scenes (Ctrl+I)")
        self.add_labels = button("Labels", self.ask_labels, symbol="plus")
        self.setLayout(column(heading("Scenes"), self.list, row(self.add_imagery, self.add_labels), margin=8))
        for signal in (session.project_changed, session.plan_changed):
            signal.connect(self._fill)
        session.scene_changed.connect(self._follow)
        self._fill()

    def ask_imagery(self) -> None:
        ask_files(self, "Add imagery", IMAGE_SUFFIXES, self._session.add_scenes)

    def ask_labels(self) -> None:
        ask_files(self, "Import labels", LABEL_SUFFIXES, lambda paths: import_labels(self, self._session, paths))

    def ask_complete_areas(self) -> None:
        def add(paths: list[Path]) -> None:
            self._session.change(lambda project: project.import_complete_areas(paths, **self._session.reporting))

        ask_files(self, "Import complete areas", LABEL_SUFFIXES, add)

    def ask_to_remove_labels(self) -> None:
        def remove() -> None:
            self._session.adjust("augment", paste_classes=None)
            self._session.change(lambda project: project.remove_labels())

        question = f"Remove all {counted(len(self._session.project.labels), 'label')} and their classes?"
        confirm(self, question, "This cannot be undone. The files that you imported are not touched.", "Remove", remove)

    def mark_complete(self, scene: Scene | None = None) -> None:
        if chosen := scene or self._session.scene:
            self._session.change(lambda project: project.mark_scenes_complete([chosen]))

    def step(self, by: int) -> None:
        if (scene := self._session.scene) is not None:
            scenes = self._session.project.scenes
            self._session.show_scene(scenes[(scenes.index(scene) + by) % len(scenes)])

    def _fill(self) -> None:
        scenes, plan = self._session.project.scenes, self._session.plan
        layout = plan.layout if plan is not None and plan.project.scenes == scenes else None
        if (scenes, layout) == self._listed:
            return
        self._listed = scenes, layout
        self.add_labels.setEnabled(bool(scenes))
        self.add_labels.setToolTip("Import polygons in any CRS (Ctrl+L)" if scenes else "Add imagery first.")
        splits: list[set[int]] = [set() for _ in scenes]
        for ground in layout.grounds if layout else ():
            splits[ground.scene].add(ground.split)
        scrolled = self.list.verticalScrollBar().value()
        with QSignalBlocker(self.list):
            self.list.clear()
            for index, scene in enumerate(scenes):
                labels = len(layout.placed[index].on_scene) if layout else None
                self.list.addTopLevelItem(_item(scene, labels, sorted(splits[index])))
        self._follow()
        self.list.verticalScrollBar().setValue(scrolled)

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


def _item(scene: Scene, labels: int | None, splits: list[int]) -> QTreeWidgetItem:
    item = QTreeWidgetItem([scene.name, "" if labels is None else f"{labels:,}"])
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setIcon(0, swatch(*(SPLIT_COLOURS[split] for split in splits)))
    facts = [
        str(scene.path),
        f"{scene.width:,} × {scene.height:,} px of {length(scene.pixel_size_m)}, {crs_name(scene.crs)}",
        f"{counted(len(scene.bands), 'band')} of {scene.dtype}",
        ", ".join(SPLIT_NAMES[split] for split in splits),
    ]
    item.setToolTip(0, plain_tip("\n".join(facts)))
    item.setToolTip(1, "Labels on this scene")
    return item
