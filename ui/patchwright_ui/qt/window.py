"""The main window: the start page or a workspace, the menus, and drops."""

from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from patchwright.backups import restore_backup
from patchwright.errors import Damaged, PatchwrightError
from patchwright.project import Project
from patchwright.wording import counted
from patchwright_services.demo import demo_project
from patchwright_services.dropping import Dropped, sort_dropped
from patchwright_services.preferences import remember_project
from patchwright_ui.qt.dialogs.bands import ask_bands
from patchwright_ui.qt.dialogs.files import ask_folder
from patchwright_ui.qt.dialogs.keys import KeysDialog
from patchwright_ui.qt.dialogs.messages import confirm, show_error
from patchwright_ui.qt.dialogs.new_project import NewProjectDialog
from patchwright_ui.qt.dialogs.restore import RestoreDialog
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.start_page import StartPage
from patchwright_ui.qt.workspace import Workspace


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
        self._project_actions: list[QAction] = []
        self._build_menus()
        self._show_workspace(None)

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, key: str, act: Callable[[Workspace], object]) -> None:
            action = menu.addAction(text, QKeySequence(key), lambda: self.workspace and act(self.workspace))
            self._project_actions.append(action)

        project = self.menuBar().addMenu("&Project")
        project.addAction("&New…", QKeySequence("Ctrl+N"), self.ask_new)
        project.addAction("&Open…", QKeySequence("Ctrl+O"), self.ask_open)
        project.addAction("Open the &demo", self.open_demo)
        project.addSeparator()
        add(project, "Save a copy of the &labels…", "", lambda space: space.safekeeping.ask_to_save_copy())
        add(project, "&Restore from a backup…", "", lambda space: space.safekeeping.ask_to_restore())
        project.addSeparator()
        add(project, "&Close", "Ctrl+W", lambda _: self._once_free(lambda: self._show_workspace(None)))
        project.addAction("&Quit", QKeySequence("Ctrl+Q"), self.close)
        self._edit, self._tools = self.menuBar().addMenu("&Edit"), self.menuBar().addMenu("&Tools")
        data = self.menuBar().addMenu("&Data")
        add(data, "Add &imagery…", "Ctrl+I", lambda space: space.scenes.ask_imagery())
        add(data, "Add a f&older of imagery…", "", lambda space: space.scenes.ask_imagery_folder())
        add(data, "Add bands as one &scene…", "", lambda space: space.scenes.ask_stack())
        add(data, "&Bands and nodata…", "", lambda space: ask_bands(space, space.session))
        add(data, "Find &moved imagery…", "", lambda space: space.safekeeping.ask_for_folder())
        data.addSeparator()
        add(data, "Import &labels…", "Ctrl+L", lambda space: space.scenes.ask_labels())
        add(data, "Import a folder of mas&ks…", "", lambda space: space.scenes.ask_mask_folder())
        add(data, "&Remove all labels…", "", lambda space: space.scenes.ask_to_remove_labels())
        data.addSeparator()
        add(data, "Import &complete areas…", "", lambda space: space.scenes.ask_complete_areas())
        add(data, "This scene is &fully labelled", "", lambda space: space.scenes.mark_complete())
        view = self.menuBar().addMenu("&View")
        add(view, "Zoom &in", "Ctrl+=", lambda space: space.map.view.zoom_by(2))
        add(view, "Zoom &out", "Ctrl+-", lambda space: space.map.view.zoom_by(0.5))
        add(view, "&Whole scene", "Ctrl+F", lambda space: space.map.view.fit())
        view.addSeparator()
        add(view, "&Next scene", "]", lambda space: space.scenes.step(1))
        add(view, "&Previous scene", "[", lambda space: space.scenes.step(-1))
        view.addSeparator()
        self._view = view
        helping = self.menuBar().addMenu("&Help")
        helping.addAction("&Keys and mouse", QKeySequence("F1"), lambda: KeysDialog(self, self.menuBar()).show())

    def ask_new(self, dropped: Dropped | None = None) -> None:
        NewProjectDialog(
            self, lambda folder: self._load("Creating the project…", lambda: Project.create(folder), dropped)
        ).open()

    def ask_open(self) -> None:
        ask_folder(self, "Open a project's folder", self.open_project)

    def open_project(self, folder: Path) -> None:
        self._load(f"Opening {folder.name}…", lambda: Project(folder))

    def open_demo(self) -> None:
        self._load("Preparing the demo landscape…", demo_project)

    def _load(self, task: str, load: Callable[[], Project], dropped: Dropped | None = None) -> None:
        """The open project stays until the new one has loaded."""

        def show(project: Project) -> None:
            remember_project(project.folder)
            self._show_workspace(None)
            self.start.show_busy(task)
            self._rising = Workspace(project, self._pages)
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
                self._lane.run(load, show)

        self._once_free(begin)

    def _refused(self, error: PatchwrightError) -> None:
        self.start.show_busy("")
        if not isinstance(error, Damaged):
            show_error(self, error)
            return
        folder = Path(error.subject).parent

        def restored(copy: Path) -> Project:
            restore_backup(folder, copy)
            return Project(folder)

        note = f"{error.subject} {error.cause}. Restoring keeps what is left of it in the project's folder 'backups'."
        RestoreDialog(self, folder, note, lambda copy: self._load("Restoring…", lambda: restored(copy))).open()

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
            self._view.removeAction(old.map.hide_labels)
            self._pages.removeWidget(old)
            old.deleteLater()
        self.start.show_busy("")
        for menu in (self._edit, self._tools):
            menu.clear()
            menu.setEnabled(space is not None)
        if space:
            self.workspace = space
            self._edit.addActions(self.workspace.map.commands.menu)
            self._tools.addActions(self.workspace.map.menu)
            self._view.addAction(self.workspace.map.hide_labels)
            self._pages.setCurrentIndex(self._pages.addWidget(self.workspace))
        self.setWindowTitle(f"{space.session.project.name} – Patchwright" if space else "Patchwright")
        for action in self._project_actions:
            action.setEnabled(space is not None)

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
            self._lane.close()
            if rising := self._rising:
                self._rising = None
                rising.session.close()

    def shut_down(self) -> None:
        """Close without asking."""
        self._show_workspace(None)
        self.close()
