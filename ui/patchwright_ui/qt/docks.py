"""The panels around the map, which the user may move, float or close, and which stay where they were put."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from patchwright_services.preferences import recall_bytes, remember

_Area = Qt.DockWidgetArea
#: Each dock's title, its place, and the width and height that it asks for at first.
_PLACES = {
    "scenes": ("Scenes", _Area.LeftDockWidgetArea, QSize(260, 220)),
    "layers": ("Layers and legend", _Area.LeftDockWidgetArea, QSize(260, 440)),
    "details": ("Details", _Area.BottomDockWidgetArea, QSize(600, 210)),
    "steps": ("Steps", _Area.RightDockWidgetArea, QSize(350, 600)),
}


class Docks(QMainWindow):
    def __init__(self, parent: QWidget, centre: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Widget)
        self.setWindowFlags(Qt.WindowType.Widget)  # A main window makes itself a window whatever it is given.
        self.setDockOptions(self.DockOption.AllowTabbedDocks)
        self.setCentralWidget(centre)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.docks: dict[str, QDockWidget] = {}
        self._is_placed = False

    def add(self, name: str, panel: QWidget) -> None:
        title, area, _ = _PLACES[name]
        dock = self.docks[name] = QDockWidget(title, self)
        dock.setObjectName(f"{name}-dock")
        dock.setWidget(panel)
        if area == _Area.BottomDockWidgetArea:  # Height is scarce there.
            dock.setFeatures(dock.features() | dock.DockWidgetFeature.DockWidgetVerticalTitleBar)
        self.addDockWidget(area, dock)

    @property
    def switches(self) -> list[QAction]:
        return [dock.toggleViewAction() for dock in self.docks.values()]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Sizes can be restored only once there is room for them."""
        super().resizeEvent(event)
        if not self._is_placed and len(self.docks) == len(_PLACES):
            self._is_placed = True
            if not self.restoreState(recall_bytes("docks")):
                self.reset()

    def reset(self) -> None:
        for name, dock in self.docks.items():
            dock.setFloating(False)
            self.addDockWidget(_PLACES[name][1], dock)
            dock.show()
        docks, sizes = list(self.docks.values()), [_PLACES[name][2] for name in self.docks]
        narrow = 0.75 if self.width() < 1200 else 1
        self.resizeDocks(docks, [round(size.width() * narrow) for size in sizes], Qt.Orientation.Horizontal)
        self.resizeDocks(
            docks, [min(size.height(), self.height() * size.height() // 700) for size in sizes], Qt.Orientation.Vertical
        )

    def remember(self) -> None:
        if self._is_placed:
            remember("docks", self.saveState().toHex().toStdString())

    def bring_up(self, name: str, *, share: float = 0) -> None:
        """Show a dock, with at least this share of the height if it lies above or below the map."""
        dock = self.docks[name]
        dock.show()
        dock.raise_()
        lies_across = self.dockWidgetArea(dock) in (_Area.TopDockWidgetArea, _Area.BottomDockWidgetArea)
        if lies_across and not dock.isFloating() and dock.height() < (least := round(share * self.height())):
            self.resizeDocks([dock], [least], Qt.Orientation.Vertical)
