"""The open project as the window sees it. Panels read its state and listen to its signals."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from patchwright.errors import Cancelled, PatchwrightError
from patchwright.imagery.scene import Scene
from patchwright.progress import Progress
from patchwright.project import Account, Project
from patchwright.project_file import Settings
from patchwright.sampling.notices import plan_notices
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import Planner
from patchwright_ui.qt.job_thread import JobThread
from patchwright_ui.qt.lane import Lane

T = TypeVar("T")
_SAVE_AFTER_MS = 500


def _gist(notice: str) -> str:
    return re.sub(r"[\d,]+", "", notice)


class Session(QObject):
    """One background thread changes the project and plans, in order. The GUI thread sees only snapshots."""

    project_changed = Signal()
    settings_changed = Signal()
    plan_changed = Signal()
    scene_changed = Signal()
    selection_changed = Signal()
    #: A box to zoom to, in the shown scene's own pixels.
    zoom_asked = Signal(tuple)
    #: A `Progress` while the project is being changed, then None.
    progressed = Signal(object)
    told = Signal(str)
    refused = Signal(PatchwrightError)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project.snapshot()
        #: As the panels show them; they are saved a moment after each change.
        self.settings: Settings = project.settings
        self.plan: PatchPlan | None = None
        self.counts: dict[str, Any] = {}
        self.notices: list[str] = []
        self.scene: Scene | None = project.scenes[0] if project.scenes else None
        #: The selected patch, as a row of the plan.
        self.selected: int | None = None
        self.training, self.exporting = JobThread(self), JobThread(self)
        self._live, self._planner = project, Planner()
        self._cancel = threading.Event()
        #: Of the latest change, until the plan after it has arrived.
        self._account: str | None = None
        self._lane = self.new_lane()
        self._saver = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._saver.timeout.connect(self._save)
        self._replan()

    def new_lane(self, *, threads: int = 1) -> Lane:
        """A lane that ends with the session. Nobody asked for its work, so its errors are told, not raised."""
        lane = Lane(self, threads=threads)
        lane.failed.connect(lambda error: self.told.emit(str(error)))
        return lane

    @property
    def idle(self) -> bool:
        """Whether all that was asked for is planned and drawn. Jobs do not count."""
        return all(lane.idle for lane in self.findChildren(Lane))

    @property
    def has_job(self) -> bool:
        return self.training.isRunning() or self.exporting.isRunning()

    def close(self) -> None:
        """Stop the jobs, which keeps a run's best model, and save the settings."""
        self._saver.stop()
        self._cancel.set()
        for job in (self.training, self.exporting):
            job.requestInterruption()
        for lane in self.findChildren(Lane):
            lane.close()
        for job in (self.training, self.exporting):
            job.wait()
        self._store(self.settings)

    # Settings

    def adjust(self, group: str, **changes: Any) -> None:
        """Change fields of the "sampling", "augment" or "training" settings."""
        old = getattr(self.settings, group)
        if (new := old.changed(**changes)) != old:
            self.settings = replace(self.settings, **{group: new})
            self.told.emit("")
            self.settings_changed.emit()
            self._saver.start()
            if group == "sampling":
                self._replan()

    def remake_split(self, shares: tuple[int, int, int]) -> None:
        settings = self.settings = replace(self.settings, sampling=self.settings.sampling.changed(split=shares))
        self.settings_changed.emit()

        def remake(project: Project) -> None:
            self._store(settings)
            project.clear_split()

        self.change(remake)

    def _store(self, settings: Settings) -> None:
        if settings != self._live.settings:
            self._live.save_settings(**vars(settings))

    def _save(self) -> None:
        settings = self.settings
        self._lane.run(lambda: self._store(settings), lambda _: None, key="save")

    # The project and its plan

    def change(self, edit: Callable[[Project], T], then: Callable[[T], None] = lambda _: None) -> None:
        """Change the project in the background, and plan again. An `Account` of the change is told."""

        def work() -> tuple[T | PatchwrightError, Project]:
            try:
                return edit(self._live), self._live.snapshot()
            except PatchwrightError as error:
                return error, self._live.snapshot()

        def done(result: tuple[T | PatchwrightError, Project]) -> None:
            outcome, project = result
            self._cancel.clear()
            self.progressed.emit(None)
            self._adopt(project)
            if not isinstance(outcome, PatchwrightError):
                self._account = str(outcome) if isinstance(outcome, Account) else ""
                self.told.emit(self._account)
                then(outcome)
            elif not isinstance(outcome, Cancelled):
                self.refused.emit(outcome)

        self._lane.run(work, done)
        self._replan()

    @property
    def reporting(self) -> dict[str, Any]:
        """`on_event` and `cancel` for a long change, so that the status bar shows it and can cancel it."""
        return {"on_event": self._report, "cancel": self._cancel.is_set}

    def _report(self, event: object) -> None:
        if isinstance(event, Progress):
            self.progressed.emit(event)

    def cancel_change(self) -> None:
        self._cancel.set()

    def _adopt(self, project: Project) -> None:
        self.project = project
        self.project_changed.emit()
        if self.scene not in project.scenes:
            self.show_scene(project.scenes[0] if project.scenes else None)

    def _replan(self) -> None:
        spec = self.settings.sampling

        def work() -> tuple[PatchPlan | None, dict[str, Any], list[str]]:
            try:
                plan = self._planner.plan(self._live, spec) if self._live.scenes else None
            except PatchwrightError as error:
                return None, {}, [str(error)]
            return (plan, plan.summary(), plan_notices(plan)) if plan is not None else (None, {}, [])

        def done(result: tuple[PatchPlan | None, dict[str, Any], list[str]]) -> None:
            before = set(map(_gist, self.notices))
            self.plan, self.counts, self.notices = result
            # What a change has done to the plan, such as losing its held-out ground, must not go unseen.
            news = [notice for notice in self.notices if _gist(notice) not in before]
            if self._account is not None and news:
                self.told.emit("\n".join([self._account, *news]).strip())
            self._account = None
            self.selected = None
            self.plan_changed.emit()
            self.selection_changed.emit()

        self._lane.run(work, done, key="plan")

    @property
    def obstacle(self) -> str | None:
        """Why there is nothing to preview, train on or export, if that is so."""
        if not self.project.scenes:
            return "Add imagery first."
        if not len(self.project.labels):
            return "Import labels first."
        if self.plan is None:
            return self.notices[0] if self.notices else "Planning…"
        return None if len(self.plan.training_rows) else "These settings give no training patch."

    # What the map shows

    @property
    def scene_index(self) -> int | None:
        """Where the shown scene is in the plan, if it is planned yet."""
        scenes = () if self.plan is None else self.plan.project.scenes
        return scenes.index(self.scene) if self.scene in scenes else None

    def show_scene(self, scene: Scene | None) -> None:
        if scene != self.scene:
            self.scene = scene
            self.scene_changed.emit()

    def select(self, patch: int | None) -> None:
        self.selected = patch
        self.selection_changed.emit()

    def zoom_to(self, plan: PatchPlan, scene: int, box: Any) -> None:
        """Show a box given in the pixels of one of a plan's scenes."""
        self.show_scene(plan.project.scenes[scene])
        self.zoom_asked.emit(tuple(float(edge) * plan.scenes[scene].scale for edge in box))

    def add_scenes(self, paths: list[Path], then: Callable[[Account], None] = lambda _: None) -> None:
        self.change(lambda project: project.add_scenes(paths, **self.reporting), then)
