"""The list of the review queue, and what can be done with it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.arrays import Ints
from patchwright.project import Project
from patchwright.review import decisions
from patchwright.review.queue import KINDS, UNLABELLED
from patchwright.wording import counted
from patchwright_services.review_desk import TITLES
from patchwright_ui.qt.dialogs.accept_many import AcceptManyDialog
from patchwright_ui.qt.map_area import MapArea
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.review import ReviewTool
from patchwright_ui.qt.widgets.basics import allow, button, column, label, row
from patchwright_ui.qt.widgets.table import Index, Rows, table_view


class QueuePanel(QWidget):
    """Nothing in it takes the keyboard, so Enter and Delete always reach the map."""

    def __init__(
        self, session: Session, area: MapArea, *, refresh: Callable[[], None], retrain: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._area, self._reviewer = session, area, area.view.reviewer
        self._desk = self._reviewer.desk
        self._rows: Ints = np.empty(0, np.int64)
        self.model = Rows(("Confidence", "Kind", "Details"), self)
        self.table = table_view(self.model, (90, 130))
        self.table.pressed.connect(self._visit)
        self.filter, self.hint = QComboBox(), label("", "muted")
        self.filter.setToolTip("Which entries are listed.")
        self.filter.addItems(["All entries", *TITLES])
        self.filter.activated.connect(self._filter)
        self.accept = button("Accept (Enter)", lambda: self._decide(accept=True), symbol="check")
        self.reject = button("Reject (Del)", lambda: self._decide(accept=False), symbol="close")
        self.many = button("Accept many…", self._ask_many)
        self.refresh = button("Refresh", refresh)
        self.retrain = button("Retrain", retrain, symbol="play", role="primary")
        side = column(self.filter, row(self.accept, self.reject), row(self.many, self.refresh), self.retrain, None)
        layout = row(column(self.table, self.hint, spacing=4), side, margin=8, spacing=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        for widget in (self.table, self.filter, self.accept, self.reject, self.many, self.refresh, self.retrain):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._reviewer.queue_changed.connect(self._list)
        self._reviewer.entry_changed.connect(self._mark)
        for job in (session.training, session.predicting):
            job.started.connect(self._enable)
            job.finished.connect(self._enable)
        for signal in (session.plan_changed, session.prediction_changed):
            signal.connect(self._enable)
        self._list()

    def _filter(self, index: int) -> None:
        self._desk.kind = index - 1 if index else None
        if self._desk.row not in self._desk.rows:
            self._desk.go_to(None)
        self._reviewer.announce()

    def _text(self, number: int, section: int) -> str:
        assert self._desk.queue is not None
        queue, entry = self._desk.queue, int(self._rows[number])
        if section < 2:
            return TITLES[queue.entries.kind[entry]] if section else f"{queue.entries.confidence[entry]:.0%}"
        seen = queue.class_name(self._session.desk.content, entry)
        if queue.entries.kind[entry] == UNLABELLED:
            return seen + ", in a training patch" * bool(queue.entries.in_patch[entry])
        return f"Labelled {self._desk.label_name(entry)}, predicted {seen}"

    def _list(self) -> None:
        queue, self._rows, scrolled = self._desk.queue, self._desk.rows, self.table.verticalScrollBar().value()
        counts = np.bincount(queue.entries.kind[self._desk.waits] if queue else self._rows, minlength=len(KINDS))
        for index, (title, count) in enumerate(zip(["All entries", *TITLES], [counts.sum(), *counts], strict=True)):
            self.filter.setItemText(index, f"{title} ({count:,})")
        self.model.show(len(self._rows), self._text)
        self.table.verticalScrollBar().setValue(scrolled)
        self._mark()

    def _mark(self) -> None:
        self.table.clearSelection()
        if self._desk.row in self._rows:
            index, flag = (
                self.model.index(int(np.argmax(self._rows == self._desk.row)), 0),
                QItemSelectionModel.SelectionFlag,
            )
            self.table.selectionModel().setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)
            self.table.scrollTo(index)
        self._enable()

    def _enable(self) -> None:
        session, queue, current = self._session, self._desk.queue, self._desk.row is not None
        for one, verb in zip((self.accept, self.reject), self._desk.verbs if current else ("", ""), strict=True):
            allow(one, None if current else "Choose an entry first.", verb)
        unmade = "Predict first, in the Review tab." if queue is None else None
        for one, obstacle, tip in (
            (self.many, unmade or session.obstacle, "Label all unlabelled objects above a confidence."),
            (
                self.refresh,
                "A job is running." if session.predicting.isRunning() else unmade,
                "Compare the predictions with the present labels, at the present threshold.",
            ),
            (
                self.retrain,
                "Training is running." if session.training.isRunning() else unmade or session.obstacle,
                "Go on from the latest model, with the present labels.",
            ),
        ):
            allow(one, obstacle, tip)
        self.hint.setText(self._advice())

    def _advice(self) -> str:
        if (queue := self._desk.queue) is None:
            return "Predict a scene in the Review tab. Where the model disagrees with the labels is then listed here."
        if queue.threshold != self._session.prediction.threshold:
            return f"Made at a threshold of {queue.threshold:g}. Refresh makes it anew."
        if self._reviewer.is_stale and not self._session.predicting.isRunning():
            return "Predictions or labels have changed since this queue was made. Refresh makes it anew."
        more = f" Refresh then lists {queue.left_out:,} more." if queue.left_out else ""
        done = f"{np.count_nonzero(~self._desk.waits):,} of {len(queue):,} dealt with."
        return f"{done} D goes to the next entry.{more}" if len(queue) else "The model agrees with the labels."

    def _visit(self, index: Index) -> None:
        self._reviewer.go_to(int(self._rows[index.row()]))

    def _decide(self, *, accept: bool) -> None:
        self._area.tools[ReviewTool.title].trigger()
        self._session.attempt(lambda: self._area.tool(ReviewTool).decide(accept=accept))

    def _ask_many(self) -> None:
        session, queue, plan = self._session, self._desk.queue, self._session.plan
        if queue is None or plan is None:
            return
        content = session.desk.content
        barred = {one.name for one in content.classes if one.value in session.view.locked}
        free = queue[self._desk.waits & np.array([name not in barred for name in queue.class_names(content)], bool)]

        def accept(confidence: float) -> None:
            def act(project: Project) -> str:
                edit = project.apply(decisions.accept_above(plan, project.content, free, confidence))
                return f"Accepted {counted(len(edit.labels.added), 'proposal')}. Undo takes them all back."

            session.change(act)

        def ask(rows: tuple[Ints, Ints]) -> None:
            own, held = (free.entries.confidence[some] for some in rows)
            AcceptManyDialog(self, own, held, locked=sorted(barred), then=accept).open()

        session.change(lambda project: decisions.above(plan, project.content, free, 0), ask)
