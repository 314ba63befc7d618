"""The map with its toolbars."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QToolBar, QWidget

from patchwright.labels.classes import DEFAULT_CLASS
from patchwright_services import operations
from patchwright_ui.qt.canvas.drawing import COMPLETE
from patchwright_ui.qt.canvas.map_picture import map_picture
from patchwright_ui.qt.commands import Commands
from patchwright_ui.qt.dialogs.files import ask_save, save_png
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import swatch
from patchwright_ui.qt.tools.assign_split import AssignSplitTool
from patchwright_ui.qt.tools.brush import BrushTool, EraserTool
from patchwright_ui.qt.tools.inspect import InspectTool
from patchwright_ui.qt.tools.map_input import InteractiveMap
from patchwright_ui.qt.tools.outline import OutlineTool
from patchwright_ui.qt.tools.predict_area import PredictAreaTool
from patchwright_ui.qt.tools.rectangle import RectangleTool
from patchwright_ui.qt.tools.review import ReviewTool
from patchwright_ui.qt.tools.select import SelectTool
from patchwright_ui.qt.tools.simplify import SimplifyTool
from patchwright_ui.qt.tools.tool import Tool
from patchwright_ui.qt.tools.trace import HoleTool, PolygonTool, ReshapeTool, SplitTool
from patchwright_ui.qt.widgets.actions import make_action, separator
from patchwright_ui.qt.widgets.banner import Banner
from patchwright_ui.qt.widgets.basics import STRETCH, column, label, row

_GENERATED = "Generated: no real place"
_GROUPS: tuple[tuple[type[Tool], ...], ...] = (
    (InspectTool, SelectTool),
    (PolygonTool, RectangleTool, OutlineTool, BrushTool, EraserTool),
    (ReshapeTool, HoleTool, SplitTool, SimplifyTool),
    (AssignSplitTool,),
    (PredictAreaTool, ReviewTool),
)
#: These are in the top bar, since a small screen has no room for more beside the map.
_ON_TOP = _GROUPS[-1]


class MapArea(QWidget):
    #: A tool that changes shapes was picked.
    editing = Signal()
    #: One of the Review tab was.
    reviewing = Signal()
    #: Whether the labels are to be shown.
    labels_switched = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._desk = session, session.desk
        self.view = InteractiveMap(session)
        #: What a change did or why it was refused; and what lasts until it is mended.
        self.banner, self.unsaved, self.attention = Banner(), Banner("alarm", lasting=True), Banner("alarm")
        self.rescued = Banner("alarm")
        self.commands = Commands(session, self.view)
        self.hint = label("", "hint")
        self._strip = row(self.hint, spacing=8)
        self._strip.setContentsMargins(8, 0, 8, 0)
        self._strip.setStretch(0, 1)
        strip = QFrame()
        strip.setFixedHeight(2 * self.hint.fontMetrics().height() + 4)
        strip.setLayout(self._strip)

        self.toolbox = QToolBar(iconSize=QSize(18, 18), orientation=Qt.Orientation.Vertical)
        self.tools: dict[str, QAction] = {}
        self._tools: list[Tool] = []
        self._on_top: list[QAction] = []
        self._add_tools()
        self.target = QComboBox(maxVisibleItems=20)
        self.target.setToolTip("The class of the selection or the next shape (1 to 9), or complete areas (C)")
        self.target.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.target.setFixedWidth(160)
        self.target.activated.connect(self._target_picked)
        self._listed: object = None
        self.areas = make_action(self, "Edit complete areas", "C", self._switch_layer, checked=False)
        self.hide_labels = make_action(self, "Hide labels", "H", self._switch_labels, "eye-off-outline", checked=False)
        reviewer = self.view.reviewer
        steps = [
            make_action(
                self, f"{word} entry of the review queue", key, partial(session.attempt, partial(reviewer.step, by))
            )
            for word, key, by in (("Next", "D", 1), ("Previous", "A", -1))
        ]
        reviewer.visited.connect(self.tools[ReviewTool.title].trigger)
        self.menu = [*self.toolbox.actions(), separator(self), *self._on_top, *steps, separator(self), self.areas]
        self.toolbar = self._top_bar()

        self._empty = label("Drop imagery here, or use + Imagery.\nThen draw or import polygons.", "on_map")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Messages lie over the map, so that it never jumps under the pointer.
        self.view.setLayout(
            column(self.unsaved, self.attention, self.rescued, self.banner, STRETCH, self._empty, STRETCH, spacing=0)
        )
        self.setLayout(
            column(self.toolbar, row(self.toolbox, column(strip, self.view, spacing=0), spacing=0), spacing=0)
        )
        session.told.connect(self.banner.tell)
        session.scene_changed.connect(self._scene_changed)
        for signal in (session.content_changed, session.desk_changed):
            signal.connect(self._list_targets)
        self.tools[InspectTool.title].trigger()
        self._list_targets()
        self._scene_changed()

    def _add_tools(self) -> None:
        exclusive = QActionGroup(self)
        for group in _GROUPS:
            if self.tools and group != _ON_TOP:
                self.toolbox.addSeparator()
            for kind in group:
                tool = kind(self._session, self.view)
                action = make_action(
                    self, tool.title, tool.shortcut, partial(self._use, tool), tool.symbol, checked=False
                )
                self.tools[tool.title] = exclusive.addAction(action)
                (self._on_top.append if group == _ON_TOP else self.toolbox.addAction)(action)
                self._tools.append(tool)
                tool.hint_changed.connect(self._show_hint)
                for option in tool.options:
                    option.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                    self._strip.addWidget(option)

    def _top_bar(self) -> QToolBar:
        bar, commands = QToolBar(iconSize=QSize(18, 18)), self.commands
        bar.addActions([commands.undo, commands.redo, separator(self)])
        bar.addWidget(self.target)
        bar.addActions([commands.snapping, commands.avoid_overlap, self.hide_labels, commands.merge, separator(self)])
        for symbol, name, zoom in (
            ("magnify-plus-outline", "Zoom in (Ctrl+=)", partial(self.view.zoom_by, 2)),
            ("magnify-minus-outline", "Zoom out (Ctrl+-)", partial(self.view.zoom_by, 0.5)),
            ("fit-to-screen-outline", "Whole scene (Ctrl+F)", self.view.fit),
        ):
            bar.addAction(make_action(self, name, "", zoom, symbol))
        bar.addActions([separator(self), *self._on_top])
        if self._session.project.generated:
            mark = label(_GENERATED, "warning", wrap=False)
            mark.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            mark.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
            mark.setContentsMargins(0, 0, 8, 0)
            bar.addWidget(mark)
        return bar

    def ask_to_save_picture(self) -> None:
        session = self._session

        def save(path: Path) -> None:
            save_png(map_picture(session, self.view), path)
            session.noted.emit(f"Saved {path}")

        if session.scene is None:
            session.told.emit("Add imagery first.")
        else:
            suggestion = session.project.folder / f"{session.scene.name}-map.png"
            ask_save(self, "Save the map as a picture", suggestion, lambda path: session.attempt(partial(save, path)))

    def tool[T: Tool](self, kind: type[T]) -> T:
        return next(tool for tool in self._tools if isinstance(tool, kind))

    @property
    def is_editing(self) -> bool:
        return bool(self.view.tool and self.view.tool.edits)

    def _use(self, tool: Tool) -> None:
        if tool is not self.view.tool:
            self.view.use(tool)
        self.view.fade_overlays(self.is_editing)
        self.view.setFocus()
        self.banner.tell("")
        for other in self._tools:
            for option in other.options:
                option.setVisible(other is tool)
        self._show_hint()
        if self.is_editing:
            self.editing.emit()
        elif isinstance(tool, PredictAreaTool | ReviewTool):
            self.reviewing.emit()

    def _show_hint(self) -> None:
        tool = self.view.tool
        areas = self.is_editing and self._desk.layer == "areas"
        lead = "Complete areas, where every object has its label. " if areas else ""
        self.hint.setText(lead + tool.hint if tool else "")

    def _list_targets(self) -> None:
        desk = self._desk
        if self._listed != (classes := desk.content.painted):
            self._listed = classes
            self.target.clear()
            for one in classes:
                self.target.addItem(swatch(one.colour), one.name, one.value)
            if not classes:
                self.target.addItem(DEFAULT_CLASS)
            self.target.insertSeparator(self.target.count())
            self.target.addItem(swatch(COMPLETE.colour), "Complete area")
        areas = desk.layer == "areas"
        self.target.setCurrentIndex(self.target.count() - 1 if areas else classes.index(desk.current) if classes else 0)
        self.areas.setChecked(areas)
        self._show_hint()

    def _target_picked(self, index: int) -> None:
        desk = self._desk
        desk.draw_as(self.target.itemData(index), "areas" if index == self.target.count() - 1 else "labels")
        if chosen := desk.layer == "labels" and desk.current:
            self._session.on_selection(partial(operations.choose_class, chosen=chosen))
        if not self.is_editing:
            self.tools[PolygonTool.title].trigger()

    def _switch_layer(self) -> None:
        self._desk.draw_as(None, "areas" if self.areas.isChecked() else "labels")
        if self._desk.layer == "areas" and not self.is_editing:
            self.tools[PolygonTool.title].trigger()

    def _switch_labels(self) -> None:
        self.labels_switched.emit(not self.hide_labels.isChecked())

    def _scene_changed(self) -> None:
        self._empty.setVisible(self._session.scene is None)
