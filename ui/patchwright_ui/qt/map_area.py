"""The map with its toolbar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import icon
from patchwright_ui.qt.tools.assign_split import AssignSplitTool
from patchwright_ui.qt.tools.complete_area import CompleteAreaTool
from patchwright_ui.qt.tools.inspect import InspectTool
from patchwright_ui.qt.tools.tool import Tool
from patchwright_ui.qt.widgets.banner import Banner
from patchwright_ui.qt.widgets.basics import STRETCH, column, label, show_text

_GENERATED = "Generated demo data: no real place"


class MapArea(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view, self.banner = MapView(session), Banner()
        self.toolbar = QToolBar(iconSize=QSize(18, 18), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._hint = label("", "hint")
        self._hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._hint.setContentsMargins(8, 4, 8, 4)
        self.tools: dict[str, QAction] = {}
        group = QActionGroup(self)
        for name, symbol, key, tool, hint in (
            ("Inspect", "cursor-default-outline", "I", InspectTool(session, self.view), ""),
            (
                "Complete area",
                "vector-polygon",
                "C",
                CompleteAreaTool(session, self.view),
                "Click around ground where every object has its label; Enter or a right click finishes, Backspace "
                "takes back a corner. Right-click an area to remove it.",
            ),
            (
                "Split",
                "view-dashboard-outline",
                "T",
                AssignSplitTool(session, self.view),
                "Click a region, or drag a rectangle, to move that ground to another split. The middle button pans.",
            ),
        ):
            action = self.tools[name] = self._action(name, symbol, key, partial(self._use, tool, hint))
            action.setCheckable(True)
            group.addAction(action)
        self.toolbar.addSeparator()
        for symbol, name, zoom in (
            ("magnify-plus-outline", "Zoom in", partial(self.view.zoom_by, 2)),
            ("magnify-minus-outline", "Zoom out", partial(self.view.zoom_by, 0.5)),
            ("fit-to-screen-outline", "Whole scene", self.view.fit),
        ):
            self._action(name, symbol, "", zoom).setPriority(QAction.Priority.LowPriority)  # Icon alone.
        if session.project.generated:
            mark = label(_GENERATED, "warning", wrap=False)
            mark.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            mark.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
            mark.setContentsMargins(0, 0, 8, 0)
            self.toolbar.addWidget(mark)
        self._empty = label("Drop GeoTIFF scenes here, or use + Imagery.\nThen bring in your polygons.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Messages lie over the map, so that it never jumps under the pointer.
        self.view.setLayout(column(self.banner, self._hint, STRETCH, self._empty, STRETCH, spacing=0))
        self.setLayout(column(self.toolbar, self.view, spacing=0))
        session.told.connect(self.banner.tell)
        session.scene_changed.connect(self._scene_changed)
        self.tools["Inspect"].trigger()
        self._scene_changed()

    def _action(self, name: str, symbol: str, key: str, triggered: Callable[[], None]) -> QAction:
        action = QAction(
            icon(symbol), name, self, shortcut=QKeySequence(key), toolTip=f"{name} ({key})" if key else name
        )
        action.triggered.connect(lambda: triggered())
        self.toolbar.addAction(action)
        return action

    def _use(self, tool: Tool, hint: str) -> None:
        self.view.use(tool)
        self.view.setFocus()
        show_text(self._hint, hint)

    def _scene_changed(self) -> None:
        self._empty.setVisible(self._session.scene is None)
