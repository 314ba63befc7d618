"""Choosing the layer and the class field of label files."""

from collections import Counter
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from patchwright.labels.classes import DEFAULT_CLASS, UNCLASSIFIED
from patchwright.labels.vector import field_values, polygon_layers
from patchwright.project import Project
from patchwright.wording import counted, listed
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import label

#: Fields by these names are offered first, if they hold more than one value.
_LIKELY = ("class", "class_name", "classname", "class_id", "category", "label")
#: For each layer to choose from, the fields that all files have, with their values.
Contents = dict[str | None, dict[str, Counter[str]]]


def _contents(paths: list[Path]) -> Contents:
    several = [layers for layers in map(polygon_layers, paths) if len(layers) > 1]
    contents: Contents = {}
    for layer in several[0] if several else [None]:
        found = [field_values(path, layer=layer) for path in paths]
        shared = [name for name in found[0] if all(name in fields for fields in found)]
        contents[layer] = {name: sum((fields[name] for fields in found), Counter()) for name in shared}
    return contents


def import_labels(parent: QWidget, session: Session, paths: list[Path]) -> None:
    """Look into the files in the background, then ask how to import them."""

    def look(project: Project) -> Contents:
        project.require_scenes()
        return _contents(paths)

    session.change(look, lambda contents: ImportLabelsDialog(parent, session, paths, contents).open())


class ImportLabelsDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, paths: list[Path], contents: Contents) -> None:
        super().__init__(parent, "Import labels", "Import")
        self._session, self._paths, self._contents = session, paths, contents
        self.layer, self.field = QComboBox(), QComboBox(maxVisibleItems=20)
        classes = session.project.classes
        self.name = QLineEdit(classes[0].name if len(classes) == 1 else DEFAULT_CLASS)
        for layer in contents:
            self.layer.addItem(layer or "", layer)
        self.form.addRow("Files" if len(paths) > 1 else "File", label(listed((path.name for path in paths), 6)))
        self.form.addRow("Layer", self.layer)
        self.form.addRow("Class field", self.field)
        self.form.addRow("Class name", self.name)
        self.form.setRowVisible(self.layer, len(contents) > 1)
        self.layer.currentIndexChanged.connect(self._list_fields)
        self.field.currentIndexChanged.connect(self._preview)
        self.accepted.connect(self._import)
        self._list_fields()

    @property
    def _fields(self) -> dict[str, Counter[str]]:
        return self._contents[self.layer.currentData()]

    def _list_fields(self) -> None:
        self.field.clear()
        self.field.addItem("None: all polygons are one class", None)
        for name, values in self._fields.items():
            if set(values) - {""}:
                self.field.addItem(name, name)
                if name.casefold() in _LIKELY and len(values) > 1 and not self.field.currentIndex():
                    self.field.setCurrentIndex(self.field.count() - 1)

    def _preview(self) -> None:
        field = self.field.currentData()
        self.form.setRowVisible(self.name, field is None)
        if field is None:
            self.note.setText("The polygons are added to the project's labels, in whatever CRS they come.")
            return
        values = self._fields[field].most_common()
        shown = listed((f"{value or UNCLASSIFIED} ({count:,})" for value, count in values), 10)
        self.note.setText(f"{counted(len(values), 'value')} in the first rows: {shown}.")

    def _import(self) -> None:
        session, paths = self._session, self._paths
        field, name, layer = self.field.currentData(), self.name.text(), self.layer.currentData()
        session.change(
            lambda project: project.import_labels(
                paths, class_field=field, class_name=name, layer=layer, **session.reporting
            )
        )
