"""A prediction as the map shows it: while it streams in, and once it is stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from affine import Affine
from rasterio.windows import Window

from patchwright.arrays import IGNORE, Mask, is_object
from patchwright.imagery.scene import Scene
from patchwright.labels.content import Content
from patchwright.labels.label_class import LabelClass
from patchwright.labels.layered import Layered
from patchwright.labels.placed import place_labels
from patchwright.prediction.blending import Bounds
from patchwright.prediction.classes import as_now, own_values
from patchwright.prediction.evidence import Evidence
from patchwright.prediction.record import Record
from patchwright.progress import Streamed
from patchwright_services.tiles import Box

#: Names and colours, which colour-blind readers can tell apart.
ERRORS = (("Right", "#2f8bff"), ("False", "#ffa01a"), ("Missed", "#c2185b"))
UNCERTAINTY = (("Fairly sure", "#7e03a8"), ("Unsure", "#e66c5c"), ("A toss-up", "#f0f921"))
#: The error layer is not drawn for a view with more labels.
MOST_LABELS = 30_000
#: A colour as #rrggbb, and its share of the layer's opacity.
Shade = tuple[str, float]
_CLEAR: Shade = "#000000", 0


class Preview:
    """The pieces of one scene that have arrived so far."""

    def __init__(self, first: Streamed) -> None:
        self.scene, self.bounds, self.classes, self._step = first.scene, first.bounds, first.classes, first.step
        left, top, right, bottom = first.bounds
        self._planes = np.zeros(
            (3, math.ceil((bottom - top) / first.step), math.ceil((right - left) / first.step)), np.uint8
        )
        self.pieces = 0

    def add(self, piece: Streamed) -> None:
        col, row, width, height = piece.window
        self._planes[:, row : row + height, col : col + width] = np.frombuffer(piece.planes, np.uint8).reshape(
            3, height, width
        )
        self.pieces += 1

    def read(self, window: Window, shape: tuple[int, int]) -> Evidence:
        rows, cols = (
            ((start + (np.arange(count) + 0.5) * size / count) / self._step).astype(np.int64)
            for start, size, count in zip(
                (window.row_off, window.col_off), (window.height, window.width), shape, strict=True
            )
        )
        return Evidence(self._planes.take(rows, axis=1).take(cols, axis=2))


@dataclass(frozen=True)
class Stored:
    record: Record
    bounds: Bounds

    @classmethod
    def on(cls, scene: Scene, record: Record) -> Stored:
        left, top = (round(n) for n in ~scene.transform @ (record.grid.transform.c, record.grid.transform.f))
        return cls(record, (left, top, left + record.grid.width, top + record.grid.height))

    @property
    def classes(self) -> tuple[LabelClass, ...]:
        return self.record.header.classes

    def read(self, window: Window, shape: tuple[int, int]) -> Evidence:
        """The file is not kept open, or Windows would not let the next prediction replace it."""
        with self.record.reader() as reader:
            return reader.read(window, shape)


Source = Preview | Stored


@dataclass(frozen=True, eq=False)
class Sample:
    """A prediction within a view, at about the screen's resolution. A new threshold only colours it anew."""

    scene: Scene
    content: Content
    classes: tuple[LabelClass, ...]
    evidence: Evidence
    #: In the scene's pixels.
    bounds: Bounds

    @cached_property
    def labels(self) -> Mask | None:
        """Mask codes on the same grid; None if there are too many to draw."""
        (left, top, right, bottom), (height, width) = self.bounds, self.evidence.value.shape
        shift = Affine.translation(left, top) @ Affine.scale((right - left) / width, (bottom - top) / height)
        grid, content = (
            replace(self.scene, transform=self.scene.transform @ shift, width=width, height=height),
            self.content,
        )
        box = grid.footprint(content.crs).bounds
        if sum(map(len, content.labels.rows_near(box))) > MOST_LABELS:
            return None
        nearby = content.with_layers(lambda _, layer: Layered(layer.near(box)))
        return place_labels(grid, nearby).mask(0, 0, width, height)

    def coloured(self, layer: str, threshold: float) -> tuple[Mask, list[Shade]] | None:
        """Indices, and the shade of each. None for errors where the view has too many labels."""
        if layer == "uncertainty":
            sure = np.maximum(self.evidence.confidence, self.evidence.background) | ~self.evidence.valid * np.uint8(255)
            levels = np.digitize(np.arange(256) / 255, [0.95, 0.8, 0.62]).astype(np.uint8)
            shades = [(colour, weight) for (_, colour), weight in zip(UNCERTAINTY, (1, 1.5, 2), strict=True)]
            return np.asarray(cv2.LUT(sure, levels), np.uint8), [_CLEAR, *shades]
        objects = self.evidence.objects(threshold)
        if layer == "classes":
            colours = {one.value: one.colour for one in as_now(self.classes, self.content.classes)}
            return objects, [(colours[value], 1) if value in colours else _CLEAR for value in range(256)]
        if (labels := self.labels) is None:
            return None
        found, labelled = objects > 0, is_object(labels)
        right = labelled & (cv2.LUT(objects, own_values(self.classes, self.content.classes).astype(np.uint8)) == labels)
        indices = np.where(found, np.uint8(2) - right, np.uint8(3) * (labelled & self.evidence.valid))
        return indices * (labels != IGNORE), [_CLEAR, *((colour, 1.5) for _, colour in ERRORS)]


def prediction_key(source: Source | None, layer: str, now: Sequence[LabelClass]) -> Sequence[tuple[str, str]]:
    """The names and colours of what a layer of the prediction shows."""
    classes = [(one.name, one.colour) for one in as_now(source.classes, now)] if source else []
    return {"errors": ERRORS, "uncertainty": UNCERTAINTY}.get(layer, classes)


def sample(source: Source, scene: Scene, content: Content, view: Box, width_px: float) -> Sample | None:
    """None if the prediction is out of view."""
    step = max(1, int((view[2] - view[0]) / width_px))
    corner, end = np.reshape(source.bounds, (2, 2))
    low = np.maximum((np.array(view[:2]) - corner) // step * step, 0).astype(np.int64)
    high = np.minimum(np.ceil((np.array(view[2:]) - corner) / step) * step, end - corner).astype(np.int64)
    if (high <= low).any():
        return None
    width, height = np.ceil((high - low) / step).astype(int).tolist()
    evidence = source.read(Window(*low.tolist(), *(high - low).tolist()), (height, width))
    left, top, right, bottom = np.concatenate([corner + low, corner + high]).tolist()
    return Sample(scene, content, source.classes, evidence, (left, top, right, bottom))
