"""The project's predictions and its review queue, as the window sees them."""

from functools import partial

import numpy as np
import shapely
from PySide6.QtCore import QObject, Signal

from patchwright.arrays import Bools
from patchwright.errors import PatchwrightError
from patchwright.labels.content import Edit
from patchwright.prediction.stored import PREDICTIONS, stored_record
from patchwright.progress import Event, Streamed
from patchwright.review.finding import stored_queue
from patchwright.review.queue import Queue
from patchwright_services.prediction_pictures import Preview, Source, Stored
from patchwright_services.review_desk import ReviewDesk
from patchwright_ui.qt.session import Session


class Reviewer(QObject):
    #: The shown scene has another prediction, or more of one.
    source_changed = Signal()
    #: Which entries are listed.
    queue_changed = Signal()
    #: The current entry, its outline or its class.
    entry_changed = Signal()
    #: The user has turned to an entry.
    visited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._lane = session, session.new_lane()
        self.desk = ReviewDesk(session.desk)
        #: Whether the Review tool is showing the current entry.
        self.is_active = False
        #: Whether scenes were predicted, or labels removed, since the queue was made.
        self.is_stale = False
        self._stored: Stored | None = None
        self._preview: Preview | None = None
        session.predicting.reported.connect(self._follow_job)
        session.predicting.finished.connect(self._load)
        session.scene_changed.connect(self._scene_changed)
        session.content_changed.connect(self._follow_edit)
        self._load()

    @property
    def source(self) -> Source | None:
        scene = self._session.scene
        return self._preview if self._preview and scene and self._preview.scene == scene.path else self._stored

    def _follow_job(self, event: Event) -> None:
        if isinstance(event, Streamed):
            self.is_stale = True
            if not self._preview or self._preview.scene != event.scene:
                self._preview = Preview(event)
                self._load_record()  # The scene before is stored by now.
            self._preview.add(event)
            self.source_changed.emit()

    def _scene_changed(self) -> None:
        self._stored = None
        self.source_changed.emit()
        self._load_record()

    def _load_record(self, *, ended: Preview | None = None) -> None:
        project, scene = self._session.project, self._session.scene

        def work() -> Stored | None:
            exists = scene and scene.path.exists() and (project.folder / PREDICTIONS).exists()
            return Stored.on(scene, record) if scene and exists and (record := stored_record(project, scene)) else None

        def done(stored: Stored | None) -> None:
            if self._preview is ended:
                self._preview = None
            if scene == self._session.scene:
                self._stored = stored
            self.source_changed.emit()

        self._lane.run(work, done)

    def _load(self) -> None:
        self._load_record(ended=self._preview)
        self._lane.run(partial(stored_queue, self._session.project), self._sift)

    def _sift(self, queue: Queue | None) -> None:
        content, known = self._session.project.content, self.desk.queue

        def work() -> tuple[Queue | None, Bools]:
            if queue is None:
                return None, np.empty(0, bool)
            moved = known if known is not None and known.crs == content.crs and known.made == queue.made else queue
            moved = moved.in_crs(content.crs)
            moved.tree  # noqa: B018  It is built here, and not at the first decision.
            return moved, moved.is_open(content)

        def done(result: tuple[Queue | None, Bools]) -> None:
            if content is not self._session.project.content:
                self._sift(result[0])
                return
            self.is_stale = self.is_stale and result[0] is self.desk.queue
            self.desk.adopt(*result)
            self.announce()

        self._lane.run(work, done)

    def _follow_edit(self, edit: Edit | None) -> None:
        before = self.desk.row
        if not self.desk.follow(edit):
            self._sift(self.desk.queue)
            if self.desk.row is not None and self.desk.queue:  # Its label may be gone.
                self.desk.go_to(
                    before if self.desk.queue[np.array([before])].is_open(self._session.desk.content)[0] else None
                )
        if edit and self.desk.row == before and (edit.labels.removed.from_model.any() or len(edit.reviewed.removed)):
            self.is_stale = self.is_stale or not len(edit.labels.added)
        self.announce()

    def announce(self) -> None:
        self.queue_changed.emit()
        self.entry_changed.emit()

    def show_entry(self) -> None:
        """Zoom to the current one."""
        session = self._session
        if self.desk.row is not None and session.scene:
            bounds = shapely.bounds([self.desk.outline])
            session.show_nearest(bounds)
            box = session.scene.bounds_to_pixels(bounds, session.project.crs)[0]
            session.zoom_asked.emit(tuple(box.tolist()))
        self.entry_changed.emit()

    def go_to(self, row: int) -> None:
        self.desk.go_to(row)
        self.visited.emit()
        self.show_entry()

    def step(self, by: int) -> None:
        if not len(self.desk.rows):
            remedy = "Choose another kind." if self.desk.waits.any() else "Predict a scene in the Review tab."
            raise PatchwrightError("Review", "no entry is listed", remedy)
        self.desk.step(by)
        self.visited.emit()
        self.show_entry()

    def decide(self, *, accept: bool) -> None:
        verb = self.desk.verbs[not accept]
        self.desk.decide(accept=accept)
        self._session.noted.emit(f"{verb}: done")
        if self.desk.row is None:
            more = (
                " of this kind."
                if self.desk.waits.any()
                else ". Retrain, so that the model learns from your decisions."
            )
            self._session.told.emit(f"That was the last entry{more}")
        self.queue_changed.emit()
        self.show_entry()
