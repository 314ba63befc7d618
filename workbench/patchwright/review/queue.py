"""The review queue, and which of its entries still wait for a decision."""

import time
import zipfile
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely
from pydantic import TypeAdapter

from patchwright.arrays import Bools, Floats, Ints, Shapes
from patchwright.columns import Columns
from patchwright.errors import PatchwrightError
from patchwright.files import replacing
from patchwright.geometry import reproject
from patchwright.labels.content import SETTLED, Content
from patchwright.labels.label_class import LabelClass
from patchwright.labels.layered import Layered
from patchwright.labels.table import LabelTable
from patchwright.prediction.classes import as_now, own_values
from patchwright.wording import gist

#: A probable object with no label, a label that the model cannot find, and one that it takes for another class.
KINDS = ("unlabelled", "not_found", "other_class")
UNLABELLED, NOT_FOUND, OTHER_CLASS = range(len(KINDS))
#: From this confidence on, an unlabelled object in a training patch comes before all other entries.
PROBABLE = 0.5
_ABOUT = TypeAdapter(tuple[str, tuple[LabelClass, ...], float, int, bool, int])
_SAME_IOU = 0.8


@dataclass(frozen=True, eq=False)
class Proposals(Columns):
    #: Indices into `KINDS`.
    kind: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    #: How sure the model is that the labels are wrong here, from 0 to 1.
    confidence: Floats = field(default_factory=lambda: np.empty(0))
    #: The model's class, by its own value; 0 for a label that it cannot find.
    value: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    #: The id of the label in question, or -1.
    label: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    #: Whether an unlabelled object lies in a training patch, which teaches it as background.
    in_patch: Bools = field(default_factory=lambda: np.empty(0, bool))
    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))

    @property
    def order(self) -> Ints:
        return np.lexsort((-self.confidence, ~(self.in_patch & (self.confidence >= PROBABLE))))


@dataclass(frozen=True, eq=False)
class Queue:
    """A snapshot, in rank order. Decisions are stored with the labels, so undo brings an entry back."""

    entries: Proposals
    #: Of the shapes.
    crs: str
    #: The model's.
    classes: tuple[LabelClass, ...]
    threshold: float
    #: How many entries of lower rank there was no room for.
    left_out: int = 0
    #: Whether the model is one of the project's. A class that only such a model has was removed on purpose.
    is_own: bool = False
    #: When it was made, in nanoseconds since 1970.
    made: int = field(default_factory=time.time_ns)

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return replace(self, entries=self.entries[rows])

    def in_crs(self, crs: str) -> Self:
        entries = replace(self.entries, shapes=reproject(self.entries.shapes, self.crs, crs))
        return self if crs == self.crs else replace(self, entries=entries, crs=crs)

    @cached_property
    def tree(self) -> Any:
        return shapely.STRtree(self.entries.shapes)

    def class_names(self, content: Content) -> list[str]:
        """For each entry, what the project calls the class that the model sees there."""
        own = {one.value: one for one in as_now(self.classes, content.classes)}
        return [own[value].name if value else "background" for value in self.entries.value.tolist()]

    def class_name(self, content: Content, row: int) -> str:
        return self[np.array([row])].class_names(content)[0]

    def is_open(self, content: Content) -> Bools:
        """False where the user has decided, or has drawn, changed or deleted the label meanwhile."""
        entries, waits = self.entries, np.zeros(len(self), bool)
        new = entries.kind == UNLABELLED
        shapes = entries.shapes[new]
        taken = sum(
            np.bincount(*_overlaps(shapes, layer)[:2], len(shapes)) for layer in (content.labels, content.reviewed)
        )
        own = own_values(self.classes, content.classes)
        waits[new] = taken < shapely.area(shapes) / 2

        doubted = entries[~new]
        labels = content.labels.with_ids(np.unique(doubted.label))
        rows, there = labels.locate(doubted.label)
        labels, doubted = labels[rows[there]], doubted[there]
        unchanged = _is_alike(labels.shapes, doubted.shapes) & (labels.values != own[doubted.value])
        row, _, other = _overlaps(labels.shapes, content.reviewed)
        unchanged[row[(other.values == SETTLED) & _is_alike(labels.shapes[row], other.shapes)]] = False
        waits[np.flatnonzero(~new)[there]] = unchanged
        waits[self.is_own & (entries.value > 0) & (own[entries.value] == 0)] = False
        return waits

    def save(self, path: Path) -> None:
        columns = {one.name: getattr(self.entries, one.name) for one in fields(Proposals)}
        shapes = shapely.GeometryCollection(list(columns.pop("shapes"))).wkb
        about = _ABOUT.dump_json((self.crs, self.classes, self.threshold, self.left_out, self.is_own, self.made))
        with replacing(path) as partial:
            np.savez(partial, about=np.frombuffer(about, np.uint8), shapes=np.frombuffer(shapes, np.uint8), **columns)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as file:
                columns = {one.name: file[one.name] for one in fields(Proposals)}
                columns["shapes"] = shapely.get_parts(shapely.from_wkb(columns["shapes"].tobytes()))
                return cls(Proposals(**columns), *_ABOUT.validate_json(file["about"].tobytes()))
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, shapely.errors.GEOSException) as error:
            raise PatchwrightError(path, f"cannot be read ({gist(error)})", "Refresh the queue.") from error


def _shared_area(first: Shapes, second: Shapes) -> Floats:
    return np.asarray(shapely.area(shapely.intersection(shapely.make_valid(first), shapely.make_valid(second))))


def _is_alike(first: Shapes, second: Shapes) -> Bools:
    alike = np.asarray(shapely.equals_identical(first, second))
    first, second = first[~alike], second[~alike]
    shared = _shared_area(first, second)
    alike[~alike] = shared > _SAME_IOU * (shapely.area(first) + shapely.area(second) - shared)
    return alike


def _overlaps(shapes: Shapes, layer: Layered) -> tuple[Ints, Floats, LabelTable]:
    """For each pair of a shape and a row of the layer that are near: the shape's index, the shared area, the row."""
    near = layer.near(shapely.total_bounds(shapes).tolist()) if len(shapes) else LabelTable()
    other, own = shapely.STRtree(shapes).query(near.shapes)
    return own, _shared_area(shapes[own], near.shapes[other]), near[other]
