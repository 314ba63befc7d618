"""The list of faults in the labels."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QComboBox

from patchwright.checks import KINDS, Findings, check_labels, count_findings, fix_findings
from patchwright.labels.content import Content
from patchwright.wording import counted
from patchwright_services.findings import FIXES, TITLES, describe_finding
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import allow, button, column, label, row
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.table import Index, Rows, table_view


class ChecksPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.content_changed, session.project_changed)
        self._session, self._lane = session, session.new_lane()
        self._checked: tuple[Content, Findings] | None = None
        self._listed: Findings | None = None
        #: After a fix, the list moves on to the row that takes its place.
        self._resume: int | None = None
        self.model = Rows(("Fault", "Label", "Details", "Fix"), self)
        self.table = table_view(self.model, (110, 70, 330, 120))
        self.table.selectionModel().currentRowChanged.connect(self._visit)
        self.filter, self.hint = QComboBox(), label("", "muted")
        self.filter.setToolTip("Which faults are listed.")
        self.filter.addItems(["All faults", *TITLES])
        self.filter.setMinimumWidth(150)
        self.filter.activated.connect(self._list)
        self.fix = button("Fix", self._fix_one)
        self.fix_safe = button("Fix all safe ones", self._fix_safe)
        top = row(self.filter, self.hint, self.fix, self.fix_safe, spacing=8)
        top.setStretch(1, 1)
        self.setLayout(column(top, self.table, margin=8))

    def refresh(self) -> None:
        session, project = self._session, self._session.project
        self._checked = None
        self._enable()
        if not project.scenes:
            self.model.show()
            self.hint.setText("Add imagery first.")
            return
        self.hint.setText("Checking…")

        def show(findings: Findings) -> None:
            if project.content is session.project.content:
                self._checked = project.content, findings
                self._list()

        def outdated() -> bool:
            return self._lane.closed or project.content is not session.project.content

        self._lane.run(partial(check_labels, project, cancel=outdated), show, key="check")

    def _list(self) -> None:
        if self._checked is None:
            return
        content, findings = self._checked
        for index, (title, count) in enumerate(zip(TITLES, count_findings(findings).values(), strict=True), 1):
            self.filter.setItemText(index, f"{title} ({count:,})")
        kinds = range(len(KINDS)) if not self.filter.currentIndex() else [self.filter.currentIndex() - 1]
        rows = self._listed = findings[np.isin(findings.kind, kinds)]

        def text(number: int, section: int) -> str:
            kind = rows.kind[number]
            if section == 2:
                return describe_finding(content, rows, number)
            return (TITLES[kind], str(rows.label[number]), "", FIXES[kind] + " (safe)" * int(rows.safe[number]))[
                section
            ]

        self.model.show(len(rows), text)
        found = f"{counted(len(rows), 'fault')}. Select one to go there."
        self.hint.setText(found if len(rows) else f"None found in {counted(len(content.labels), 'label')}.")
        if self._resume is not None and len(rows):
            self.table.setCurrentIndex(self.model.index(min(self._resume, len(rows) - 1), 0))
        self._resume = None
        self._enable()

    def _enable(self) -> None:
        rows, number = self._listed if self._checked else None, self.table.currentIndex().row()
        allow(self.fix, None if rows is not None and number >= 0 else "Select a fault first.", "You can undo it.")
        self.fix.setText(FIXES[rows.kind[number]] if rows is not None and number >= 0 else "Fix")
        safe = 0 if rows is None else int(rows.safe.sum())
        tip = f"{counted(safe, 'listed fault')} can be fixed without your judgement, in one step."
        allow(self.fix_safe, None if safe else "No listed fault can be fixed without your judgement.", tip)

    def _visit(self, index: Index) -> None:
        self._enable()
        if (rows := self._listed) is None or not index.isValid() or (shown := self._session.scene) is None:
            return
        session, bounds = self._session, rows.bounds[index.row()]
        session.show_nearest(bounds[None])
        scene = session.scene or shown
        if np.isfinite(box := scene.bounds_to_pixels(bounds[None], session.project.crs)[0]).all():
            session.zoom_asked.emit(tuple(box.tolist()))
        session.desk.draw_as(None)
        session.desk.select(rows.label[[index.row()]])

    def _apply(self, findings: Findings) -> None:
        """Labels of a locked class are left alone."""
        assert self._checked is not None
        content, locked = self._checked[0], self._session.view.locked
        labels = content.labels.with_ids(np.unique(findings.label))
        free = findings[~np.isin(findings.label, labels.ids[np.isin(labels.values, locked)])]
        skipped = len(findings) - len(free)
        told = f"Fixed {counted(len(free), 'fault')}." + (f" Left {skipped:,} in locked classes." if skipped else "")
        self._checked = None
        self._enable()
        self._session.change(lambda p: p.apply(fix_findings(content, free)), lambda _: self._session.told.emit(told))

    def _fix_one(self) -> None:
        assert self._listed is not None
        self._resume = self.table.currentIndex().row()
        self._apply(self._listed[self._resume : self._resume + 1])

    def _fix_safe(self) -> None:
        assert self._listed is not None
        self._apply(self._listed[self._listed.safe])
