"""The legend, which also switches the overlays."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright_ui.qt.canvas.overlays import OVERLAYS
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import swatch
from patchwright_ui.qt.widgets.basics import column

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LayersPanel(QWidget):
    #: An overlay's key, and whether it is on.
    switched = Signal(str, bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setRootIsDecorated(False)
        self.tree.setHeaderHidden(True)
        self.tree.setItemsExpandable(False)
        self.tree.setIndentation(28)
        self.tree.setIconSize(QSize(18, 18))
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.items: dict[str, QTreeWidgetItem] = {}
        for overlay in OVERLAYS:
            item = self.items[overlay.key] = QTreeWidgetItem(self.tree, [overlay.title])
            item.setIcon(0, QPixmap.fromImage(overlay.picture(self.devicePixelRatioF())))
            item.setToolTip(0, overlay.tip)
            item.setToolTip(1, "In the whole project")
            item.setTextAlignment(1, _RIGHT)
            item.setCheckState(0, Qt.CheckState.Checked if overlay.shown else Qt.CheckState.Unchecked)
        self.tree.itemChanged.connect(self._toggled)
        self.setLayout(column(self.tree, margin=6))
        session.plan_changed.connect(self._count)

    def switch(self, key: str, on: bool = True) -> None:
        self.items[key].setCheckState(0, Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def _toggled(self, item: QTreeWidgetItem) -> None:
        on = item.checkState(0) == Qt.CheckState.Checked
        self._count()
        self.switched.emit(OVERLAYS[self.tree.indexOfTopLevelItem(item)].key, on)

    def _count(self) -> None:
        plan = self._session.plan
        with QSignalBlocker(self.tree):
            for overlay in OVERLAYS:
                item = self.items[overlay.key]
                on = item.checkState(0) == Qt.CheckState.Checked
                item.setHidden(not overlay.applies(plan))
                item.setText(1, _text(None if plan is None else overlay.count(plan)))
                entries = overlay.entries(plan) if plan is not None and on else ()
                if item.childCount() != len(entries):
                    item.takeChildren()
                    item.addChildren([QTreeWidgetItem() for _ in entries])
                    item.setExpanded(True)
                for index, (name, colour, count) in enumerate(entries):
                    child = item.child(index)
                    assert child is not None
                    child.setText(0, name)
                    child.setIcon(0, swatch(colour))
                    child.setText(1, _text(count))
                    child.setTextAlignment(1, _RIGHT)


def _text(count: int | None) -> str:
    return "" if count is None else f"{count:,}"
