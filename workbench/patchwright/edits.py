"""Edits of labels and classes. Each takes a project's content, and gives the edit for `Project.apply`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import distinct
from patchwright.errors import PatchwrightError
from patchwright.geometry import repaired
from patchwright.labels.classes import assign_classes, class_key
from patchwright.labels.content import Content, Edit
from patchwright.labels.label_class import LabelClass
from patchwright.labels.table import LabelTable
from patchwright.wording import listed

_LONGEST_NAME = 200


def find_class(content: Content, name: str) -> LabelClass:
    for one in content.classes:
        if class_key(one.name) == class_key(" ".join(name.split())):
            return one
    known = listed(one.name for one in content.classes) or "there is none yet"
    raise PatchwrightError("Class", f"'{name}' is not known", f"Choose one of the project's classes ({known}).")


def _clean(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise PatchwrightError("Class name", f"must have 1 to {_LONGEST_NAME} characters", "Type another.")
    return name


def _unused(content: Content, name: str, *, but: LabelClass | None = None) -> str:
    name = _clean(name)
    for one in content.classes:
        if one != but and class_key(one.name) == class_key(name):
            raise PatchwrightError(
                "Class name", f"'{one.name}' exists already", "Choose another name, or merge the two classes."
            )
    return name


def _rows(content: Content, ids: Iterable[int]) -> LabelTable:
    wanted = distinct(np.fromiter(ids, np.int64))
    rows = content.labels.with_ids(wanted)
    if len(rows) < len(wanted):
        missing = listed(np.setdiff1d(wanted, rows.ids).tolist())
        raise PatchwrightError("Labels", f"there is none with the id {missing}", "Take ids from project.labels.ids.")
    return rows


def add_labels(
    content: Content, shapes: Any, names: str | Sequence[str], *, verb: str = "drawing", from_model: Any = False
) -> Edit:
    """Add one polygon or several, in the project's CRS, under one class name or one each. New names make classes."""
    shapes = np.array(shapes, dtype=object, ndmin=1)
    names = [names] * len(shapes) if isinstance(names, str) else names
    if len(names) != len(shapes):
        raise PatchwrightError("Labels", "need one class name each", "Give one name, or as many as there are shapes.")
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise PatchwrightError("Labels", "have coordinates that are not numbers", "Check their CRS.")
    shapes = shapely.force_2d(shapes)
    polygonal = np.isin(shapely.get_type_id(shapes), (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON))
    for row in np.flatnonzero(~(polygonal & shapely.is_valid(shapes))):
        shapes[row] = repaired(shapes[row])
    if shapely.is_empty(shapes).any():
        raise PatchwrightError("Labels", "include a shape with no area", "Give polygons.")
    cleaned = {name: _clean(name) for name in set(names)}
    values, classes = assign_classes([cleaned[name] for name in names], content.classes, subject="Labels")
    edit = content.edit(
        verb, added=LabelTable.of(shapes, values, from_model=from_model), classes=(*content.classes, *classes)
    )
    return replace(edit, draws=True)


def delete_labels(content: Content, ids: Iterable[int]) -> Edit:
    return content.edit("deleting", removed=_rows(content, ids))


def reclassify(content: Content, ids: Iterable[int], name: str) -> Edit:
    rows, value = _rows(content, ids), find_class(content, name).value
    rows = rows[rows.values != value]
    return content.edit("the change of class", removed=rows, added=replace(rows, values=np.full(len(rows), value)))


def add_class(content: Content, name: str) -> Edit:
    _, classes = assign_classes([_unused(content, name)], content.classes, subject="Class")
    return content.edit("adding a class", classes=(*content.classes, *classes))


def _with_class(content: Content, verb: str, changed: LabelClass) -> Edit:
    return content.edit(verb, classes=tuple(changed if one.value == changed.value else one for one in content.classes))


def rename_class(content: Content, name: str, new_name: str) -> Edit:
    one = find_class(content, name)
    return _with_class(content, "renaming a class", replace(one, name=_unused(content, new_name, but=one)))


def recolour_class(content: Content, name: str, colour: str) -> Edit:
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise PatchwrightError("Colour", f"'{colour}' is not known", "Give it in the form #rrggbb.")
    return _with_class(content, "recolouring a class", replace(find_class(content, name), colour=colour.lower()))


def reorder_classes(content: Content, names: Sequence[str]) -> Edit:
    """Paint the classes in this order, so that the last is on top. Their mask values stay."""
    ordered = [find_class(content, name) for name in names]
    if sorted(ordered, key=lambda one: one.value) != list(content.classes):
        raise PatchwrightError("Class order", "must name each class once", "List all of the project's classes.")
    classes = tuple(replace(one, order=slot.value) for one, slot in zip(ordered, content.classes, strict=True))
    return content.edit("reordering classes", classes=classes)


def delete_class(content: Content, name: str, *, into: str | None = None) -> Edit:
    """Remove a class with its labels, or merge it `into` another."""
    one, table = find_class(content, name), content.labels.table
    rows, rest = table[table.values == one.value], tuple(other for other in content.classes if other != one)
    if into is None:
        return content.edit("deleting a class", removed=rows, classes=rest)
    if (heir := find_class(content, into)) == one:
        raise PatchwrightError("Class", f"'{name}' cannot be merged into itself", "Choose another class.")
    moved = replace(rows, values=np.full(len(rows), heir.value))
    return content.edit("merging classes", removed=rows, added=moved, classes=rest)
