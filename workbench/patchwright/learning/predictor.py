"""A model file at work on scenes. Torch is loaded with the first window, so bad input is refused at once."""

from collections import deque
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from patchwright.arrays import Bools, Floats
from patchwright.errors import PatchwrightError
from patchwright.files import PROJECT_FILE, PathName, absolute
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, file_identity
from patchwright.labels.label_class import LabelClass
from patchwright.labels.store import transaction
from patchwright.learning.card import MODEL_REMEDY, read_card
from patchwright.learning.runs import Run, list_runs
from patchwright.prediction.evidence import Evidence
from patchwright.prediction.fitting import grid_for, unlike_bands
from patchwright.prediction.record import Header, Record, RecordWriter, cropped
from patchwright.prediction.spec import PredictSpec
from patchwright.prediction.sweep import Sweep
from patchwright.progress import Cancel, Notice, OnEvent, Progress, Streamed
from patchwright.wording import length

if TYPE_CHECKING:
    from patchwright.learning.inference import Inference

#: Of the preview that is streamed to the map.
_PREVIEW_PX = 12_000_000


def model_file(name: PathName) -> Path:
    """A model file, the best model of a run's folder, or that of a project's latest run."""
    path = absolute(name)
    if not path.exists():
        raise PatchwrightError(path, "does not exist", MODEL_REMEDY)
    if not path.is_dir():
        return path
    runs = [Run(path), *reversed(list_runs(path))]
    if found := next((run.best_model for run in runs if run.best_model.is_file()), None):
        return found
    raise PatchwrightError(path, "has no model", "Train one first." if (path / PROJECT_FILE).exists() else MODEL_REMEDY)


class Predictor:
    def __init__(self, model: Path, spec: PredictSpec, on_event: OnEvent, cancel: Cancel) -> None:
        self._model, self._spec, self._on_event, self._cancel = model, spec, on_event, cancel
        self.card = read_card(model)
        self.stamp = "{1}-{2}".format(*file_identity(model))
        self.device: str | None = None
        self.warnings: list[str] = []
        self._told: set[str] = set()

    @cached_property
    def _inference(self) -> "Inference":
        self._on_event(Progress("Loading the model"))
        from patchwright.learning.inference import Inference

        inference = Inference.of_file(self._model, self._spec)
        self.device = str(inference.hardware)
        return inference

    @cached_property
    def _classes(self) -> tuple[LabelClass, ...]:
        """With the first names that its run knew, which identify a class that has been renamed since."""
        card, run, first = self.card, Run(self._model.parent), {}
        if (run.folder / "settings.json").exists() and run.store_path.exists():
            with transaction(run.store_path) as store:
                first = {(one.value, one.name): one.first_name for one in store.classes()}
        rows = zip(card.class_values, card.class_names, card.class_colours, strict=True)
        return tuple(LabelClass(value, name, colour, value, first.get((value, name))) for value, name, colour in rows)

    def sweep(self, scene: Scene, area: Any = None, crs: str = "") -> Sweep | None:
        """Of a scene, or of its part in a polygon of a CRS; None if that misses it."""
        part = None if area is None else scene.clip(area, crs)
        if part is not None and part.area < 1:
            return None
        whole = part is None or part.area > scene.outline.area - 0.5
        return Sweep(self.card, self._spec, scene, grid_for(self.card, scene), None if whole else part)

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self._on_event(Notice(f"Warning: {text}"))

    def _look_over(self, sweep: Sweep) -> None:
        with Reader() as reader:
            if warning := unlike_bands(self.card, sweep.scene, reader):
                self.warn(warning)
        own, wanted = length(sweep.scene.pixel_size_m), length(self.card.pixel_size_m)
        sizes = f"Pixels of {own} are resampled to the model's {wanted}."
        if self.card.in_metres != bool(sweep.scene.file_crs):
            sizes = "The image or the model has no known pixel size, so the pixels are taken as they are."
        if (sweep.grid.scale != 1 or self.card.in_metres != bool(sweep.scene.file_crs)) and sizes not in self._told:
            self._told.add(sizes)
            self._on_event(Notice(sizes))

    def record(self, sweep: Sweep, path: Path, *, place: str = "", streaming: bool = False) -> Record:
        """Predict into a new file. `place` says which of several scenes this is."""
        self._look_over(sweep)
        inference, grid = self._inference, cropped(sweep, path)
        header = Header(
            model=str(self._model),
            stamp=self.stamp,
            classes=self._classes,
            flips=self._spec.flips,
            crs=grid.crs,
            transform=grid.transform[:6],
            scale=sweep.grid.scale,
            border=None if sweep.area is None else sweep.border.wkt,
        )
        record, total, done = Record(grid, header), sum(map(len, sweep.tiling.rows)), 0
        pieces: deque[Streamed] = deque()

        def advanced(windows: int = 1) -> None:
            nonlocal done
            done += windows
            while pieces:  # Callers get their events in their own thread.
                self._on_event(pieces.popleft())
            self._on_event(Progress(f"Predicting {sweep.scene.name}{place}", done, total))

        with inference.running(), ExitStack() as stack:
            writer = RecordWriter(stack, sweep, record)

            def sink(col: int, row: int, probabilities: Floats, valid: Bools) -> None:
                if not np.isfinite(probabilities[0].sum()):
                    cause = f"gives no numbers for {sweep.scene.path.name}"
                    raise PatchwrightError(
                        self._model, cause, "The file may be damaged: copy it again, or use another."
                    )
                evidence = writer.write(col, row, probabilities, valid)
                if streaming:
                    pieces.append(self._thinned(sweep, col, row, evidence))

            advanced(0)
            sweep.run(inference, sink, advanced=advanced, cancel=self._cancel)
            advanced(0)
        if writer.is_empty:
            where = "" if sweep.area is None else " in that area"
            self.warn(f"{sweep.scene.path.name} has no valid pixel{where}, so the result is all nodata.")
        return record

    def _thinned(self, sweep: Sweep, col: int, row: int, evidence: Evidence) -> Streamed:
        left, top, right, bottom = sweep.bounds
        step = int(np.ceil(np.sqrt((right - left) * (bottom - top) / _PREVIEW_PX)))
        planes = evidence.planes[:, (top - row) % step :: step, (left - col) % step :: step]
        window = -((left - col) // step), -((top - row) // step), planes.shape[2], planes.shape[1]
        return Streamed(sweep.scene.path, self._classes, sweep.bounds, step, window, planes.tobytes())
