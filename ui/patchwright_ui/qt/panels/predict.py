"""Predicting with a run's model."""

from pathlib import Path
from typing import Any

import shapely
from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.imagery.scene import Scene
from patchwright.learning.runs import Run
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Event, Notice, Predicted, Queued
from patchwright.wording import counted
from patchwright_services.prediction_pictures import Stored
from patchwright_services.reports import describe_prediction, describe_run
from patchwright_services.requests import FolderRequest, PredictRequest, QueueRequest, Request
from patchwright_ui.qt.dialogs.files import ask_files, ask_folder, reveal, unused
from patchwright_ui.qt.dialogs.messages import confirm
from patchwright_ui.qt.map_area import MapArea
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.panels.prediction_files import PredictionFiles
from patchwright_ui.qt.panels.prediction_looks import PredictionLooks
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.predict_area import PredictAreaTool
from patchwright_ui.qt.tools.review import ReviewTool
from patchwright_ui.qt.widgets.basics import STRETCH, button, column, label, row, show_text
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Choice, Switch, display_all

_SCENE, _ALL, _VIEW, _AREA, _FOLDER = _PLACES = (
    "This scene",
    "All scenes",
    "This view",
    "An area that I draw",
    "A folder of images",
)
_DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}


class PredictPanel(QWidget):
    def __init__(self, session: Session, area: MapArea) -> None:
        super().__init__()
        self._session, self._map = session, area
        self._runs: list[Run] = []
        self._files: list[Path] = []
        self._saved = Path()
        self.model, self.place = QComboBox(), QComboBox()
        self.model.setToolTip("The run whose best model predicts.")
        self.model.activated.connect(self._model_picked)
        self.place.addItems(_PLACES)
        self.place.setToolTip("Each scene keeps its latest prediction. A folder's images go straight to files.")
        for box in (self.model, self.place):
            box.setFixedWidth(236)
        self.controls = JobControls(
            session, session.predicting, self._request, verb="Predict", symbol="play", obstacle=self._obstacle
        )
        self.notices = label("", "warning")
        self._reveal = button("Open the folder", lambda: reveal(self._saved), symbol="folder-open-outline")
        self.looks, self.files = (
            PredictionLooks(session, area.view.reviewer),
            PredictionFiles(session, area.view.reviewer, self.controls),
        )

        def edit(**changes: Any) -> None:
            session.adjust("prediction", **changes)

        switches = (Switch(PredictSpec, name, edit) for name in ("flips", "probabilities"))
        options = Fold("Prediction options", *switches, Choice(PredictSpec, "device", edit, _DEVICES))
        choices = (
            row(label(title, wrap=False), STRETCH, box) for title, box in (("Model", self.model), ("Where", self.place))
        )
        parts = options, self.controls, self.notices, self._reveal, self.looks, self.files
        self.setLayout(column(*choices, *parts, STRETCH, margin=12, spacing=8))
        area.tool(PredictAreaTool).drawn.connect(self._drawn)
        session.predicting.started.connect(self._clear)
        session.predicting.reported.connect(self._follow)
        session.prediction_changed.connect(lambda: display_all(options, session.prediction))
        display_all(options, session.prediction)
        self._clear()

    def list_runs(self, runs: list[Run]) -> None:
        """Newest first. A run that is new becomes the chosen one."""
        runs, chosen = [run for run in runs if run.best_model.exists()], self.model.currentData()
        is_new, self._runs = runs[:1] != self._runs[:1], runs
        self.model.clear()
        for run in runs:
            self.model.addItem(f"{run.title}, {describe_run(run)}", str(run.best_model))
        for path in self._files:
            self.model.addItem(f"{path.parent.name}/{path.name}", str(path))
        self.model.addItem("A model file…")
        self._choose(None if is_new else chosen)

    def _choose(self, path: str | None) -> None:
        self.model.setCurrentIndex(max(self.model.findData(path), 0) if path else 0)
        self._chosen = self.model.currentData()
        self.controls.enable()

    def _model_picked(self) -> None:
        def take(paths: list[Path]) -> None:
            self._files = list(dict.fromkeys([*self._files, *paths]))
            self.list_runs(self._runs)
            self._choose(str(paths[0]))

        if (picked := self.model.currentData()) is None:
            ask_files(self, "Choose a model", (".safetensors",), take)
        self._choose(picked or self._chosen)

    def _obstacle(self) -> str | None:
        if self.model.currentData() is None:
            return "Train a model first, or choose a model file."
        return None if self._session.project.scenes else "Add imagery first."

    def queue_request(self) -> QueueRequest:
        return QueueRequest(self._session.project.folder, self._session.settings, self._session.prediction.threshold)

    def _predict(self, scenes: tuple[Scene, ...], area: Any = None) -> Request | None:
        model, spec, source = Path(self.model.currentData()), self._session.prediction, self._map.view.reviewer.source
        request = PredictRequest(self.queue_request(), model, spec, scenes, area)
        header = source.record.header if isinstance(source, Stored) else None
        if (
            area is None
            or header is None
            or not header.whole
            or (header.model, header.flips) == (str(model), spec.flips)
        ):
            return request
        text = "Each scene keeps one prediction, and the review queue is made from those of one model."
        confirm(
            self,
            "Replace the whole scene's prediction with a part?",
            text,
            "Replace",
            lambda: self.controls.begin(request),
        )
        return None

    def _request(self) -> Request | None:
        place, scene = self.place.currentText(), self._session.scene
        if place == _AREA:
            self._map.tools[PredictAreaTool.title].trigger()
        elif place == _FOLDER:
            ask_folder(self, "Choose a folder of images", self._folder)
        elif scene:
            seen = shapely.box(*self._map.view.view).intersection(scene.outline)
            area = scene.to_world(seen, self._session.project.crs) if place == _VIEW else None
            return self._predict(self._session.project.scenes if place == _ALL else (scene,), area)
        return None

    def _drawn(self, area: Any) -> None:
        if obstacle := "Wait for the running prediction, or stop it." if self.controls.running else self._obstacle():
            self._session.told.emit(obstacle)
        elif scene := self._session.scene:
            self._map.tools[ReviewTool.title].trigger()
            self.controls.begin(self._predict((scene,), area))

    def _folder(self, images: Path) -> None:
        out = unused(self._session.project.folder / "exports" / f"{images.name}-predicted")
        self.controls.begin(FolderRequest(Path(self.model.currentData()), self._session.prediction, images, out))

    def _clear(self) -> None:
        show_text(self.notices, "")
        self._reveal.hide()

    def _follow(self, event: Event) -> None:
        if isinstance(event, Notice):
            show_text(self.notices, "\n\n".join([*self.notices.text().split("\n\n")[-2:], event.text]).strip())
        elif isinstance(event, Queued):
            self.controls.say(f"The review queue has {counted(event.entries, 'entry', 'entries')}.")
        elif isinstance(event, Predicted):
            self.controls.say("\n".join(describe_prediction(event, short=True)))
            if saved := event.polygons or next(iter(event.rasters), None):
                self._saved = saved.parent
                self._reveal.show()
