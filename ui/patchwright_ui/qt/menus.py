"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from patchwright_services.preferences import data_folder
from patchwright_ui.qt.dialogs.files import reveal
from patchwright_ui.qt.dialogs.keys import KeysDialog
from patchwright_ui.qt.theme import THEMES, choose_theme, chosen_theme

if TYPE_CHECKING:
    from patchwright_ui.qt.window import MainWindow
    from patchwright_ui.qt.workspace import Workspace


class Menus:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._project_actions = window, list[QAction]()
        bar, add = window.menuBar(), self._add
        project = bar.addMenu("&Project")
        project.addAction("&New…", QKeySequence("Ctrl+N"), window.ask_new)
        project.addAction("&Open…", QKeySequence("Ctrl+O"), window.ask_open)
        project.addAction("Open the &demo", window.open_demo)
        project.addSeparator()
        add(project, "Save a copy of the &labels…", "", lambda space: space.safekeeping.ask_to_save_copy())
        add(project, "&Restore from a backup…", "", lambda space: space.safekeeping.ask_to_restore())
        project.addSeparator()
        add(project, "&Close", "Ctrl+W", lambda _: window.close_project())
        project.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)
        self._edit, self._tools, self._data = bar.addMenu("&Edit"), bar.addMenu("&Tools"), bar.addMenu("&Data")
        self._fill_view(bar.addMenu("&View"))
        helping = bar.addMenu("&Help")
        helping.addAction("&Keys and mouse", QKeySequence("F1"), lambda: KeysDialog(window, bar).show())
        helping.addAction("Open the &log's folder", lambda: reveal(data_folder()))

    def _add(self, menu: QMenu, text: str, key: str, act: Callable[[Workspace], object]) -> None:
        """Something that needs an open project."""
        window = self._window
        action = menu.addAction(text, QKeySequence(key), lambda: window.workspace and act(window.workspace))
        self._project_actions.append(action)

    def _fill_data(self) -> None:
        from patchwright_ui.qt.panels.data import SOURCES  # The start page shows before the panels are loaded.

        add, data = self._add, self._data
        for sources in SOURCES.values():
            for source in sources:
                add(data, source.text, source.key, lambda space, source=source: source.act(space.data))  # type: ignore[misc]
            data.addSeparator()
        add(data, "Find &moved imagery…", "", lambda space: space.safekeeping.ask_for_folder())

    def _fill_view(self, view: QMenu) -> None:
        add, self._view = self._add, view
        add(view, "Zoom &in", "Ctrl+=", lambda space: space.map.view.zoom_by(2))
        add(view, "Zoom &out", "Ctrl+-", lambda space: space.map.view.zoom_by(0.5))
        add(view, "&Whole scene", "Ctrl+F", lambda space: space.map.view.fit())
        view.addSeparator()
        add(view, "&Next scene", "]", lambda space: space.scenes.step(1))
        add(view, "&Previous scene", "[", lambda space: space.scenes.step(-1))
        self._after_scenes = view.addSeparator()
        add(view, "&Save the map as a picture…", "Ctrl+P", lambda space: space.map.ask_to_save_picture())
        view.addSeparator()
        self._panels = view.addMenu("P&anels")
        add(view, "&Reset the layout", "", lambda space: space.docks.reset())
        themes, group = view.addMenu("&Theme"), QActionGroup(view)
        for name, title in THEMES.items():
            action = group.addAction(themes.addAction(title, partial(choose_theme, name)))
            action.setCheckable(True)
            action.setChecked(name == chosen_theme())

    def serve(self, space: Workspace | None) -> None:
        """A workspace's own actions leave the menus when it is deleted."""
        for menu in (self._edit, self._tools, self._panels):
            menu.clear()
            menu.setEnabled(space is not None)
        if space and self._data.isEmpty():
            self._fill_data()
        self._data.setEnabled(space is not None)
        for action in self._project_actions:
            action.setEnabled(space is not None)
        if space:
            self._edit.addActions(space.map.commands.menu)
            self._tools.addActions(space.map.menu)
            self._panels.addActions(space.docks.switches)
            self._view.insertAction(self._after_scenes, space.map.hide_labels)
