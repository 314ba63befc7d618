"""Saying what the values or colours of label masks stand for."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from patchwright.imagery.gathering import gather_masks
from patchwright.labels.mask_values import BACKGROUND_NAME, Census, take_census
from patchwright.labels.masks import mask_grids
from patchwright.project import Project
from patchwright.wording import counted, listed
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import label
from patchwright_ui.qt.widgets.value_map import Value, ValueMap


def import_masks(parent: QWidget, session: Session, paths: list[Path]) -> None:
    """Read the masks in the background, then ask."""

    def look(project: Project) -> Census:
        project.require_scenes()
        files = gather_masks(paths, [scene.path for scene in project.scenes])
        mask_grids(files, project.scenes, project.crs)
        return take_census(files, **session.reporting)

    session.change(look, lambda census: ImportMasksDialog(parent, session, census).open())


class ImportMasksDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, census: Census) -> None:
        super().__init__(parent, "Import masks", "Import")
        classes, self.values = session.project.classes, ValueMap("Pixels", "(ignore)")
        meanings, strays = census.meanings(classes), [one for one in census.values if one.is_stray]
        shown = [one for one in census.values if len(strays) < 20 or not one.is_stray]
        rows = [Value(one.text, f"{one.pixels / census.pixels:.2%}", meanings[one.text], one.colour) for one in shown]
        self.values.display(rows, [BACKGROUND_NAME, *(one.name for one in classes)])
        self.form.addRow(counted(len(census.paths), "mask"), label(listed((path.name for path in census.paths), 3)))
        self.form.addRow(self.values)
        stray = f" {counted(len(strays), 'stray colour')} will be ignored." * bool(strays)
        self.note.setText(
            "Name each class; values with one name are merged. Ignored pixels are neither learnt nor scored, "
            f"and all other ground of the masks counts as fully labelled.{stray}"
        )
        self.accepted.connect(lambda: self._import(session, census))

    def _import(self, session: Session, census: Census) -> None:
        chosen = self.values.chosen
        session.change(lambda project: project.import_masks(census, class_map=chosen, **session.reporting))
