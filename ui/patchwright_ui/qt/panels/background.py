"""The gallery of chosen background patches, where one key vetoes a patch that hides an unlabelled object."""

from functools import partial

import numpy as np
from cachetools import LRUCache
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeySequence, QPixmap, QShortcut
from PySide6.QtWidgets import QListView

from patchwright.arrays import Ints
from patchwright.imagery.display import DisplaySpec
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.sampling.choices import undo_veto, veto_background
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import BACKGROUND_PATCH
from patchwright.wording import counted
from patchwright_services.previews import thumbnail
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_NAMES
from patchwright_ui.qt.widgets.basics import allow, button, column, label, plain_tip, row, to_qimage
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.table import Index

_SIDE, _BATCH = 112, 500
#: A scene, a window's column, row and size, and its colours.
Place = tuple[Scene, int, int, int, DisplaySpec]


class _Gallery(QAbstractListModel):
    """Thumbnails are read when the view asks for them. It lays out all rows it knows of, so they come in batches."""

    pictured = Signal()

    def __init__(self, lane: Lane, parent: QObject) -> None:
        super().__init__(parent)
        self.reader = Reader()
        self.plan: PatchPlan | None = None
        self.rows: Ints = np.empty(0, np.int64)
        self._lane, self._display, self._listed = lane, DisplaySpec(), _BATCH
        self._thumbnails: LRUCache[Place, QPixmap] = LRUCache(600)
        self._blank = QPixmap(_SIDE, _SIDE)
        self._blank.fill(Qt.GlobalColor.transparent)

    def show(self, plan: PatchPlan | None, display: DisplaySpec) -> None:
        rows: Ints = np.empty(0, np.int64) if plan is None else np.flatnonzero(plan.patches.kind == BACKGROUND_PATCH)
        if plan is not None and self.plan is not None and plan.candidates is self.plan.candidates:
            rows = _in_place(_keys(self.plan, self.rows), _keys(plan, rows), rows)
        self._lane.drop_waiting()
        self.beginResetModel()
        self.plan, self.rows, self._display = plan, rows, display
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else min(len(self.rows), self._listed)

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and self._listed < len(self.rows)

    def fetchMore(self, _: Index) -> None:
        self.beginInsertRows(QModelIndex(), self._listed, min(len(self.rows), self._listed + _BATCH) - 1)
        self._listed += _BATCH
        self.endInsertRows()

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if self.plan is None:
            return None
        patches, patch = self.plan.patches, self.rows[index.row()]
        scene = self.plan.scenes[patches.scene[patch]]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(f"{scene.name}, {SPLIT_NAMES[patches.split[patch]].lower()}")
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        place = scene, int(patches.col[patch]), int(patches.row[patch]), self.plan.spec.patch_size_px, self._display
        if place not in self._thumbnails and place not in self._lane.running:
            self._lane.run(partial(self._read, place), partial(self._arrived, place), key=place)
        return self._thumbnails.get(place, self._blank)

    def _read(self, place: Place) -> QImage:
        return to_qimage(thumbnail(self.reader, *place, side=_SIDE))

    def _arrived(self, place: Place, image: QImage) -> None:
        self._thumbnails[place] = QPixmap.fromImage(image)
        self.pictured.emit()


def _keys(plan: PatchPlan, rows: Ints) -> Ints:
    patches = plan.patches
    return patches.ground[rows] << 44 | patches.row[rows] << 22 | patches.col[rows]


def _in_place(old: Ints, new: Ints, rows: Ints) -> Ints:
    """The rows in an order that leaves the patches that stay where they were, and puts newcomers in the gaps."""
    _, was, now = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    slots = np.full(len(new), -1)
    slots[now] = was
    slots[slots < 0] = np.delete(np.arange(len(old) + len(new)), was)[: len(new) - len(now)]
    return rows[np.argsort(slots)]


class BackgroundPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.view_changed, session.plan_changed)
        self._session = session
        self.model = _Gallery(session.new_lane(), self)
        self.list = QListView(viewMode=QListView.ViewMode.IconMode, movement=QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setUniformItemSizes(True)
        self.list.setIconSize(QSize(_SIDE, _SIDE))
        self.list.setSpacing(3)
        self.list.setObjectName("gallery")
        self.list.setModel(self.model)
        self.model.pictured.connect(self.list.viewport().update)
        self.list.selectionModel().currentChanged.connect(self._picked)
        self._hint = label("", "muted")
        self.veto = button("Veto (V)", self._veto, symbol="cancel")
        self.undo = button("Undo veto", lambda: session.change(undo_veto), symbol="undo")
        for key in (Qt.Key.Key_V, Qt.Key.Key_Delete):
            QShortcut(QKeySequence(key), self, self._veto).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        top = row(self._hint, self.veto, self.undo)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.list, margin=8))

    def refresh(self) -> None:
        plan = self._session.plan
        current, scrolled = self.list.currentIndex().row(), self.list.verticalScrollBar().value()
        self.model.show(plan, self._session.view.display)
        vetoes = 0 if plan is None else len(plan.vetoes)
        hint = "Does one hide an object that has no label? Veto it, and another takes its place."
        if not len(self.model.rows):
            hint = (
                self._session.obstacle
                or "No background patches. The Sample tab sets their share, and says if there is no room."
            )
        self._hint.setText(f"{hint} {counted(vetoes, 'veto', 'vetoes')} so far." if vetoes else hint)
        allow(self.undo, None if vetoes else "No patch is vetoed.", "Take back the last veto.")
        self._picked(QModelIndex())
        if current >= 0 and self.list.hasFocus():
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(scrolled)
            self.list.setCurrentIndex(self.model.index(min(current, len(self.model.rows) - 1)))

    def _picked(self, index: Index) -> None:
        allow(self.veto, None if index.isValid() else "Select a patch first.", "Never use this ground as background.")
        if index.isValid() and (plan := self.model.plan) is not None and plan is self._session.plan:
            patch = int(self.model.rows[index.row()])
            self._session.zoom_to(plan, plan.patches.scene[patch], plan.bounds[patch])
            self._session.select(patch)

    def _veto(self) -> None:
        if self.veto.isEnabled() and (plan := self.model.plan) is not None:
            patch = int(self.model.rows[self.list.currentIndex().row()])
            self.list.setFocus()
            self.veto.setEnabled(False)  # Until its replacement shows: nobody vetoes a patch unseen.
            self._session.change(lambda _: veto_background(plan, patch))
