"""The edits of an open project: in memory at once, then on disk, and in a history for undo."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from patchwright.geometry import reproject
from patchwright.labels.content import Content, Edit
from patchwright.labels.database import WAIT_S, copy_database
from patchwright.labels.new_store import create_store, reproject_store
from patchwright.labels.reconcile import Reconciler
from patchwright.labels.store import Store, transaction
from patchwright.labels.stored_content import OwnFields, catch_up, load_content, read_content, write_edit


@dataclass(frozen=True)
class News:
    """What has happened that the user did not ask for."""

    #: Changes by other programs that were taken in.
    foreign: int = 0
    #: Rows and classes that both sides had changed.
    conflicts: int = 0


class Ledger:
    """Any thread may call any method. Only `sync` touches the disk, and nothing else waits for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with transaction(path) as store:
            self._mark = store.log.mark()
            self._stored = read_content(store, path, pausing=store.log.is_installed)
        #: What is stored, with the unsaved edits applied.
        self.content: Content = self._stored
        self._unsaved: list[Edit] = []
        self._done: list[Edit] = []
        self._undone: list[Edit] = []
        self._reconciler, self._news = Reconciler(), News()
        self._own_fields: OwnFields = {}
        self._make_locks()
        self.sync()
        self.take_news()

    def _make_locks(self) -> None:
        self._memory, self._disk = threading.RLock(), threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": None, "_disk": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_locks()

    @property
    def unsaved(self) -> int:
        return len(self._unsaved)

    @property
    def stored(self) -> Content:
        """Without the unsaved edits."""
        return self._stored

    @property
    def names(self) -> tuple[str | None, str | None]:
        """Of the edits that `undo` and `redo` would act on."""
        undo, redo = (next((edit.name for edit in stack[-1:]), None) for stack in (self._done, self._undone))
        return undo, redo

    def step_rows(self, *, back: bool) -> int:
        """How many rows the next `undo` or `redo` would add and remove."""
        return sum(len(table) for edit in (self._done if back else self._undone)[-1:] for table in edit.tables)

    def take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def _fitted(self, edit: Edit, content: Content) -> Edit:
        fitted, conflicts = self._reconciler.fit(edit, content)
        self._news = News(self._news.foreign, self._news.conflicts + conflicts)
        return fitted

    def _stage(self, edit: Edit, history: list[Edit]) -> Edit:
        edit = self._fitted(edit, self.content)
        if not edit.is_empty:
            self._unsaved.append(edit)
            self.content = self.content.applied(edit)
            history.append(edit)
        return edit

    def apply(self, edit: Edit) -> Edit:
        """Returns the edit as it was applied, with the ids of its new rows."""
        with self._memory:
            edit = self._stage(edit, self._done)
            if not edit.is_empty:
                self._undone.clear()
            return edit

    def undo(self) -> Edit | None:
        with self._memory:
            return self._stage(self._done.pop().inverse, self._undone) if self._done else None

    def redo(self) -> Edit | None:
        with self._memory:
            return self._stage(self._undone.pop().inverse, self._done) if self._undone else None

    @contextmanager
    def storing(self) -> Iterator[None]:
        """What the block does is on disk afterwards, or else is taken back."""
        history = list(self._done), list(self._undone)
        try:
            yield
            self.sync()
        except BaseException:
            with self._memory:
                self.content, self._unsaved, (self._done, self._undone) = self._stored, [], history
            raise

    def sync(self, *, wait_s: float = WAIT_S) -> None:
        """Take in what other programs have stored, then store the unsaved edits. If that fails, they stay."""
        with self._disk:
            write = bool(self._unsaved)
            with transaction(self.path, write=write, wait_s=wait_s) as store:
                if store.log.mark() != self._mark:
                    self._take_in(store)
                if not write:
                    return
                with self._memory:
                    edits, content = list(self._unsaved), self.content
                for edit in edits:
                    write_edit(store, edit, self._own_fields)
                mark = store.log.mark()
            with self._memory:
                self._stored, self._mark = content, mark
                del self._unsaved[: len(edits)]

    def copy_to(self, target: Path, content: Content, *, source: Path | None) -> None:
        """Write a copy of the store at `source`, or a new one, that holds this content whatever was edited since."""
        with self._disk:
            stored, mark = self._stored, self._mark
        create_store(target, content.crs) if source is None else copy_database(source, target)
        with transaction(target) as store:
            if not any(mark[1:]) or store.log.mark()[1:] != mark[1:]:
                stored = read_content(store, source or target)
        if stored.crs != content.crs:
            reproject_store(target, content.crs)
            stored = load_content(target)
        if stored is not content:
            with transaction(target, write=True) as store:
                write_edit(store, replace(stored.edit_to(content, ""), draws=content.drawn), dict(self._own_fields))

    @contextmanager
    def replacing_store(self) -> Iterator[Content]:
        """The block puts a file with this content in the store's place."""
        with self._disk:
            with self._memory:
                content, count = self.content, len(self._unsaved)
            yield content
            with transaction(self.path) as store, self._memory:
                self._stored, self._mark = content, store.log.mark()
                del self._unsaved[:count]

    def _take_in(self, store: Store) -> None:
        """Put the unsaved edits on top of what the store holds now."""
        stored, difference = catch_up(store, self.path, self._stored, self._mark)
        with self._memory:
            if difference is None:
                move = partial(reproject, source=self._stored.crs, target=stored.crs)
                for edits in (self._unsaved, self._done, self._undone):
                    edits[:] = [edit.moved(move) for edit in edits]
            elif not difference.is_empty:
                changes = difference.size + len({one.value for one in set(difference.before) ^ set(difference.after)})
                self._news = News(self._news.foreign + changes, self._news.conflicts)
            content = stored
            for index, edit in enumerate(self._unsaved):
                self._unsaved[index] = self._fitted(edit, content)
                content = content.applied(self._unsaved[index])
            self._stored, self._mark, self.content = stored, store.log.mark(), content
