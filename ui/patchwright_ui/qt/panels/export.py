"""Exporting the patch data set, the labels, the plan or a model."""

from pathlib import Path
from typing import Any, Literal

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.export.patches import export_bytes
from patchwright.export.spec import ExportSpec
from patchwright.learning.runs import Run
from patchwright.progress import Event, Exported, Saved
from patchwright.wording import counted
from patchwright_services.reports import describe_export, describe_splits
from patchwright_services.requests import ExportRequest, FileRequest
from patchwright_ui.qt.dialogs.files import ask_save, reveal
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label, row, show_text
from patchwright_ui.qt.widgets.folder_field import FolderField
from patchwright_ui.qt.widgets.spec_form import Choice, Number, Switch, display_all

_FORMATS = {
    "geotiff": ("GeoTIFF", "Images with all their values and their place on the map, and masks."),
    "png": ("PNG", "Images and masks. What PNG cannot hold is stretched to 8-bit colour."),
    "coco": ("COCO", "8-bit colour images, and each object's outline in one JSON file for each split."),
    "yolo": ("YOLO segmentation", "8-bit colour images, a text file of outlines for each, and data.yaml."),
    "arcgis": ("ArcGIS Classified Tiles", "One data set of GeoTIFFs for each split."),
}
_VECTORS = (".gpkg", ".geojson", ".shp")


class ExportPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._spec, self._exported = session, ExportSpec(), Path()
        self._runs: list[Run] = []
        self.folder = FolderField(session.project.folder / "exports" / "patches")
        self.controls = JobControls(session, session.exporting, self._request, verb="Export patches", symbol="export")
        self._about, self.size_text, self.notices = label("", "muted"), label(), label("", "warning")
        self._reveal = button("Open the folder", lambda: reveal(self._exported), symbol="folder-open-outline")
        self.save_labels = button("Labels…", lambda: self._ask("labels", "labels-export", _VECTORS))
        self.save_plan = button("Plan…", lambda: self._ask("plan", "plan", _VECTORS))
        self.run = QComboBox(placeholderText="No run yet")
        self.run.setToolTip("The run whose best model is saved.")
        self.save_model = button("ONNX…", self._ask_model)
        formats = Choice(ExportSpec, "format", self._edit, {key: name for key, (name, _) in _FORMATS.items()})
        formats.box.setFixedWidth(200)
        options = Number(ExportSpec, "copies", self._edit), Switch(ExportSpec, "trust", self._edit)
        patches = formats, self._about, *options, self.size_text, heading("New or empty folder"), self.folder
        model = row(self.run, self.save_model)
        model.setStretch(0, 1)
        others = (
            heading("For a GIS"),
            row(self.save_labels, self.save_plan),
            heading("A run's model, for Deepness"),
            model,
        )
        self.setLayout(
            column(*patches, self.controls, self.notices, self._reveal, *others, STRETCH, margin=12, spacing=8)
        )
        for signal in (session.plan_changed, session.exporting.started, session.exporting.finished):
            signal.connect(self._show)
        session.exporting.started.connect(self._clear)
        session.exporting.reported.connect(self._follow)
        self._clear()
        self._show()

    def list_runs(self, runs: list[Run]) -> None:
        self._runs = [run for run in runs if run.best_model.exists()]
        self.run.clear()
        self.run.addItems([run.title for run in self._runs])
        self.run.setCurrentIndex(0)
        self._show()

    def _edit(self, **changes: Any) -> None:
        self._spec = self._spec.changed(**changes)
        show_text(self.notices, "")
        self._show()

    def _request(self) -> ExportRequest:
        return ExportRequest(self._session.project.folder, self._session.settings, self.folder.path, self._spec)

    def _clear(self) -> None:
        self._reveal.hide()
        show_text(self.notices, "")

    def _show(self) -> None:
        plan, busy = self._session.plan, "An export is running." if self.controls.running else None
        display_all(self, self._spec)
        self._about.setText(_FORMATS[self._spec.format][1])
        for one, obstacle, tip in (
            (
                self.save_labels,
                None if len(self._session.project.content.labels) else "There are no labels yet.",
                "With their classes' names",
            ),
            (self.save_plan, self._session.obstacle, "The patches, centroids and splits"),
            (
                self.save_model,
                None if self._runs else "Train a model first.",
                "For QGIS's Deepness plug-in, or any ONNX runtime",
            ),
        ):
            allow(one, busy or obstacle, tip)
        if plan is not None:
            copies = f" and {count:,} copies" if (count := self._spec.copies * len(plan.training_rows)) else ""
            patches = f"{counted(len(plan), 'patch', 'patches')} ({describe_splits(plan.by_split)}){copies}"
            self.size_text.setText(f"{patches}, about {max(1, export_bytes(plan, self._spec) / 1e6):,.0f} MB.")

    def _follow(self, event: Event) -> None:
        if isinstance(event, Exported):
            self._exported = event.folder
            self.controls.say(describe_export(event, where=event.folder.name))
            show_text(self.notices, "\n\n".join(event.notices))
            self.folder.advance()
        elif isinstance(event, Saved):
            self._exported = event.path.parent
            self.controls.say(f"Saved {event.path.name}.")
        self._reveal.setVisible(isinstance(event, Exported | Saved))

    def _ask_model(self) -> None:
        run = self._runs[self.run.currentIndex()]
        self._ask(run.best_model, f"model-{run.name}", (".onnx",))

    def _ask(self, what: Literal["labels", "plan"] | Path, name: str, suffixes: tuple[str, ...]) -> None:
        folder = self._session.project.folder

        def save(path: Path) -> None:
            self.controls.begin(FileRequest(folder, self._session.settings, what, path))

        ask_save(self, f"Save as {', '.join(suffixes)}", folder / f"{name}{suffixes[0]}", save)
