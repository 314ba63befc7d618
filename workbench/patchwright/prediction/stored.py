"""A project's predictions: the latest of each scene, in its folder `predictions`."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from patchwright.errors import PatchwrightError
from patchwright.files import PathName, absolute, short_names
from patchwright.imagery.scene import Scene, file_identity
from patchwright.prediction.classes import as_now
from patchwright.prediction.geotiffs import bounded_cache
from patchwright.prediction.record import Record
from patchwright.prediction.saving import Saver, raster_paths
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Cancel, Notice, OnEvent, Predicted, ignore, never
from patchwright.project import Project
from patchwright.wording import listed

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


def stored_records(project: Project, scenes: Sequence[Scene] | None = None) -> dict[Scene, Record]:
    """Of these scenes or of all; at least one."""
    records = {scene: record for scene in scenes or project.scenes if (record := stored_record(project, scene))}
    if not records:
        raise PatchwrightError(scenes[0].path if scenes else project.folder, "has no prediction", "Predict first.")
    return records


def of_latest_model(records: dict[Scene, Record]) -> dict[Scene, Record]:
    """Those of the model that has predicted last. Results are never mixed from several."""
    latest = max(records.values(), key=lambda record: record.grid.path.stat().st_mtime_ns)
    return {scene: record for scene, record in records.items() if record.header.stamp == latest.header.stamp}


def save_predictions(
    project: Project,
    out: PathName | None = None,
    spec: PredictSpec | None = None,
    *,
    polygons: PathName | None = None,
    scenes: Sequence[Scene] | None = None,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Predicted:
    """Write stored predictions as `predict` does, at any threshold and without running the model again."""
    began, spec, found = time.monotonic(), spec or project.prediction, stored_records(project, scenes)
    records, warnings = of_latest_model(found), []
    if older := listed(scene.name for scene in found if scene not in records):
        warnings.append(f"Left out {older}, which an earlier model has predicted.")
    if partly := listed(scene.name for scene, record in records.items() if not record.header.whole):
        warnings.append(f"Only a part of {partly} was predicted.")
    for text in warnings:
        on_event(Notice(text))
    names = short_names([scene.path for scene in records])
    rasters = raster_paths(list(names), absolute(out), spec) if out else [None] * len(records)
    target = absolute(polygons) if polygons else None
    crs = next(iter(records)).crs if len(records) == 1 else project.crs
    with bounded_cache(), ExitStack() as stack:
        saver = Saver(stack, spec, target, crs, on_event, cancel)
        for (scene, record), raster in zip(records.items(), rasters, strict=True):
            header = record.header.model_copy(update={"classes": as_now(record.header.classes, project.classes)})
            saver.save(replace(record, header=header), names[scene.path], raster)
    pixels = sum(record.grid.width * record.grid.height for record in records.values())
    result = saver.added_to(Predicted(None, len(records), pixels, time.monotonic() - began, warnings=tuple(warnings)))
    on_event(result)
    return result
