"""Saving predictions as GeoTIFFs and polygons."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.prediction.spec import PredictSpec
from patchwright_services.requests import SaveRequest
from patchwright_ui.qt.dialogs.files import ask_folder, ask_save
from patchwright_ui.qt.panels.job import JobControls
from patchwright_ui.qt.reviewer import Reviewer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label, row
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Number, Switch, display_all

_FORMATS = {"GeoPackage": ".gpkg", "GeoJSON": ".geojson", "Shapefile": ".shp"}


class PredictionFiles(QWidget):
    def __init__(self, session: Session, reviewer: Reviewer, controls: JobControls) -> None:
        super().__init__()
        self._session, self._reviewer, self._controls = session, reviewer, controls
        edit = partial(session.adjust, "prediction")
        self.scenes, self.format = QComboBox(), QComboBox()
        self.scenes.addItems(["This scene", "All predicted scenes"])
        self.scenes.activated.connect(self._show)
        self.format.addItems(list(_FORMATS))
        self.format.setFixedWidth(150)
        self.format.setToolTip("The kind of file that polygons are saved as.")
        self.scenes.setToolTip("Which predictions are saved.")
        self.raster, self.polygons = button("GeoTIFF…", self._save_raster), button("Polygons…", self._save_polygons)
        self.options = Fold(
            "Polygon options",
            row(label("Format", wrap=False), STRETCH, self.format),
            Number(PredictSpec, "min_area_m2", edit, unit="m²", decimals=1),
            Number(PredictSpec, "simplify_px", edit, step=0.5, unit="px", decimals=1),
            Switch(PredictSpec, "squared", edit),
            Switch(PredictSpec, "separate", edit),
        )
        self.setLayout(
            column(row(heading("Save"), STRETCH, self.scenes), row(self.raster, self.polygons), self.options)
        )
        for signal in (
            session.prediction_changed,
            reviewer.source_changed,
            session.predicting.started,
            session.predicting.finished,
        ):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        display_all(self, self._session.prediction)
        exists = self._reviewer.source or self.scenes.currentIndex()
        why = "Wait for the running job." if self._controls.running else "" if exists else "Predict this scene first."
        for one in (self.raster, self.polygons):
            allow(one, why, "Save the prediction at the present threshold.")

    def _begin(self, name: str, path: Path) -> None:
        session = self._session
        scenes = None if self.scenes.currentIndex() or session.scene is None else (session.scene,)
        self._controls.begin(SaveRequest(session.project.folder, session.prediction, scenes, **{name: path}))

    def _suggestion(self, suffix: str) -> Path:
        project, scene = self._session.project, self._session.scene
        return (
            project.folder
            / f"{project.name if self.scenes.currentIndex() or not scene else scene.name}-predicted{suffix}"
        )

    def _save_raster(self) -> None:
        if self.scenes.currentIndex():
            ask_folder(self, "Choose a folder for the GeoTIFFs", partial(self._begin, "out"))
        else:
            ask_save(self, "Save the prediction", self._suggestion(".tif"), partial(self._begin, "out"))

    def _save_polygons(self) -> None:
        suggestion = self._suggestion(_FORMATS[self.format.currentText()])
        ask_save(self, "Save the polygons", suggestion, partial(self._begin, "polygons"))
