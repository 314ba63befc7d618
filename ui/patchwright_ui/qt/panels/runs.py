"""The list of a project's runs, and what can be done with one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from patchwright.learning.runs import Run, list_runs
from patchwright.learning.snapshot import is_resumable
from patchwright_services.reports import describe_run
from patchwright_ui.options import train_command
from patchwright_ui.qt.dialogs.files import ask_save, reveal
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.panels.curves import CurvesPanel
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import allow, button, column, label, plain_tip, row

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class RunsList(QWidget):
    #: Another run, or none, is the current one.
    picked = Signal()
    #: Runs have come, gone or been renamed.
    listed = Signal()
    resume_asked = Signal(Run)

    def __init__(self, session: Session, curves: CurvesPanel) -> None:
        super().__init__()
        self._session, self._curves = session, curves
        #: Newest first.
        self.runs: list[Run] = []
        self._busy = False
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setFixedHeight(112)
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(partial(self._offer, self.tree))
        self.tree.currentItemChanged.connect(self._picked)
        self.tree.itemDoubleClicked.connect(lambda item: self.tree.editItem(item, 0))
        self.tree.itemChanged.connect(self._edited)
        self.resume = button("Resume", lambda: self.resume_asked.emit(self.current))
        self.fine_tune = button("Fine-tune", self._fine_tune)
        self.more = button("More…", lambda: self._offer(self.more, self.more.rect().bottomLeft()))
        self._empty = label("Each run of Train will be listed here.", "muted")
        self.setLayout(column(self.tree, self._empty, row(self.resume, self.fine_tune, self.more)))

    @property
    def current(self) -> Run | None:
        index = self.tree.currentIndex().row()
        return self.runs[index] if index >= 0 else None

    def refill(self, current: Run | None, *, busy: bool = False) -> None:
        """While `busy`, no other run can be resumed."""
        ticked = self._ticked()
        self._busy = busy
        self.runs = list_runs(self._session.project.folder)[::-1]
        with QSignalBlocker(self.tree):
            self.tree.clear()
            for run in self.runs:
                item = QTreeWidgetItem(self.tree, [run.title, describe_run(run)])
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setCheckState(0, _TICKED if run in ticked else _UNTICKED)
                item.setToolTip(
                    0, plain_tip(f"{run.name}\nTick it to lay its curves over others. A double click renames it.")
                )
                if run == current:
                    self.tree.setCurrentItem(item)
        self.listed.emit()
        self._picked()

    def _ticked(self) -> list[Run]:
        items = map(self.tree.topLevelItem, range(len(self.runs)))
        return [run for run, item in zip(self.runs, items, strict=True) if item and item.checkState(0) == _TICKED]

    def _picked(self) -> None:
        run = self.current
        unfinished = run is not None and is_resumable(run) and not run.is_finished
        none = None if run else "Choose a run first." if self.runs else "Train a model first."
        ended = None if unfinished else "This run has finished, or cannot be resumed."
        allow(self.resume, none or ("Training is running." if self._busy else ended), "Go on from its checkpoint.")
        lacking = None if run and run.best_model.exists() else "This run has no model yet."
        allow(self.fine_tune, none or lacking, "Let the next run start from this one's best model.")
        allow(self.more, none, "Rename it, copy its command, or save its curves.")
        self.tree.setVisible(bool(self.runs))
        self._empty.setVisible(not self.runs)
        self._overlay()
        self.picked.emit()

    def _overlay(self) -> None:
        self._curves.overlay({run.title: run.events() for run in self._ticked() if run != self.current})

    def _edited(self, item: QTreeWidgetItem) -> None:
        run = self.runs[self.tree.indexOfTopLevelItem(item)]
        if item.text(0) != run.title:
            self._session.attempt(lambda: run.rename(item.text(0)))
            with QSignalBlocker(self.tree):
                item.setText(0, run.title)
            self.listed.emit()
        self._overlay()

    def _fine_tune(self) -> None:
        if run := self.current:
            self._session.adjust("training", start_from=run.name)
            self._session.noted.emit(f"Train now starts from {run.title}.")

    def _offer(self, anchor: QWidget, position: QPoint) -> None:
        if (run := self.current) is None or not self.tree.selectedItems():
            return
        session = self._session

        def save(suffix: str, write: Callable[[Path], None]) -> None:
            suggestion = session.project.folder / f"{run.name}{suffix}"
            ask_save(self, "Save the curves", suggestion, lambda path: session.attempt(partial(write, path)))

        def copy() -> None:
            QApplication.clipboard().setText(train_command(session.project.folder, run.settings))
            session.noted.emit("Copied the command.")

        choices: dict[str, Callable[[], object]] = {
            "Rename": partial(self.tree.editItem, self.tree.selectedItems()[0], 0),
            "Copy as a command": lambda: session.attempt(copy),
            "Save curves as PNG…": partial(save, ".png", self._curves.save_picture),
            "Save curves as CSV…": partial(save, ".csv", run.save_curves),
            "Open its folder": partial(reveal, run.folder),
        }
        offer(anchor, position, choices)
