"""Predicting image files into files, and a project's scenes into the project."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import shapely

from patchwright.errors import Cancelled, PatchwrightError, writing
from patchwright.files import PathName, PathNames, absolute, replace_file, short_names
from patchwright.imagery.adding import label_crs
from patchwright.imagery.scene import Scene
from patchwright.labels.adding import VectorOptions, read_on_scenes
from patchwright.labels.packing import unpacked
from patchwright.learning.predictor import Predictor, model_file
from patchwright.prediction.fitting import find_scenes
from patchwright.prediction.geotiffs import bounded_cache, require_whole
from patchwright.prediction.record import probabilities_path
from patchwright.prediction.saving import Saver, raster_paths
from patchwright.prediction.spec import PredictSpec
from patchwright.prediction.stored import record_path, stored_record
from patchwright.prediction.sweep import Sweep
from patchwright.progress import Cancel, OnEvent, Predicted, ignore, never
from patchwright.project import Project
from patchwright.wording import counted, listed

_PARTIAL = ".partial-"


def predict(
    model: PathName,
    images: PathNames,
    out: PathName,
    spec: PredictSpec | None = None,
    *,
    polygons: PathName | None = None,
    area: PathName | None = None,
    bands: Sequence[int] | None = None,
    nodata: float | None = None,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Predicted:
    """Write a GeoTIFF of class values on each image's own grid, and the objects of all as one file of `polygons`.

    `out` is a file for one image, or else a folder. `area` is a file of polygons, outside which nothing is predicted.
    """
    began, spec = time.monotonic(), spec or PredictSpec()
    predictor = Predictor(model_file(model), spec, on_event, cancel)
    if area and polygons and absolute(area) == absolute(polygons):
        raise PatchwrightError(area, "is both the area and the result", "Choose another name for the polygons.")
    with bounded_cache(), ExitStack() as stack:
        stacks = absolute(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchwright-")))
        scenes = find_scenes(predictor.card, images, stacks, bands=bands, nodata=nodata, on_event=on_event)
        files, crs, shape = [scene.path for scene in scenes], label_crs(scenes, scenes[0].crs), None
        if area:
            found = read_on_scenes([absolute(area)], scenes, crs, VectorOptions(), on_event=ignore, cancel=cancel)[0]
            shape = shapely.union_all(unpacked(found.shapes))
        rasters, names = dict(zip(scenes, raster_paths(files, absolute(out), spec), strict=True)), short_names(files)
        sweeps = _sweeps(predictor, scenes, shape, crs, subject=area or "")
        saver = Saver(stack, spec, absolute(polygons) if polygons else None, crs, on_event, cancel)
        for sweep, place in _numbered(sweeps):
            with _keeping(len(saver.rasters)), _scratch(rasters[sweep.scene]) as path:
                record = predictor.record(sweep, path, place=place)
                saver.save(record, names[sweep.scene.path], rasters[sweep.scene])
    on_event(result := saver.added_to(_result(predictor, sweeps, began)))
    return result


def predict_scenes(
    project: Project,
    model: PathName | None = None,
    spec: PredictSpec | None = None,
    *,
    scenes: Sequence[Scene] | None = None,
    area: Any = None,
    streaming: bool = False,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Predicted:
    """Predict these scenes or all, or their parts in a polygon of the project's CRS, by default with the latest run.

    Each scene keeps its latest prediction. One that this model has made of the whole scene is not made again.
    """
    began, spec = time.monotonic(), spec or project.prediction
    project.require_scenes()
    predictor = Predictor(model_file(model or project.folder), spec, on_event, cancel)
    sweeps = _sweeps(predictor, scenes or project.scenes, area, project.crs, subject="The area")
    if (bands := sweeps[0].scene.bands) != predictor.card.bands:
        predictor.warn(f"The model has learnt from bands {listed(predictor.card.bands)}, and gets {listed(bands)}.")
    with bounded_cache():
        for done, (sweep, place) in enumerate(_numbered(sweeps)):
            target = record_path(project, sweep.scene)
            if _is_stored(project, sweep, predictor.stamp):
                with writing(target):
                    target.touch()  # Its model is the one that has predicted last.
                continue
            with _keeping(done), _scratch(target) as path:
                predictor.record(sweep, path, place=place, streaming=streaming)
                probabilities_path(target).unlink(missing_ok=True)
                replace_file(path, target)
                if spec.probabilities:
                    replace_file(probabilities_path(path), probabilities_path(target))
    on_event(result := _result(predictor, sweeps, began))
    return result


def _sweeps(predictor: Predictor, scenes: Sequence[Scene], area: Any, crs: str, *, subject: PathName) -> list[Sweep]:
    sweeps = [sweep for scene in scenes if (sweep := predictor.sweep(scene, area, crs))]
    if not sweeps:
        raise PatchwrightError(subject, "covers no pixel of the imagery", "Give an area on it.")
    return sweeps


def _numbered(sweeps: Sequence[Sweep]) -> Iterator[tuple[Sweep, str]]:
    for number, sweep in enumerate(sweeps, 1):
        yield sweep, f" (scene {number:,} of {len(sweeps):,})" * (len(sweeps) > 1)


def _is_stored(project: Project, sweep: Sweep, stamp: str) -> bool:
    spec = sweep.spec
    with suppress(PatchwrightError, OSError):  # A damaged one is made again.
        if (record := stored_record(project, sweep.scene)) and not (spec.window_px or spec.overlap_px):
            require_whole(record.grid.path)
            lacking = spec.probabilities and not probabilities_path(record.grid.path).exists()
            return (record.header.stamp, record.header.flips, record.header.whole, lacking) == (
                stamp,
                spec.flips,
                True,
                False,
            )
    return False


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A name for a record, on the target's own disk: the system's temporary folder may be in memory."""
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        for left in target.parent.glob(f"{_PARTIAL}*/record.tif"):  # By a process that was killed.
            with suppress(OSError):
                if left.stat().st_mtime < time.time() - 24 * 3600:
                    shutil.rmtree(left.parent)
        with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=target.parent) as folder:
            yield Path(folder, "record.tif")


@contextmanager
def _keeping(finished: int) -> Iterator[None]:
    try:
        yield
    except PatchwrightError as error:
        if finished:
            kept = f"Kept the {counted(finished, 'scene')} that had been finished."
            error.remedy = kept if isinstance(error, Cancelled) else f"{error.remedy} {kept}"
        raise


def _result(predictor: Predictor, sweeps: Sequence[Sweep], began: float) -> Predicted:
    pixels = sum(round((sweep.area or sweep.scene.outline).area) for sweep in sweeps)
    return Predicted(
        predictor.device, len(sweeps), pixels, time.monotonic() - began, warnings=tuple(predictor.warnings)
    )
