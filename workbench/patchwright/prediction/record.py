"""A scene's prediction as a file of evidence, from which the map, rasters, polygons and the review all read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from affine import Affine
from pydantic import BaseModel, ValidationError
from rasterio.errors import RasterioError
from rasterio.windows import Window

from patchwright.arrays import IGNORE, Bools, Floats
from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene, open_raster
from patchwright.labels.label_class import LabelClass
from patchwright.prediction.evidence import Evidence
from patchwright.prediction.geotiffs import TAG, new_geotiff
from patchwright.prediction.sweep import Sweep


class Header(BaseModel, frozen=True):
    #: The model file's path, and what tells that file from a later one.
    model: str
    stamp: str
    #: As the model knows them.
    classes: tuple[LabelClass, ...]
    flips: bool
    #: The grid in the project's terms, which the file itself lacks for an image with no CRS.
    crs: str
    transform: tuple[float, float, float, float, float, float]
    #: The image's pixels to one of the model's.
    scale: float
    #: Where only an area was predicted: as WKT in the record's pixels, its border within the scene.
    border: str | None

    @property
    def whole(self) -> bool:
        return self.border is None


def cropped(sweep: Sweep, path: Path) -> Scene:
    """The grid of a sweep's results: the image's own, within the bounds."""
    left, top, right, bottom = sweep.bounds
    transform = sweep.scene.transform @ Affine.translation(left, top)
    return Scene(path, sweep.scene.crs, transform, right - left, bottom - top, (1, 2, 3), "uint8")


def probabilities_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-probabilities{path.suffix}")


@dataclass(frozen=True)
class Record:
    grid: Scene
    header: Header

    @classmethod
    def open(cls, path: Path) -> Self:
        with open_raster(path) as file:
            try:
                header = Header.model_validate_json(file.tags()[TAG])
            except (KeyError, ValidationError) as error:
                raise PatchwrightError(path, "is not a stored prediction", "Predict the scene again.") from error
            return cls(
                Scene(path, header.crs, Affine(*header.transform), file.width, file.height, (1, 2, 3), "uint8"), header
            )

    @contextmanager
    def reader(self) -> Iterator["EvidenceReader"]:
        with open_raster(self.grid.path) as file:
            yield EvidenceReader(file, self.grid.path)


@dataclass(frozen=True)
class EvidenceReader:
    file: Any
    path: Path

    def read(self, window: Window, shape: tuple[int, int] | None = None) -> Evidence:
        """With a `shape`, the nearest pixels at that size."""
        try:
            return Evidence(self.file.read(window=window, out_shape=shape and (3, *shape)))
        except RasterioError as error:
            raise PatchwrightError(self.path, "is damaged", "Delete it, and predict the scene again.") from error


class RecordWriter:
    """Writes a sweep's pieces; where the settings ask for it, their probabilities go to a file beside the record."""

    def __init__(self, stack: ExitStack, sweep: Sweep, record: Record) -> None:
        self._sweep, grid, self._percent = sweep, record.grid, None
        self.is_empty = True
        plain = {"photometric": "minisblack", "zlevel": 1}
        self._file = stack.enter_context(new_geotiff(grid.path, grid, 3, note=record.header.model_dump_json(), **plain))
        if sweep.spec.probabilities:
            names = ("background", *sweep.card.class_names)
            self._percent = stack.enter_context(
                new_geotiff(
                    probabilities_path(grid.path), grid, len(names), note="probabilities", nodata=IGNORE, **plain
                )
            )
            self._percent.descriptions, self._percent.units = names, ("%",) * len(names)

    def write(self, col: int, row: int, probabilities: Floats, valid: Bools) -> Evidence:
        window = Window(col - self._sweep.bounds[0], row - self._sweep.bounds[1], *valid.shape[::-1])
        evidence = Evidence.of(probabilities, valid, self._sweep.card.class_values)
        self.is_empty = False
        self._file.write(evidence.planes, window=window)
        if self._percent:
            self._percent.write(np.where(valid, np.rint(100 * probabilities), IGNORE).astype(np.uint8), window=window)
        return evidence
