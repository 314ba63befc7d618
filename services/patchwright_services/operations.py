"""What each editing tool and command does, given finished input in the project's CRS."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from patchwright import edits
from patchwright.arrays import Floats, Shapes
from patchwright.errors import PatchwrightError
from patchwright.geometry import repaired, reproject
from patchwright.labels import shaping
from patchwright.labels.label_class import LabelClass
from patchwright.labels.table import LabelTable
from patchwright_services.desk import Desk
from patchwright_services.lens import Lens


def _missed(desk: Desk, subject: str, cause: str, remedy: str) -> PatchwrightError:
    if len(desk.selected):
        remedy += " While there is a selection, only that is changed; Esc clears it."
    return PatchwrightError(subject, cause, remedy)


def paint(desk: Desk, stroke: Any, first_dab: Any) -> None:
    """A stroke extends the shape of the current class that it starts on, and otherwise makes a new one."""
    rows = desk.reachable(first_dab)
    if desk.layer == "labels" and desk.current:
        rows = rows[rows.values == desk.current.value]
    if not len(rows):
        desk.add([stroke], "the brush stroke")
        return
    row = rows[np.argsort(shapely.distance(rows.shapes, first_dab.centroid), kind="stable")[:1]]
    old, more = shaping.valid(row.shapes[0]), desk.trimmed(stroke, sparing=row.ids)
    more = [part for part in more.geoms if part.intersects(old)]  # Nothing leaks out beyond a neighbour.
    if not all(old.covers(part) for part in more):
        desk.change("the brush stroke", row, [[shaping.joined([old, *more], desk.pixel)]])


def erase(desk: Desk, stroke: Any) -> None:
    rows, pixel = desk.targets(stroke), desk.pixel
    if not len(rows) and len(desk.selected):
        raise _missed(desk, "Eraser", "the stroke touches no selected shape", "Erase on one.")
    desk.change("erasing", rows, [shaping.cut_away(shape, stroke, pixel) for shape in rows.shapes])


def cut_hole(desk: Desk, ring: Any) -> None:
    ring = repaired(ring)
    rows = desk.topmost(desk.targets(ring)) if ring.area else LabelTable()
    shares = np.array([shaping.valid(shape).intersection(ring).area / ring.area for shape in rows.shapes]).round(6)
    row = rows[np.argsort(-shares, kind="stable")[:1]]
    if not len(row) or not (rest := shaping.cut_away(row.shapes[0], ring, desk.pixel)):
        raise _missed(desk, "Hole", "the ring lies in no shape", "Draw it inside one.")
    desk.change("the hole", row, [rest])


def split(desk: Desk, line: Floats) -> None:
    rows, pixel = desk.targets(shapely.LineString(line)), desk.pixel
    results = [shaping.split_by(shape, line, pixel) for shape in rows.shapes]
    if not any(results):
        raise _missed(desk, "Split", "the line cuts no shape in two", "Draw it right across one.")
    desk.change("splitting", rows, results)


def reshape(desk: Desk, line: Floats) -> None:
    """Of several shapes that the line would change, take the one that holds its ends, or else most of it."""
    path = shapely.LineString(line)
    rows = desk.targets(path)
    shapes = [shaping.valid(shape) for shape in rows.shapes]
    holds_ends = shapely.dwithin(shapes, shapely.points(line[[0, -1]])[:, None], desk.pixel / 100).all(axis=0)
    for row in np.lexsort((-shapely.length(shapely.intersection(shapes, path)), ~holds_ends)).tolist():
        if (result := shaping.reshaped(shapes[row], line, desk.pixel)) is not None:
            desk.change("reshaping", rows[row : row + 1], [[result]])
            return
    raise _missed(desk, "Reshape", "the line crosses no outline twice", "Start and end on the same side of one.")


def alter(desk: Desk, verb: str, rows: LabelTable, shapes: Any) -> None:
    """Give rows new outlines, which may cross themselves."""
    shapes = LabelTable.of(shapes, 0).shapes
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise PatchwrightError("The shape", "would lie off the globe", "Keep it on the imagery.")
    same, shapes = shapely.equals_identical(shapes, rows.shapes), [shaping.valid(shape) for shape in shapes]
    if not all(shape.area for shape in shapes):
        raise PatchwrightError("The shape", "would have no area", "Keep three corners, or delete the whole shape.")
    desk.change(verb, rows, [None if unchanged else [shape] for shape, unchanged in zip(shapes, same, strict=True)])


def simplified(lens: Lens, shapes: Shapes, tolerance_px: float) -> Shapes:
    """Shapes that lose no vertex are given back as they are."""
    plain = shapely.simplify(lens.scene.to_pixels(shapes, lens.crs), tolerance_px)
    fewer = shapely.get_num_coordinates(plain) < shapely.get_num_coordinates(shapes)
    return np.where(fewer, lens.from_pixels(plain), shapes)


def merge(desk: Desk) -> None:
    """The largest shape gives its id and class to the union."""
    rows = desk.require_selection("Merge", 2)
    rows = rows[np.argsort(-shapely.area(rows.shapes), kind="stable")]
    desk.change("merging", rows, [[shaping.joined(rows.shapes, desk.pixel)], *[[]] * (len(rows) - 1)], merges=True)


def fill_holes(desk: Desk) -> None:
    rows = desk.require_selection("Fill holes")
    filled = [(shaping.without_holes(shape), shape.area) for shape in rows.shapes]
    desk.change("filling holes", rows, [[shape] if shape.area > area * (1 + 1e-9) else None for shape, area in filled])


def delete(desk: Desk) -> None:
    desk.apply(desk.content.edit("deleting", layer=desk.layer, removed=desk.require_selection("Delete")))


def choose_class(desk: Desk, chosen: LabelClass) -> None:
    """The class of the selection, or with none, of the next shape."""
    if desk.layer == "labels" and len(rows := desk.selected):
        desk.require_open(chosen.name)
        desk.apply(edits.reclassify(desk.content, rows.ids, chosen.name))
    else:
        desk.draw_as(chosen.value)


def copied(desk: Desk) -> bytes:
    """The selection in a form that `paste` takes, in any project."""
    rows = desk.require_selection("Copy")
    names = {one.value: one.name for one in desk.content.classes}
    classes = [names[value] for value in rows.values.tolist()] if desk.layer == "labels" else None
    shapes = shapely.to_wkb(rows.shapes, hex=True).tolist()
    copy = {"crs": desk.content.crs, "classes": classes, "shapes": shapes, "from_model": rows.from_model.tolist()}
    return json.dumps(copy).encode()


def paste(desk: Desk, data: bytes, place: Callable[[Floats], Floats] = lambda middle: middle) -> None:
    """`place` says where the middle of the copied shapes is to go. They become the selection."""
    if not data:
        raise PatchwrightError("Paste", "no shapes have been copied", "Select some, and copy them first.")
    copy = json.loads(data)
    shapes = reproject(shapely.from_wkb(copy["shapes"]), copy["crs"], desk.content.crs)
    middle = shapely.total_bounds(shapes).reshape(2, 2).mean(axis=0)
    shift = place(middle) - middle
    shapes = shapely.transform(shapes, lambda xy: xy + shift)
    desk.select(desk.add(shapes, "pasting", copy["classes"], from_model=copy.get("from_model", False)))
