"""Naming, merging and deleting classes."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from patchwright import edits
from patchwright.errors import PatchwrightError
from patchwright.labels.content import Edit
from patchwright.labels.label_class import LabelClass
from patchwright.wording import counted
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import swatch
from patchwright_ui.qt.widgets.basics import label


class ClassNameDialog(FormDialog):
    """`edit` makes the edit for a name, or refuses the name; `then` gets the edit."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        name: str,
        edit: Callable[[str], Edit],
        then: Callable[[Edit], object],
    ) -> None:
        super().__init__(parent, title, verb)
        self._edit, self._then = edit, then
        self.name = QLineEdit(name)
        self.name.selectAll()
        self.form.addRow("Name", self.name)
        self.name.setFocus()

    def accept(self) -> None:
        try:
            edit = self._edit(self.name.text())
        except PatchwrightError as error:
            self.note.setText(str(error))
            return
        super().accept()
        self._then(edit)


class RemoveClassDialog(FormDialog):
    """Deleting a class and merging it differ only in what becomes of its labels."""

    def __init__(self, parent: QWidget, session: Session, one: LabelClass, *, merging: bool) -> None:
        super().__init__(parent, "Merge the class" if merging else "Delete the class", "Delete")
        content = session.desk.content
        self._labels = counted(int(content.labels.counts[one.value]), "label")
        self.fate = QComboBox(maxVisibleItems=20)
        self.fate.addItem("Delete too")
        for other in content.painted:
            if other != one and other.value not in session.view.locked:
                self.fate.addItem(swatch(other.colour), f"Move to {other.name}", other.name)
        self.form.addRow("Class", label(one.name))
        self.form.addRow(f"Its {self._labels}", self.fate)
        self.fate.currentIndexChanged.connect(self._explain)
        self.fate.setCurrentIndex(int(merging))
        self._explain()

        def remove() -> None:
            heir = self.fate.currentData()
            session.change(lambda project: project.apply(edits.delete_class(project.content, one.name, into=heir)))

        self.accepted.connect(remove)

    def _explain(self) -> None:
        heir = self.fate.currentData()
        self.go.setText("Merge" if heir else "Delete")
        fate = f"moved to {heir}" if heir else "deleted with it"
        self.note.setText(f"The class is removed, and its {self._labels} will be {fate}. You can undo this.")
