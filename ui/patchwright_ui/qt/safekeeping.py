"""What the window says and offers when work is at risk: edits that cannot be saved, missing imagery, backups."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from patchwright.backups import Backup, restoring_edit, rewrite_store, save_copy
from patchwright.errors import Damaged
from patchwright.files import IMAGE_SUFFIXES
from patchwright.imagery.relink import missing_scenes
from patchwright.project import Project
from patchwright.wording import counted, listed
from patchwright_services.rescue import decline, put_back, waiting_rescues
from patchwright_ui.qt.dialogs.files import ask_files, ask_folder, ask_save
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.dialogs.restore import RestoreDialog
from patchwright_ui.qt.map_area import MapArea
from patchwright_ui.qt.session import Session


class Safekeeping(QObject):
    def __init__(self, session: Session, area: MapArea, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._area, self._parent = session, area, parent
        self._said: object = None
        self._scenes: object = None
        session.saver.synced.connect(self._report_saving)
        session.project_changed.connect(self._report_missing)
        self._report_missing()
        if copies := waiting_rescues(session.project.folder):
            text = f"Edits from {copies[-1].made:%Y-%m-%d %H:%M} could not be saved here, and were kept elsewhere."
            area.rescued.tell(text, "Put back…", partial(self._offer_rescued, copies))

    def _offer_rescued(self, copies: list[Backup]) -> None:
        session, banner = self._session, self._area.rescued

        def settle(act: Callable[[Project], None]) -> None:
            session.change(act, lambda _: banner.tell(""))

        choices: dict[str, Callable[[], object]] = {
            "Add them to the project": partial(settle, lambda project: put_back(project, copies)),
            "Stop offering them": partial(settle, lambda _: decline(copies)),
        }
        offer(banner.remedy, banner.remedy.rect().bottomLeft(), choices)

    def _report_saving(self) -> None:
        problem, unsaved = self._session.saver.problem, self._session.saver.unsaved
        if self._said == (said := (str(problem), unsaved if problem else 0)):
            return
        self._said = said
        if problem is None:
            self._area.unsaved.tell("")
        elif isinstance(problem, Damaged):
            text = f"{problem.subject} {problem.cause}. This window still has all labels, and can write them anew."
            self._area.unsaved.tell(text, "Write them anew", self._rewrite)
        else:
            lead = (
                f"Not saved: {counted(unsaved, 'edit')}, kept in memory and retried every second. " if unsaved else ""
            )
            self._area.unsaved.tell(f"{lead}{problem}", "Save a copy…", self.ask_to_save_copy)

    def _rewrite(self) -> None:
        self._session.change(lambda project: rewrite_store(project.ledger))

    def _report_missing(self) -> None:
        if self._scenes is not (scenes := self._session.project.scenes):
            self._scenes, missing = scenes, missing_scenes(scenes)
            text = f"Missing imagery: {listed((scene.path.name for scene in missing), 4)}. The labels are unharmed."
            self._area.attention.tell(text if missing else "", "Locate…", self.ask_for_file)

    def _relink(self, place: Path) -> None:
        session = self._session
        session.change(lambda project: project.relink_scenes(place, **session.reporting))

    def ask_for_file(self) -> None:
        title = "One of the missing files; others beside it are found too"
        ask_files(self._parent, title, IMAGE_SUFFIXES, lambda paths: self._relink(paths[0]))

    def ask_for_folder(self) -> None:
        ask_folder(self._parent, "The folder that the imagery has moved to", self._relink)

    def ask_to_save_copy(self) -> None:
        def save(path: Path) -> None:
            self._session.change(
                lambda project: save_copy(project.ledger, path),
                lambda _: self._session.told.emit(f"Saved a copy to {path}."),
            )

        ask_save(self._parent, "Save a copy of the labels", Path.home() / f"{self._session.project.name}.gpkg", save)

    def ask_to_restore(self) -> None:
        def restore(path: Path) -> None:
            def apply(project: Project) -> str:
                project.apply(restoring_edit(project.content, path))
                return f"Restored {counted(len(project.content.labels), 'label')}. Undo takes that back."

            self._session.change(apply)

        note = "Labels, classes and complete areas go back to that state. You can undo this."
        RestoreDialog(self._parent, self._session.project.folder, note, restore).open()
