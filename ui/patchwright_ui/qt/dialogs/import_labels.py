"""Choosing the layer and the class field of label files, and what each value becomes."""

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from patchwright.arrays import MAX_CLASS_VALUE
from patchwright.labels.adding import read_on_scenes
from patchwright.labels.classes import DEFAULT_CLASS, UNCLASSIFIED, class_key, heir
from patchwright.labels.coco import CATEGORY, read_coco
from patchwright.labels.vector import FIRST_ROWS
from patchwright.project import Account, Project
from patchwright.wording import counted, listed
from patchwright_services.apart import read_apart
from patchwright_services.label_files import Contents, all_values, contents_of
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import label
from patchwright_ui.qt.widgets.value_map import Value, ValueMap

#: Fields by these names are offered first, if they hold more than one value.
_LIKELY = ("class", "class_name", "classname", "class_id", "category", "label")
#: Of these, GDAL gives the first rows without parsing the rest, and so sooner than a process starts.
_READ_BY_ROW = (".gpkg", ".shp", ".fgb")
_ENCODINGS = {
    None: "As the file says",
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "cp936": "Chinese (GBK)",
    "cp949": "Korean",
}


def import_labels(parent: QWidget, session: Session, paths: list[Path]) -> None:
    """Look into the files in the background, then ask how to import them."""

    def look(project: Project) -> Contents:
        project.require_scenes()
        if all(path.suffix.lower() in _READ_BY_ROW for path in paths):
            return contents_of(paths)
        return read_apart(contents_of, paths, **session.reporting)

    session.change(look, lambda contents: ImportLabelsDialog(parent, session, paths, contents).open())


class ImportLabelsDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, paths: list[Path], contents: Contents) -> None:
        super().__init__(parent, "Import labels", "Import")
        self._session, self._paths, self._contents = session, paths, contents
        self._lane, self._asked = session.new_lane(), object()
        self.layer, self.field, self.encoding = QComboBox(), QComboBox(maxVisibleItems=20), QComboBox()
        self.values, classes = ValueMap("Polygons", "(skip)"), session.project.classes
        self.name = QLineEdit(classes[0].name if len(classes) == 1 else DEFAULT_CLASS)
        for layer in contents:
            self.layer.addItem(layer or "", layer)
        for code, title in _ENCODINGS.items():
            self.encoding.addItem(title, code)
        self.form.addRow("Files" if len(paths) > 1 else "File", label(listed((path.name for path in paths), 6)))
        for title, widget in {
            "Layer": self.layer,
            "Text": self.encoding,
            "Class field": self.field,
            "Class name": self.name,
        }.items():
            self.form.addRow(title, widget)
        self.form.addRow(self.values)
        self.note.setMinimumHeight(3 * self.note.fontMetrics().lineSpacing())
        self.form.setRowVisible(self.layer, len(contents) > 1)
        self.form.setRowVisible(self.encoding, any(path.suffix.lower() in (".shp", ".zip") for path in paths))
        self.layer.currentIndexChanged.connect(self._list_fields)
        for box in (self.field, self.encoding):
            box.currentIndexChanged.connect(self._preview)
        self._lane.failed.connect(lambda error: self.note.setText(str(error)))
        self.accepted.connect(self._import)
        self.finished.connect(self._lane.close)
        self._list_fields()

    def _list_fields(self) -> None:
        with QSignalBlocker(self.field):
            self.field.clear()
            self.field.addItem("None: all polygons are one class", None)
            for name, values in self._contents[self.layer.currentData()].items():
                if set(values) - {""}:
                    self.field.addItem(name, name)
                    is_likely = name.casefold() in _LIKELY and (len(values) > 1 or name == CATEGORY)
                    if is_likely and not self.field.currentIndex():
                        self.field.setCurrentIndex(self.field.count() - 1)
        self._preview()

    def _preview(self) -> None:
        """The chosen field is read whole, so that no value comes as a surprise."""
        asked = self._asked = layer, encoding, field = (
            self.layer.currentData(),
            self.encoding.currentData(),
            self.field.currentData(),
        )
        self.form.setRowVisible(self.name, field is None)
        self.form.setRowVisible(self.values, field is not None)
        self.values.display([], [])
        self.go.setEnabled(field is None)
        self.note.setText(
            "Reading…" if field else "The polygons are added to the project's labels, in whatever CRS they come."
        )

        def read() -> Counter[str]:
            return read_apart(all_values, self._paths, layer, encoding, field, cancel=lambda: self._lane.closed)

        if field is None:
            return
        if encoding is None and (first := self._contents[layer][field]).total() < FIRST_ROWS:
            self._list_values(first)
        else:
            self._lane.run(
                read, lambda values: self._list_values(values) if asked is self._asked else None, key="values"
            )

    def _list_values(self, values: Counter[str]) -> None:
        classes, spelt, counts = self._session.project.classes, dict[str, str](), Counter[str]()
        for value, count in values.most_common():
            counts[spelt.setdefault(class_key(value), value)] += count
        if len(counts) > MAX_CLASS_VALUE:
            self.note.setText(
                f"It has {len(counts):,} values, and the limit is {MAX_CLASS_VALUE} classes. Choose another."
            )
            return
        order = sorted(counts, key=lambda value: (bool(value), -counts[value]))
        rows = [Value(value, f"{counts[value]:,}", heir(value, classes) or value or UNCLASSIFIED) for value in order]
        self.values.display(rows, [one.name for one in classes])
        empty = f"The field is empty for {counted(counts[''], 'polygon')}: choose a class for those, or skip them. "
        self.note.setText(
            empty * bool(counts[""]) + "Type or choose a class for each value; values with one class are merged."
        )
        self.go.setEnabled(True)

    def _import(self) -> None:
        session, paths, field, name = self._session, self._paths, self.field.currentData(), self.name.text()
        layer, chosen = self.layer.currentData(), self.values.chosen
        how = {"layer": layer, "encoding": self.encoding.currentData(), **session.reporting}
        read = partial(read_apart, read_on_scenes)
        named = self._contents[layer].get(CATEGORY, ())

        def add(project: Project) -> Account:
            # COCO's categories are its classes, unless each is told otherwise.
            merged = dict.fromkeys(named, name or DEFAULT_CLASS) if not field and read_coco(paths[0]) else chosen
            return project.import_labels(paths, class_field=field, class_name=name, class_map=merged, read=read, **how)

        session.change(add)
