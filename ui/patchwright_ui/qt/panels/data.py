"""The first step: bringing imagery and labels in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from patchwright.files import IMAGE_SUFFIXES, LABEL_SUFFIXES
from patchwright.imagery.scene import Scene
from patchwright.labels.content import IGNORED
from patchwright.wording import counted
from patchwright_ui.qt.dialogs.bands import ask_bands
from patchwright_ui.qt.dialogs.files import ask_files, ask_folder
from patchwright_ui.qt.dialogs.import_labels import import_labels
from patchwright_ui.qt.dialogs.import_masks import import_masks
from patchwright_ui.qt.dialogs.messages import confirm
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label


class DataPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._facts = {title: label("", "muted") for title in SOURCES}
        self.buttons = {
            one: button(one.text.replace("&", ""), partial(one.act, self), symbol=one.symbol, role="listed")
            for sources in SOURCES.values()
            for one in sources
        }
        groups = (
            column(heading(title), self._facts[title], *map(self.buttons.get, sources), spacing=4)
            for title, sources in SOURCES.items()
        )
        self.setLayout(column(*groups, STRETCH, margin=12, spacing=8))
        for signal in (session.project_changed, session.content_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        scenes, content = self._session.project.scenes, self._session.project.content
        for source, one in self.buttons.items():
            lacking = {"imagery": not scenes, "labels": not len(content.labels)}.get(source.needs)
            allow(one, f"Add {source.needs} first." if lacking else None, source.tip)
        imagery, labels, areas = self._facts.values()
        imagery.setText(
            f"{counted(len(scenes), 'scene')} with {counted(len(scenes[0].bands), 'band')} of {scenes[0].dtype}."
            if scenes
            else "Start here. Files stay where they are, unchanged."
        )
        labels.setText(
            f"{counted(len(content.labels), 'label')} in {counted(len(content.classes), 'class', 'classes')}."
            if len(content.labels)
            else "Import those that you have, or draw them in the next step."
        )
        complete = len(content.areas) - int(content.areas.counts[IGNORED])
        areas.setText(
            f"{counted(complete, 'area')}. Scores count only the ground inside."
            if complete
            else "Optional: ground where every object has its label. It makes scores exact. Key C draws one."
        )

    def ask_bands(self) -> None:
        ask_bands(self, self._session)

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


def _colour_first(path: Path) -> int:
    """A file dialog gives blue, green, nir, red."""
    words = re.split(r"[\W_]+", path.stem.lower())
    return next((place for place, colour in enumerate(("red", "green", "blue")) if colour in words), 3)


@dataclass(frozen=True)
class Source:
    """A button of the panel, and an entry of the Data menu."""

    text: str
    act: Callable[[DataPanel], None]
    symbol: str
    tip: str
    needs: str = "imagery"
    key: str = ""


SOURCES = {
    "Imagery": (
        Source("Add &imagery…", DataPanel.ask_imagery, "image-plus", "GeoTIFFs, or any other raster.", "", "Ctrl+I"),
        Source("Add a f&older of imagery…", DataPanel.ask_imagery_folder, "folder-image", "With its subfolders.", ""),
        Source("Add bands as one &scene…", DataPanel.ask_stack, "layers-plus", "From one file for each band.", ""),
        Source("&Bands and nodata…", DataPanel.ask_bands, "tune-variant", "Choose what models learn from."),
    ),
    "Labels": (
        Source("Import &labels…", DataPanel.ask_labels, "shape-polygon-plus", "Polygons or masks.", key="Ctrl+L"),
        Source("Import a folder of mas&ks…", DataPanel.ask_mask_folder, "folder-multiple-image", "One for each image."),
        Source("&Remove all labels…", DataPanel.ask_to_remove_labels, "delete-outline", "You can undo it.", "labels"),
    ),
    "Complete areas": (
        Source("Import &complete areas…", DataPanel.ask_complete_areas, "selection-drag", "From a file of polygons."),
        Source("This scene is &fully labelled", DataPanel.mark_complete, "check-all", "Mark all of it as complete."),
    ),
}
