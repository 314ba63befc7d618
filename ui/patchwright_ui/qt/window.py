"""The main window: the start page or a workspace, the menus, and drops."""

import gc
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget

import patchwright as pw
from patchwright.errors import Damaged, PatchwrightError
from patchwright.wording import counted, gist
from patchwright_services.demo import demo_project
from patchwright_services.dropping import Dropped, sort_dropped
from patchwright_services.fault_log import log_fault
from patchwright_services.preferences import remember, remember_project
from patchwright_ui.qt.dialogs.files import ask_folder
from patchwright_ui.qt.dialogs.messages import confirm, show_error, show_message
from patchwright_ui.qt.dialogs.new_project import NewProjectDialog
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.menus import Menus
from patchwright_ui.qt.start_page import StartPage

if TYPE_CHECKING:
    from patchwright.project import Project
    from patchwright_ui.qt.workspace import Workspace


@cache
def _workspace_class() -> type[Workspace]:
    """Its libraries take as long to load as all that the start page needs, so a thread does it while that shows."""
    from patchwright_ui.qt.workspace import Workspace

    gc.freeze()  # A full collection would walk every loaded module, and stall the window for 0.1 s.
    return Workspace


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Patchwright")
        self.setAcceptDrops(True)
        self.start = StartPage()
        self.workspace: Workspace | None = None
        #: One that is being built.
        self._rising: Workspace | None = None
        self._pages = QStackedWidget(self)
        self._pages.addWidget(self.start)
        self.setCentralWidget(self._pages)
        self._lane = Lane(self)
        self._lane.failed.connect(self._refused)
        self.start.new_asked.connect(self.ask_new)
        self.start.open_asked.connect(self.ask_open)
        self.start.demo_asked.connect(self.open_demo)
        self.start.recent_asked.connect(self.open_project)
        self._loader = Lane(self)
        QTimer.singleShot(0, self, lambda: self._loader.run(_workspace_class, lambda _: None))
        self._menus = Menus(self)
        self._show_workspace(None)

    def close_project(self) -> None:
        self._once_free(lambda: self._show_workspace(None))

    def ask_new(self, dropped: Dropped | None = None) -> None:
        NewProjectDialog(
            self, lambda folder: self._load("Creating the project…", lambda: pw.Project.create(folder), dropped)
        ).open()

    def ask_open(self) -> None:
        ask_folder(self, "Open a project's folder", self.open_project)

    def open_project(self, folder: Path) -> None:
        self._load(f"Opening {folder.name}…", lambda: pw.Project(folder))

    def open_demo(self) -> None:
        self._load("Preparing the demo landscape…", demo_project)

    def _load(self, task: str, load: Callable[[], Project], dropped: Dropped | None = None) -> None:
        """The open project stays until the new one has loaded."""

        def work() -> Project:
            _workspace_class()
            return load()

        def show(project: Project) -> None:
            remember_project(project.folder)
            self._show_workspace(None)
            self.start.show_busy(task)
            self._rising = _workspace_class()(project, self._pages)
            build(self._rising, self._rising.build())

        def build(space: Workspace, steps: Iterator[None]) -> None:
            for _ in steps:
                self._lane.run(lambda: None, lambda _: build(space, steps))
                return
            self._rising = None
            self._show_workspace(space)
            if dropped:
                space.take(dropped)

        def begin() -> None:
            if self._lane.idle:
                self.start.show_busy(task)
                self._lane.run(work, show)

        self._once_free(begin)

    def _refused(self, error: PatchwrightError) -> None:
        self.start.show_busy("")
        if not isinstance(error, Damaged):
            show_error(self, error)
            return
        from patchwright_ui.qt.dialogs.restore import RestoreDialog

        folder = Path(error.subject).parent

        def restored(copy: Path) -> Project:
            pw.restore_backup(folder, copy)
            project: Project = pw.Project(folder)
            return project

        note = f"{error.subject} {error.cause}. Restoring keeps what is left of it in the project's folder 'backups'."
        RestoreDialog(self, folder, note, lambda copy: self._load("Restoring…", lambda: restored(copy))).open()

    def report(self, error: BaseException) -> None:
        """An error that nothing has handled. The window goes on, and edits are saved as ever."""
        where = log_fault(details := "".join(traceback.format_exception(error)))
        if self.workspace:
            self.workspace.session.saver.save()
        elif self._lane.idle:
            self._drop_rising()
            self.start.show_busy("")
        if self.findChildren(QMessageBox):  # A fault in a paint would otherwise open boxes without end.
            return
        if isinstance(error, PatchwrightError):
            show_error(self, error)
            return
        text = f"Something unexpected went wrong: {gist(error)}\n\nYour labels and settings are kept.{where}"
        show_message(self, text, details)

    def _drop_rising(self) -> None:
        if rising := self._rising:
            self._rising = None
            rising.session.close()
            rising.deleteLater()

    @property
    def _is_free(self) -> bool:
        session = self.workspace and self.workspace.session
        return not session or not (session.has_job or session.saver.is_at_risk)

    def _once_free(self, then: Callable[[], object]) -> None:
        if self.workspace is None or self._is_free:
            then()
        elif self.workspace.session.has_job:
            text = "Training and comparing keep what they have, and can be resumed. Other unfinished work is removed."
            confirm(self, "Stop the running job?", text, "Stop the job", then)
        else:
            saver = self.workspace.session.saver
            question = f"Close with {counted(saver.unsaved, 'edit') if saver.unsaved else 'the labels'} not saved?"
            problem = saver.problem
            if isinstance(problem, Damaged):
                problem = PatchwrightError(problem.subject, problem.cause, "Cancel, and choose Write them anew.")
            text = f"{problem}\n\nIf you close, Patchwright will try to keep a copy in your user data folder."
            confirm(self, question, text, "Close", then)

    def _show_workspace(self, space: Workspace | None) -> None:
        if old := self.workspace:
            self.workspace = None
            try:
                old.shut_down()
            except PatchwrightError as error:
                show_error(self, error)
            self._pages.removeWidget(old)
            old.deleteLater()
        self.start.show_busy("")
        self.workspace = space
        self._menus.serve(space)
        if space:
            self._pages.setCurrentIndex(self._pages.addWidget(space))
        self.setWindowTitle(f"{space.session.project.name} – Patchwright" if space else "Patchwright")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = sort_dropped([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])
        event.acceptProposedAction()
        if dropped.project:
            self.open_project(dropped.project)
        elif self.workspace:
            self.workspace.take(dropped)
        else:
            self.ask_new(dropped)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_free:
            event.ignore()
            self._once_free(self.shut_down)
        else:
            self._show_workspace(None)
            self._loader.close()
            self._lane.close()
            self._drop_rising()
            remember("window", self.saveGeometry().toHex().toStdString())

    def shut_down(self) -> None:
        """Close without asking."""
        self._show_workspace(None)
        self.close()
