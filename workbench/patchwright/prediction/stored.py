"""A project's predictions: the latest of each scene, in its folder `predictions`."""

import hashlib
import time
from contextlib import ExitStack
from pathlib import Path

from patchwright.errors import PatchwrightError
from patchwright.files import PathName, absolute
from patchwright.imagery.scene import Scene, file_identity
from patchwright.prediction.geotiffs import bounded_cache
from patchwright.prediction.record import Record
from patchwright.prediction.saving import Saver, raster_paths, short_names
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Cancel, OnEvent, Predicted, ignore, never
from patchwright.project import Project

PREDICTIONS = "predictions"


def record_path(project: Project, scene: Scene) -> Path:
    """Named after the image's grid and a sample of its bytes, so that it follows a move and not a change."""
    size = file_identity(scene.path)[1]
    key = hashlib.sha256(repr((size, scene.transform[:6], scene.bands, scene.nodata)).encode())
    try:
        with scene.path.open("rb") as file:
            for sixteenth in range(16):
                file.seek(size * sixteenth // 16)
                key.update(file.read(4096))
    except OSError as error:
        raise PatchwrightError(scene.path, f"cannot be read ({error.strerror})", "Check that you may.") from error
    return project.folder / PREDICTIONS / f"{scene.name[:60]}-{key.hexdigest()[:12]}.tif"


def stored_record(project: Project, scene: Scene) -> Record | None:
    path = record_path(project, scene)
    return Record.open(path) if path.exists() else None


def stored_records(project: Project, scenes: tuple[Scene, ...] | None = None) -> dict[Scene, Record]:
    """Of these scenes or of all; at least one."""
    records = {scene: record for scene in scenes or project.scenes if (record := stored_record(project, scene))}
    if not records:
        raise PatchwrightError(scenes[0].path if scenes else project.folder, "has no prediction", "Predict first.")
    return records


def save_predictions(
    project: Project,
    out: PathName | None = None,
    spec: PredictSpec | None = None,
    *,
    polygons: PathName | None = None,
    scenes: tuple[Scene, ...] | None = None,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Predicted:
    """Write stored predictions as `predict` does, at any threshold and without running the model again."""
    began, spec, records = time.monotonic(), spec or project.prediction, stored_records(project, scenes)
    names = short_names([scene.path for scene in records])
    rasters = raster_paths(list(names), absolute(out), spec) if out else [None] * len(records)
    target = absolute(polygons) if polygons else None
    crs = next(iter(records)).crs if len(records) == 1 else project.crs
    with bounded_cache(), ExitStack() as stack:
        saver = Saver(stack, spec, target, crs, on_event, cancel)
        for (scene, record), raster in zip(records.items(), rasters, strict=True):
            saver.save(record, names[scene.path], raster)
    pixels = sum(record.grid.width * record.grid.height for record in records.values())
    on_event(result := saver.added_to(Predicted(None, len(records), pixels, time.monotonic() - began)))
    return result
