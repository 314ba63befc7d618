"""The list of classes, with live counts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QHeaderView, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright import edits
from patchwright.errors import PatchwrightError
from patchwright.labels.content import Edit
from patchwright.labels.label_class import LabelClass
from patchwright_ui.qt.dialogs.classes import ClassNameDialog, RemoveClassDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import icon, swatch
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label, plain_tip, row

KEY, NAME, COUNT, HIDDEN, LOCKED = range(5)
#: For the two columns that switch something: the field of the view settings, the icons for off and on, and a tip.
_SWITCHES = {
    HIDDEN: ("hidden", ("eye-outline", "eye-off-outline"), "Show or hide. Hidden labels still train."),
    LOCKED: ("locked", ("lock-open-variant-outline", "lock"), "Lock or unlock. No tool changes locked labels."),
}


class ClassesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._desk = session, session.desk
        self._listed: object = None
        self.list = QTreeWidget(columnCount=5)
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setMinimumHeight(130)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(20)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for section, width in ((KEY, 22), (COUNT, 72), (HIDDEN, 26), (LOCKED, 26)):
            header.resizeSection(section, width)
        self.list.itemClicked.connect(self._clicked)
        self.list.itemDoubleClicked.connect(self._double_clicked)
        self.add = button("Class", self._add, symbol="plus", tip="Add a class")
        self.buttons: dict[str, QPushButton] = {
            tip: button("", partial(self._with_current, act), symbol=symbol, tip=tip)
            for tip, symbol, act in (
                ("Rename", "pencil-outline", self._rename),
                ("Change the colour", "palette-outline", self._recolour),
                ("Move up", "arrow-up", partial(self._move, -1)),
                ("Move down", "arrow-down", partial(self._move, 1)),
                ("Merge into another class", "call-merge", partial(self._remove, merging=True)),
                ("Delete the class", "trash-can-outline", partial(self._remove, merging=False)),
            )
        }
        for small in self.buttons.values():
            small.setStyleSheet("padding: 5px 6px")
        self._note = label("", "muted")
        buttons = row(self.add, STRETCH, *self.buttons.values(), spacing=3)
        self.setLayout(column(heading("Classes"), self.list, buttons, self._note))
        for signal in (session.content_changed, session.desk_changed, session.view_changed):
            signal.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        content, view, current = self._desk.content, self._session.view, self._desk.current
        classes = content.painted
        with QSignalBlocker(self.list):
            if self._listed != (listed := (classes, view.hidden, view.locked)):
                self._listed = listed
                self._list(classes)
            for number, one in enumerate(classes):
                item = self.list.topLevelItem(number)
                assert item is not None
                item.setText(COUNT, f"{content.labels.counts[one.value]:,}")
                if one == current:
                    self.list.setCurrentItem(item)
                    item.setSelected(self._desk.layer == "labels")

    def _list(self, classes: tuple[LabelClass, ...]) -> None:
        while self.list.topLevelItemCount() > len(classes):
            self.list.takeTopLevelItem(len(classes))
        for number, one in enumerate(classes):
            item = self.list.topLevelItem(number) or QTreeWidgetItem(self.list)
            item.setText(KEY, str(number + 1) if number < 9 else "")
            item.setText(NAME, one.name)
            item.setIcon(NAME, swatch(one.colour))
            item.setToolTip(NAME, plain_tip(f"{one.name}\nValue {one.value} in masks"))
            item.setTextAlignment(COUNT, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for section, (field, symbols, tip) in _SWITCHES.items():
                on = one.value in getattr(self._session.view, field)
                item.setIcon(section, icon(symbols[on], "warning" if on else "muted"))
                item.setToolTip(section, tip)
        for tip, small in self.buttons.items():
            allow(small, None if classes else f"{tip}: add a class first.", tip)
        note = "Keys 1 to 9 choose a class. Where labels overlap, classes further down the list cover those above."
        self._note.setText(note if classes else "Add a class, or just start drawing (P, R, O or B).")

    def _class_of(self, item: QTreeWidgetItem) -> LabelClass:
        return self._desk.content.painted[self.list.indexOfTopLevelItem(item)]

    def _clicked(self, item: QTreeWidgetItem, section: int) -> None:
        value = self._class_of(item).value
        if section in _SWITCHES:
            field = _SWITCHES[section][0]
            self._session.adjust("view", **{field: tuple(sorted({*getattr(self._session.view, field)} ^ {value}))})
        else:
            self._desk.draw_as(value)

    def _double_clicked(self, item: QTreeWidgetItem, section: int) -> None:
        self._clicked(item, section) if section in _SWITCHES else self._rename(self._class_of(item))

    def _with_current(self, act: Callable[[LabelClass], None]) -> None:
        if current := self._desk.current:
            self._desk.draw_as(current.value)  # It stays the current one wherever it moves.
            self._session.attempt(lambda: act(current))

    def _add(self) -> None:
        def add(edit: Edit) -> None:
            self._desk.apply(edit)
            self._desk.draw_as(next(iter(set(edit.after) - set(edit.before))).value)

        ClassNameDialog(
            self, "Add a class", "Add", "", lambda name: edits.add_class(self._desk.content, name), add
        ).open()

    def _rename(self, one: LabelClass) -> None:
        def renamed(name: str) -> Edit:
            return edits.rename_class(self._desk.content, one.name, name)

        ClassNameDialog(self, "Rename the class", "Rename", one.name, renamed, self._desk.apply).open()

    def _recolour(self, one: LabelClass) -> None:
        def recolour(colour: QColor) -> None:
            self._session.attempt(
                lambda: self._desk.apply(edits.recolour_class(self._desk.content, one.name, colour.name()))
            )

        dialog = QColorDialog(QColor(one.colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(recolour)
        dialog.open()

    def _move(self, by: int, one: LabelClass) -> None:
        names = [other.name for other in self._desk.content.painted]
        if 0 <= (place := names.index(one.name) + by) < len(names):
            names.insert(place, names.pop(place - by))
            self._desk.apply(edits.reorder_classes(self._desk.content, names))

    def _remove(self, one: LabelClass, *, merging: bool) -> None:
        self._desk.require_unlocked(one)
        others = {other.value for other in self._desk.content.classes} - {one.value, *self._session.view.locked}
        if merging and not others:
            raise PatchwrightError("Merge", "needs another class that is not locked", "Add or unlock one first.")
        RemoveClassDialog(self, self._session, one, merging=merging).open()
