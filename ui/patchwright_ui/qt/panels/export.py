"""Exporting the patch data set."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from patchwright.export.geotiff import export_bytes
from patchwright.export.plan_layers import export_plan
from patchwright.progress import Event, Exported
from patchwright.wording import counted
from patchwright_services.reports import describe_export, describe_splits
from patchwright_services.requests import ExportRequest
from patchwright_ui.qt.dialogs.files import ask_save, reveal
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, button, column, heading, label
from patchwright_ui.qt.widgets.folder_field import FolderField


class ExportPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._exported = Path()
        self.folder = FolderField(session.project.folder / "exports" / "patches")
        self.controls = JobControls(session, session.exporting, self._request, verb="Export patches", symbol="export")
        self._size = label()
        self._reveal = button("Open the folder", lambda: reveal(self._exported), symbol="folder-open-outline")
        self._reveal.hide()
        self.save_plan = button("Save the plan as a GeoPackage…", self._ask_plan_file, symbol="layers-outline")
        self.setLayout(
            column(
                label(
                    "The patches on the map, as georeferenced GeoTIFF images and masks by split, with a manifest.",
                    "muted",
                ),
                self._size,
                heading("New or empty folder"),
                self.folder,
                self.controls,
                self._reveal,
                heading("For a GIS"),
                self.save_plan,
                STRETCH,
                margin=12,
                spacing=8,
            )
        )
        session.plan_changed.connect(self._estimate)
        session.exporting.reported.connect(self._follow)
        self._estimate()

    def _request(self) -> ExportRequest:
        self._reveal.hide()
        return ExportRequest(self._session.project.folder, self._session.settings, self.folder.path)

    def _estimate(self) -> None:
        plan = self._session.plan
        self.save_plan.setEnabled(plan is not None)
        if plan is not None:
            size = f"about {max(1, export_bytes(plan) / 1e6):,.0f} MB"
            self._size.setText(f"{counted(len(plan), 'patch', 'patches')} ({describe_splits(plan.by_split)}), {size}.")

    def _follow(self, event: Event) -> None:
        if isinstance(event, Exported):
            self._exported = event.folder
            self.controls.say(describe_export(event, where=event.folder.name))
            self._reveal.show()
            self.folder.advance()

    def _ask_plan_file(self) -> None:
        def save(path: Path) -> None:
            if (plan := self._session.plan) is not None:
                self._session.change(
                    lambda _: export_plan(plan, path), lambda to: self._session.told.emit(f"Saved {to}.")
                )

        ask_save(self, "Save the plan", self._session.project.folder / "plan.gpkg", save)
