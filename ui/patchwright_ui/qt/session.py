"""The open project as the window sees it. Panels read its state and listen to its signals."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PySide6.QtCore import QObject, QTimer, Signal

from patchwright.allocator import hand_back
from patchwright.arrays import Floats
from patchwright.errors import Cancelled, Damaged, PatchwrightError
from patchwright.files import PROJECT_FILE
from patchwright.geometry import boxes
from patchwright.imagery.scene import Scene, file_identity
from patchwright.labels.content import Edit
from patchwright.labels.ledger import News
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Progress
from patchwright.project import Account, Project
from patchwright.sampling.notices import plan_notices
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import Planner
from patchwright.settings import Settings
from patchwright.view_spec import ViewSpec
from patchwright_services.desk import Desk
from patchwright_services.draft import Changes, Draft, store_changes
from patchwright_services.reports import describe_news
from patchwright_services.rescue import rescue
from patchwright_ui.qt.job_thread import JobThread
from patchwright_ui.qt.lane import Lane, Pause
from patchwright_ui.qt.saver import Saver

_MOST_AT_ONCE = 5000
_SAVE_AFTER_MS, _TIDY_AFTER_MS = 500, 3000


def _gist(notice: str) -> str:
    return re.sub(r"[\d,]+", "", notice)


class Session(QObject):
    """The GUI thread sees snapshots and makes edits in memory. One thread does long changes and plans, in order."""

    project_changed = Signal()
    #: The `Edit` that has changed labels, classes or complete areas, or None if it is not known.
    content_changed = Signal(object)
    #: The selection of shapes, or what is being drawn.
    desk_changed = Signal()
    settings_changed = Signal()
    view_changed = Signal()
    #: Its settings.
    prediction_changed = Signal()
    plan_changed = Signal()
    scene_changed = Signal()
    selection_changed = Signal()
    #: A box to zoom to, in the shown scene's own pixels.
    zoom_asked = Signal(tuple)
    #: A `Progress` while the project is being changed, then None.
    progressed = Signal(object)
    #: A message over the map, and a passing one in the status bar.
    told = Signal(str)
    noted = Signal(str)
    refused = Signal(PatchwrightError)
    closing = Signal()
    #: From any thread.
    _edit_made = Signal(object)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        project.saves_later = True
        self.project = project.snapshot()
        self._draft = Draft(project)
        self.desk = Desk(project.ledger, self._edit_made.emit, self.desk_changed.emit)
        self._edit_made.connect(self._edited)
        self.saver = Saver(project.ledger, self)
        self.plan: PatchPlan | None = None
        self.counts: dict[str, Any] = {}
        self.notices: list[str] = []
        self.scene: Scene | None = project.scenes[0] if project.scenes else None
        #: The selected patch, as a row of the plan.
        self.selected: int | None = None
        self.training, self.comparing, self.predicting, self.exporting, self.diagnosing = (
            JobThread(self, project.ledger) for _ in range(5)
        )
        self._cancel = threading.Event()
        self._live, self._planner = project, Planner(**self.reporting)
        #: Of the latest change, until the plan after it has arrived.
        self._account: str | None = None
        self._lane = self.new_lane()
        #: What `on_shapes` has left to the background.
        self._queued: list[object] = []
        self._planned: object = None
        self._file_seen: object = None
        self._settings_timer = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._settings_timer.timeout.connect(self._save_settings)
        self._tidying = QTimer(self, singleShot=True, interval=_TIDY_AFTER_MS)
        self._tidying.timeout.connect(lambda: self._lane.run(hand_back, lambda _: None, key="tidy"))
        self.plan_changed.connect(self._tidying.start)
        self.desk.scene, self.desk.view = self.scene, self.view
        self.saver.synced.connect(self._synced)
        self.saver.ticked.connect(self._watch_settings)
        self.saver.backup_failed.connect(lambda error: self.told.emit(f"No backup could be made. {error}"))

    def start(self) -> None:
        """Once the panels are listening."""
        self.saver.start()
        self._watch_settings()
        self._replan()

    def new_lane(self, *, threads: int = 1) -> Lane:
        """A lane that ends with the session. Nobody asked for its work, so its errors are told, not raised."""
        lane = Lane(self, threads=threads)
        lane.failed.connect(lambda error: self.told.emit(str(error)))
        return lane

    @property
    def idle(self) -> bool:
        """Whether all that was asked for is planned and drawn. Jobs do not count."""
        return all(lane.idle for lane in self.findChildren(Lane)) and not any(
            map(Pause.isActive, self.findChildren(Pause))
        )

    @property
    def has_job(self) -> bool:
        return any(job.isRunning() for job in (self.training, self.comparing, self.predicting, self.exporting))

    def close(self) -> None:
        """Stop the jobs, which keeps a run's best model, and save what is left to save."""
        self._settings_timer.stop()
        self.saver.stop()
        self._cancel.set()
        self.closing.emit()
        for job in self.findChildren(JobThread):
            job.requestInterruption()
        for lane in self.findChildren(Lane):
            lane.close()
        for job in self.findChildren(JobThread):
            job.wait()
        try:
            self._live.ledger.sync()
        except PatchwrightError as error:
            if self.saver.unsaved or isinstance(error, Damaged):
                copy = rescue(self._live.ledger)
                remedy = f"All labels are safe in {copy}; opening the project offers to restore them."
                raise PatchwrightError(error.subject, error.cause, remedy) from error
        if self._draft.unsaved:
            store_changes(self._live, self._draft.unsaved)

    # Settings

    @property
    def settings(self) -> Settings:
        """As the panels show them; they are saved a moment after each change."""
        return self._draft.settings

    @property
    def view(self) -> ViewSpec:
        return self._draft.view

    @property
    def prediction(self) -> PredictSpec:
        return self._draft.prediction

    def adjust(self, group: str, **changes: Any) -> None:
        """Change fields of the "sampling", "augment", "training", "prediction" or "view" settings."""
        if self._draft.adjust(group, changes):
            self.told.emit("")
            self._settings_timer.start()
            self._announce(group)

    def adopt_settings(self, settings: Settings) -> None:
        for group, spec in vars(settings).items():
            self.adjust(group, **spec.differences(getattr(self.settings, group)))

    def _announce(self, group: str) -> None:
        self.desk.view = self.view
        {"view": self.view_changed, "prediction": self.prediction_changed}.get(group, self.settings_changed).emit()
        if group == "sampling":
            self._replan()

    def remake_split(self, shares: tuple[int, int, int]) -> None:
        self._draft.adjust("sampling", {"split": shares})
        self.settings_changed.emit()
        changes = dict(self._draft.unsaved)

        def remake(project: Project) -> None:
            store_changes(project, changes)
            project.clear_split()

        self.change(remake)

    def _watch_settings(self) -> None:
        """Take in another window's scenes and settings, and try again to save our own."""
        with suppress(PatchwrightError):
            seen, self._file_seen = self._file_seen, file_identity(self.project.folder / PROJECT_FILE)
            if (seen != self._file_seen or self._draft.unsaved) and not self._settings_timer.isActive():
                self._save_settings(quietly=True)

    def _save_settings(self, *, quietly: bool = False) -> None:
        changes = dict(self._draft.unsaved)

        def work() -> Changes:
            try:
                store_changes(self._live, changes)
            except PatchwrightError:
                if quietly:
                    return {}
                raise
            return changes

        def done(stored: Changes) -> None:
            scenes = self.project.scenes
            for group in self._draft.follow(self._live, stored):
                self._announce(group)
            if self._live.scenes != scenes:
                self._adopt()
                self._replan()

        self._lane.run(work, done, key="save")

    # Edits

    def attempt(self, act: Callable[[], object]) -> None:
        """Do something on the GUI thread. If it is refused, say why over the map, which interrupts nobody."""
        try:
            act()
        except PatchwrightError as error:
            self.told.emit(str(error))

    def on_shapes[T](self, count: int, act: Callable[[], T], then: Callable[[T], None] = lambda _: None) -> None:
        """Do something to so many shapes: at once if they are few, and else in the background, in turn."""
        if count <= _MOST_AT_ONCE and not self._queued:
            self.attempt(lambda: then(act()))
            return

        def work(_: Project) -> T:
            try:
                self._report(Progress("Working on the shapes"))
                return act()
            finally:
                self._queued.pop()

        self._queued.append(act)
        self.change(work, then)

    def on_selection(self, act: Callable[[Desk], object]) -> None:
        chosen = self.desk.layer, self.desk.selected.ids

        def checked() -> None:
            if self.desk.layer != chosen[0] or not np.array_equal(self.desk.selected.ids, chosen[1]):
                raise PatchwrightError("The selection", "changed before its turn came", "Nothing was done; try again.")
            act(self.desk)

        self.on_shapes(len(chosen[1]), checked)

    def select_within(self, shape: Any, *, adding: bool = False) -> None:
        desk = self.desk
        kept, near = desk.selected.ids[: None if adding else 0], desk.content.layer(desk.layer).rows_near(shape.bounds)
        self.on_shapes(sum(map(len, near)), lambda: desk.select(np.append(desk.reachable(shape).ids, kept)))

    def _edited(self, edit: Edit) -> None:
        if not edit.is_empty:
            self.told.emit("")
            self._follow_content(edit)
            self.saver.save()

    def _follow_content(self, edit: Edit | None = None) -> None:
        old, self.project = self.project.content, self._live.snapshot()
        if (new := self.project.content) is not old:
            if new.classes != old.classes:
                values = [one.value for one in new.classes]
                self.adjust("augment", paste_classes=self.settings.augment.among(values).paste_classes)
                kept = {
                    name: tuple(v for v in getattr(self.view, name) if v in values) for name in ("hidden", "locked")
                }
                self.adjust("view", **kept)
            self.content_changed.emit(edit)

    def _synced(self) -> None:
        """Planning waits for the save, since the two would compete for the processor."""
        if (news := self._live.ledger.take_news()) != News():
            self._follow_content()
            self.told.emit(describe_news(news))
        if self._planned is not self._live.content:
            self._replan()

    # The project and its plan

    def change[T](self, edit: Callable[[Project], T], then: Callable[[T], None] = lambda _: None) -> None:
        """Change the project in the background, and plan again. An `Account` or a text about it is told."""

        def work() -> T | Exception:
            try:
                return edit(self._live)
            except Exception as error:
                return error

        def done(outcome: T | Exception) -> None:
            self._cancel.clear()
            self.progressed.emit(None)
            self._adopt()
            self.saver.save()
            if not isinstance(outcome, Exception):
                self._account = str(outcome) if isinstance(outcome, Account | str) else ""
                self.told.emit(self._account)
                then(outcome)
            elif not isinstance(outcome, PatchwrightError):
                raise outcome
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

    def _adopt(self) -> None:
        before = self.project.scenes
        self._follow_content()
        self.project_changed.emit()
        if self.scene not in (scenes := self.project.scenes):
            relinked = self.scene in before and len(before) == len(scenes)
            self.show_scene(scenes[before.index(self.scene) if relinked else 0] if scenes else None)

    def _replan(self) -> None:
        spec, self._planned = self.settings.sampling, self._live.content

        def work() -> tuple[PatchPlan | None, dict[str, Any], list[str]]:
            try:
                plan = self._planner.plan(self._live, spec) if self._live.scenes else None
            except Cancelled as error:
                return (
                    None,
                    {},
                    [f"{error.subject} has to be read once before it gets patches. The next change starts that."],
                )
            except PatchwrightError as error:
                return None, {}, [str(error)]
            return (plan, plan.summary(), plan_notices(plan)) if plan is not None else (None, {}, [])

        def done(result: tuple[PatchPlan | None, dict[str, Any], list[str]]) -> None:
            self._cancel.clear()
            self.progressed.emit(None)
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
        if not len(self.project.content.labels):
            return "Draw or import labels first."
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
            self.scene = self.desk.scene = scene
            self.desk.select()
            self.scene_changed.emit()

    def show_nearest(self, bounds: Floats) -> bool:
        """Show a scene under one of (n, 4) boxes of the project's CRS, or the nearest; and say if it is under one."""
        assert self.scene is not None
        some, crs = boxes(bounds[:: len(bounds) // 200 + 1]), self.project.crs
        if shapely.intersects(self.scene.footprint(crs), some).any():
            return True
        gaps = [shapely.distance(scene.footprint(crs), some).min() for scene in self.project.scenes]
        self.show_scene(self.project.scenes[gaps.index(min(gaps))])
        return not min(gaps)

    def select(self, patch: int | None) -> None:
        self.selected = patch
        self.selection_changed.emit()

    def zoom_to(self, plan: PatchPlan, scene: int, box: Any) -> None:
        """Show a box given in the pixels of one of a plan's scenes."""
        self.show_scene(plan.project.scenes[scene])
        self.zoom_asked.emit(tuple(float(edge) * plan.scenes[scene].scale for edge in box))

    def add_scenes(self, paths: list[Path], then: Callable[[Account], None] = lambda _: None, **how: Any) -> None:
        self.change(lambda project: project.add_scenes(paths, **how, hurry=True, **self.reporting), then)
