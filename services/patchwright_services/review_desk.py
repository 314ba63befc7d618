"""Working through the review queue: the current entry, its mended outline, and the decisions."""

from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints
from patchwright.errors import PatchwrightError
from patchwright.labels import shaping
from patchwright.labels.content import REJECTED, Edit
from patchwright.labels.table import LabelTable
from patchwright.review import decisions
from patchwright.review.queue import NOT_FOUND, OTHER_CLASS, UNLABELLED, Queue
from patchwright_services.desk import Desk

TITLES = ("Unlabelled object", "Label not found", "Other class")
#: An edit that touches more shapes or entries is followed off the GUI thread.
_MOST_AT_ONCE = 200


class ReviewDesk:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.queue: Queue | None = None
        self.waits: Bools = np.empty(0, bool)
        #: The one kind that is listed, if not all are.
        self.kind: int | None = None
        #: The current entry, as a row of the queue.
        self.row: int | None = None
        self._mendings: dict[int | None, list[Any]] = {}
        self._name: str | None = None

    @property
    def rows(self) -> Ints:
        """Those that are listed."""
        listed = (
            self.waits if self.kind is None or not self.queue else self.waits & (self.queue.entries.kind == self.kind)
        )
        return np.flatnonzero(listed)

    def adopt(self, queue: Queue | None, waits: Bools) -> None:
        """The current entry stays so, with its mending, if a new queue has it too."""
        if queue is not self.queue:
            same: Ints = np.empty(0, np.int64)
            if queue and self.queue and self.row is not None:
                same = np.flatnonzero(
                    shapely.equals_identical(queue.entries.shapes, self.queue.entries.shapes[self.row])
                )
            mended, self.row = self._mended, int(same[0]) if len(same) else None
            self._mendings = {self.row: mended} if len(same) else {}
        self.queue, self.waits = queue, waits
        if self.row is not None and not waits[self.row]:
            self.go_to(None)

    def follow(self, edit: Edit | None) -> bool:
        """Take an edit into account, if that is quick. An entry that it opens again becomes the current one."""
        if not self.queue:
            return True
        if edit is None or edit.size > _MOST_AT_ONCE or edit.before != edit.after:
            return False
        shapes = np.concatenate([table.shapes for table in edit.tables])
        if len(near := np.unique(self.queue.tree.query(shapes)[1])) > _MOST_AT_ONCE:
            return False
        before, self.waits = self.waits, self.waits.copy()
        self.waits[near] = self.queue[near].is_open(self._desk.content)
        if len(reopened := np.flatnonzero(self.waits & ~before)):
            self.go_to(int(reopened[0]))
        elif self.row is not None and not self.waits[self.row]:
            self.go_to(None)
        return True

    def go_to(self, row: int | None) -> None:
        self.row, self._name = row, None

    def step(self, by: int, start: int | None = None) -> None:
        """To the next listed entry or the previous, round the ends."""
        rows, start = self.rows, self.row if start is None else start
        place = 0 if start is None else np.searchsorted(rows, start, "right" if by > 0 else "left") - (by < 0)
        self.go_to(int(rows[place % len(rows)]) if len(rows) else None)

    def _current(self) -> tuple[Queue, int]:
        if self.queue is None or self.row is None:
            raise PatchwrightError("Review", "no entry is current", "Press D for the first of the queue.")
        return self.queue, self.row

    # The current entry

    @property
    def _mended(self) -> list[Any]:
        """Its outline after each step of mending."""
        return self._mendings.setdefault(self.row, [])

    @property
    def outline(self) -> Any:
        return self._mended[-1] if self._mended else decisions.outline(self._desk.content, *self._current())

    def mend(self, shape: Any) -> None:
        if not np.isfinite(shapely.get_coordinates(shape)).all() or not (shape := shaping.valid(shape)).area:
            raise PatchwrightError("The outline", "would have no area", "Keep three corners, or reject it.")
        self._mended.append(shape)

    def reshape(self, line: Floats) -> None:
        if (shape := shaping.reshaped(self.outline, line, self._desk.pixel)) is None:
            raise PatchwrightError("Reshape", "the line does not cross the outline twice", "Start and end on one side.")
        self.mend(shape)

    def take_back(self) -> bool:
        return bool(self._mended and self._mended.pop())

    def choose(self, name: str) -> None:
        self._current()
        self._name = name

    def label_name(self, row: int) -> str:
        """The class of the label that an entry is about."""
        assert self.queue is not None
        content = self._desk.content
        values = content.labels.with_ids(self.queue.entries.label[[row]]).values
        return next((one.name for one in content.classes if one.value in values), "")

    @property
    def name(self) -> str:
        """The class that accepting would give."""
        queue, row = self._current()
        own = queue.entries.kind[row] == NOT_FOUND
        return self._name or (self.label_name(row) if own else queue.class_name(self._desk.content, row))

    @property
    def verbs(self) -> tuple[str, str]:
        """What accepting and rejecting would do."""
        queue, row = self._current()
        return {
            UNLABELLED: (f"Add as {self.name}", "Mark as background"),
            NOT_FOUND: (f"Keep as {self.name}", "Remove the label"),
            OTHER_CLASS: (f"Change to {self.name}", f"Keep as {self.label_name(row)}"),
        }[int(queue.entries.kind[row])]

    def decide(self, *, accept: bool) -> Edit:
        """And move on."""
        (queue, row), desk, shape = self._current(), self._desk, self._mended[-1] if self._mended else None
        if accept:
            edit = decisions.accept(desk.content, queue, row, shape=shape, name=self._name)
        else:
            edit = decisions.reject(desk.content, queue, row, shape=shape)
        for one in edit.after:
            if one.value in (*edit.labels.added.values, *edit.labels.removed.values):
                desk.require_open(one.name)
        edit = desk.apply(edit)
        self.waits = self.waits.copy()
        self.waits[row] = False
        self.step(1, row)
        return edit

    def rejections_at(self, point: Any) -> LabelTable:
        rows = self._desk.content.reviewed.near(point.bounds)
        return rows[(rows.values == REJECTED) & shapely.intersects(rows.shapes, point)]
