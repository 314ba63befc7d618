"""The Edit menu's commands, and the switches that the editing tools obey."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication

from patchwright.arrays import Floats
from patchwright.labels.content import Edit
from patchwright.wording import counted
from patchwright_services import operations
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.map_input import InteractiveMap
from patchwright_ui.qt.widgets.actions import make_action, separator

_SHAPES = "application/x-patchwright-shapes"
_Key = QKeySequence.StandardKey
#: A paste with the pointer off the map lands this many screen points from the original.
_NUDGE = 16


class Commands(QObject):
    def __init__(self, session: Session, view: InteractiveMap) -> None:
        super().__init__(view)
        self._session, self._view, self._desk = session, view, session.desk
        desk, add = session.desk, self._action
        self.undo = add("Undo", _Key.Undo, partial(self._step, back=True), "undo")
        self.redo = add("Redo", _Key.Redo, partial(self._step, back=False), "redo")
        also = (QKeySequence(key) for key in ("Ctrl+Shift+Z", "Ctrl+Y"))
        self.redo.setShortcuts([*self.redo.shortcuts(), *(key for key in also if key not in self.redo.shortcuts())])
        self.merge = add("Merge the selection", "J", partial(session.on_selection, operations.merge), "vector-union")
        self.snapping = add("Snap to vertices and edges", "S", self._switch, "magnet", checked=desk.snapping)
        self.avoid_overlap = add("Avoid overlap", "N", self._switch, "set-left", checked=desk.avoid_overlap)
        self._on_selection = [
            add("Cut", _Key.Cut, self._cut),
            add("Copy", _Key.Copy, self._copy),
            add("Delete\tDel", "", partial(session.on_selection, operations.delete)),
            add("Fill holes", "", partial(session.on_selection, operations.fill_holes)),
        ]
        cut, copy, delete, fill = self._on_selection
        self.menu = [
            self.undo,
            self.redo,
            separator(self),
            cut,
            copy,
            add("Paste", _Key.Paste, partial(self._paste, self._at_pointer)),
            add("Paste in place", "Ctrl+Shift+V", partial(self._paste, lambda middle: middle)),
            delete,
            add("Select all on this scene", _Key.SelectAll, self._select_all),
            separator(self),
            self.merge,
            fill,
            separator(self),
            self.snapping,
            self.avoid_overlap,
        ]
        view.addActions([add(f"Class {n + 1}", str(n + 1), partial(self._choose, n)) for n in range(9)])
        view.addAction(add("Save", _Key.Save, self._reassure))
        for signal in (session.content_changed, session.desk_changed, session.view_changed):
            signal.connect(self._enable)
        self._enable()

    def _action(
        self, text: str, key: str | _Key, act: Callable[[], object], symbol: str = "", *, checked: bool | None = None
    ) -> QAction:
        return make_action(self, text, key, lambda: self._session.attempt(act), symbol, checked=checked)

    def _enable(self) -> None:
        """Undo is always on, since it also takes back a corner of a shape that is being drawn."""
        for action, verb, name in zip((self.undo, self.redo), ("Undo", "Redo"), self._desk.ledger.names, strict=True):
            action.setText(f"{verb} {name}" if name else verb)
            action.setToolTip(f"{action.text()} ({action.shortcut().toString()})")
        self.redo.setEnabled(self._desk.ledger.names[1] is not None)
        selected = len(self._desk.selected)
        for action in self._on_selection:
            action.setEnabled(selected > 0)

    def _step(self, *, back: bool) -> None:
        if back and self._view.tool and self._session.scene and self._view.tool.take_back():
            return
        rows = self._desk.ledger.step_rows(back=back)
        self._session.on_shapes(rows, partial(self._desk.step, back=back), partial(self._stepped, back=back))

    def _stepped(self, edit: Edit | None, *, back: bool) -> None:
        self._enable()
        if edit is None:
            self._session.noted.emit(f"Nothing to {'undo' if back else 'redo'}")
        else:
            size, tables = edit.labels.size + edit.areas.size, edit.tables
            if tables and self._session.scene:  # Or the change would go unseen.
                self._session.show_nearest(tables[0].bounds)
                if self._view.tool:
                    self._view.tool.undone()
            many = f" ({counted(size, 'shape')})" if size > 1 else ""
            self._session.noted.emit(f"{'Undid' if back else 'Redid'} {edit.name}{many}")

    def _switch(self) -> None:
        self._desk.snapping, self._desk.avoid_overlap = self.snapping.isChecked(), self.avoid_overlap.isChecked()

    def _choose(self, number: int) -> None:
        for one in self._desk.content.painted[number : number + 1]:
            if not (self._view.tool and self._view.tool.choose(one)):
                self._session.on_selection(partial(operations.choose_class, chosen=one))

    def _select_all(self) -> None:
        if scene := self._session.scene:
            self._session.select_within(scene.footprint(self._desk.content.crs))

    def _reassure(self) -> None:
        self._session.saver.save()
        self._session.noted.emit("Each edit is saved as you make it")

    def _copy(self) -> None:
        data = QMimeData()
        data.setData(_SHAPES, operations.copied(self._desk))
        QApplication.clipboard().setMimeData(data)

    def _cut(self) -> None:
        self._copy()
        self._session.on_selection(operations.delete)

    def _at_pointer(self, middle: Floats) -> Floats:
        """With the pointer off the map: beside the original if that is in view, and else in the middle of the view."""
        if self._view.pointer:
            return self._view.pointer.xy
        lens, (left, top, right, bottom) = self._view.lens, self._view.view
        x, y = (lens.to_screen(middle) + _NUDGE) / lens.zoom
        if not (left < x < right and top < y < bottom):
            x, y = (left + right) / 2, (top + bottom) / 2
        return lens.to_world(np.array([x, y]) * lens.zoom)

    def _paste(self, place: Callable[[Floats], Floats]) -> None:
        if self._session.scene:
            data = QApplication.clipboard().mimeData()
            operations.paste(self._desk, bytes(data.data(_SHAPES).data()) if data else b"", place)
            if (pasted := self._desk.selected) and not self._session.show_nearest(pasted.bounds):
                self._session.told.emit("The pasted shapes lie off all imagery. Undo takes them back.")
