"""From records to the files that users take away: class rasters and polygons."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from patchwright.arrays import IGNORE, Mask, Shapes
from patchwright.errors import Cancelled, PatchwrightError, writing
from patchwright.export.polygon_file import PolygonWriter, polygon_file
from patchwright.files import absolute, replacing, short_names
from patchwright.geometry import apply, is_known, reproject
from patchwright.imagery.strips import strips
from patchwright.labels.shaping import valid
from patchwright.outlining import Objects, whole_objects
from patchwright.prediction.geotiffs import is_prediction, new_geotiff
from patchwright.prediction.outlines import plain_tolerance_px, refined
from patchwright.prediction.record import Record, probabilities_path
from patchwright.prediction.separating import separated
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Cancel, OnEvent, Predicted, Progress

#: Of the polygons. No name is longer than a Shapefile allows.
FIELDS = {"class": object, "value": np.int32, "confidence": float, "area_m2": float, "scene": object}
_TIFF = (".tif", ".tiff")


def raster_paths(images: Sequence[Path], out: Path, spec: PredictSpec) -> list[Path]:
    """`out` itself for one image and a TIFF's name. Otherwise it is a folder, which mirrors those of the images."""
    if out.suffix.lower() in _TIFF and not out.is_dir():
        if len(images) > 1:
            raise PatchwrightError(out, f"is one file, and there are {len(images):,} images", "Give a folder instead.")
        paths = [out]
    elif out.is_file() or (out.suffix and len(images) == 1 and not out.is_dir()):
        raise PatchwrightError(out, "is neither a GeoTIFF's name nor a folder", "End the name with .tif.")
    else:
        places = [out / name for name in short_names(images).values()]
        paths = [place.with_suffix(".tif") for place in places]
        if len({str(path).casefold() for path in (*paths, *map(probabilities_path, paths))}) < 2 * len(paths):
            paths = [place.with_name(f"{place.name}.tif") for place in places]
    for path in [*paths, *(map(probabilities_path, paths) if spec.probabilities else ())]:
        if path.exists() and (absolute(path) in images or not (is_prediction(path) or not path.stat().st_size)):
            raise PatchwrightError(path, "already exists and is not an earlier prediction", "Choose another place.")
    return paths


class Saver:
    """Saves one record after another. The polygons of all share one file, which is whole when the stack closes."""

    def __init__(
        self, stack: ExitStack, spec: PredictSpec, polygons: Path | None, crs: str, on_event: OnEvent, cancel: Cancel
    ) -> None:
        self._spec, self._on_event, self._cancel = spec, on_event, cancel
        self.rasters: list[Path] = []
        self.probabilities: list[Path] = []
        multi = bool(spec.simplify_px or spec.squared)
        self._target = polygons
        self._writer: PolygonWriter | None = None
        if polygons:
            self._writer = stack.enter_context(
                polygon_file(polygons, "predictions", crs if is_known(crs) else None, FIELDS, multi=multi)
            )

    def save(self, record: Record, scene: str, raster: Path | None) -> None:
        if self._writer:
            self._polygons(record, scene, self._writer)
        if raster:
            with writing(raster):
                raster.parent.mkdir(parents=True, exist_ok=True)
            self._raster(record, raster)
            if self._spec.probabilities and (source := probabilities_path(record.grid.path)).exists():
                with replacing(target := probabilities_path(raster)) as partial:
                    shutil.copyfile(source, partial)
                    _drop_sidecars(target)
                self.probabilities.append(target)
            elif is_prediction(stale := probabilities_path(raster)):
                with writing(stale):
                    stale.unlink()

    def added_to(self, result: Predicted) -> Predicted:
        files = replace(result, rasters=tuple(self.rasters), probabilities=tuple(self.probabilities))
        return replace(files, polygons=self._target, objects=self._writer.count) if self._writer else files

    def _advance(self, task: str, done: int, total: int) -> None:
        if self._cancel():
            raise Cancelled("Prediction")
        self._on_event(Progress(task, done, total))

    def _raster(self, record: Record, path: Path) -> None:
        classes, windows = record.header.classes, strips(record.grid)
        colours = {one.value: (*bytes.fromhex(one.colour[1:]), 255) for one in classes}
        with replacing(path) as partial:
            with record.reader() as reader, new_geotiff(partial, record.grid, 1, note="classes", nodata=IGNORE) as file:
                file.write_colormap(1, {0: (0, 0, 0, 255), IGNORE: (0, 0, 0, 0)} | colours)
                file.update_tags(1, **{f"CLASS_{one.value}": one.name for one in classes})
                for done, window in enumerate(windows):
                    self._advance(f"Writing {path.name}", done, len(windows))
                    file.write(reader.read(window).classes(self._spec.threshold), 1, window=window)
            _drop_sidecars(path)
        self.rasters.append(path)

    def _polygons(self, record: Record, scene: str, writer: PolygonWriter) -> None:
        spec, grid, windows = self._spec, record.grid, strips(record.grid)
        names = {one.value: one.name for one in record.header.classes}
        with record.reader() as reader:

            def read() -> Iterator[tuple[Mask, Mask]]:
                for done, window in enumerate(windows):
                    self._advance(f"Outlining {scene}", done, len(windows))
                    evidence = reader.read(window)
                    yield evidence.objects(spec.threshold), evidence.confidence

            for found in filter(len, whole_objects(read())):
                objects = separated(found, reader, record.header.scale) if spec.separate else found
                shapes = self._refined(objects, record)
                corners = shapely.bounds(shapes)
                areas = shapely.area(shapes) * grid.extents_m((corners[:, :2] + corners[:, 2:]) / 2).prod(axis=0)
                kept = areas >= spec.min_area_m2
                columns = {
                    "class": [names[value] for value in objects.values[kept].tolist()],
                    "value": objects.values[kept],
                    "confidence": objects.confidence[kept].round(3),
                    "area_m2": areas[kept],
                    "scene": scene,
                }
                shapes = reproject(apply(grid.file_transform, shapes[kept]), grid.crs, writer.crs or grid.crs)
                writer.add(np.array([valid(shape) for shape in shapes], object) if writer.multi else shapes, columns)

    def _refined(self, objects: Objects, record: Record) -> Shapes:
        spec = self._spec
        if not (spec.simplify_px or spec.squared):
            return objects.shapes
        tolerance = spec.simplify_px or plain_tolerance_px(record.header.scale)
        shapes = objects.shapes.copy()
        # What is far too small to be kept need not be drawn well.
        for row in np.flatnonzero(objects.pixels * record.grid.pixel_size_m**2 > spec.min_area_m2 / 4):
            if self._cancel():
                raise Cancelled("Prediction")
            shapes[row] = refined(shapes[row], record.grid, tolerance, square=spec.squared)
        return shapes


def _drop_sidecars(path: Path) -> None:
    """A GIS keeps statistics and overviews beside a raster, and would show those of the one that is replaced."""
    for suffix in (".aux.xml", ".ovr"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
