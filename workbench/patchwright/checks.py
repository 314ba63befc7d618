"""Finding faults in labels, and mending them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Ints, distinct
from patchwright.columns import Columns
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.geometry import repaired, whole_pixels
from patchwright.imagery.reader import Reader
from patchwright.imagery.survey import survey
from patchwright.labels import packing
from patchwright.labels.content import Content, Edit
from patchwright.labels.schema import LABELS
from patchwright.labels.shaping import mean_width, solid_parts, valid
from patchwright.labels.store import transaction
from patchwright.labels.table import LabelTable
from patchwright.progress import Cancel, never
from patchwright.project import Project

KINDS = ("invalid", "duplicate", "sliver", "overlap", "off_imagery")
INVALID, DUPLICATE, SLIVER, OVERLAP, OFF_IMAGERY = range(len(KINDS))
#: A single pixel has a mean width of a half.
_SLIVER_PX = 0.45
_ALIKE_IOU, _SAME_IOU = 0.9, 0.99


@dataclass(frozen=True, eq=False)
class Findings(Columns):
    """One row per fault, by kind and then by id."""

    #: Indices into `KINDS`.
    kind: Ints
    #: The id of the label that a fix changes, and of the one that it repeats or lies under, or else -1.
    label: Ints
    other: Ints
    #: Whether the fix needs nobody's judgement.
    safe: Bools
    #: Where to look, in the project's CRS.
    bounds: Floats
    #: The side of a pixel there, in units of that CRS.
    pixel: Floats


def _pixel_sides(project: Project) -> Floats:
    """For each label, the finest pixel of the scenes that show some of it; infinite if none does."""
    labels, crs = project.labels, project.crs
    sides = np.full(len(labels), np.inf)
    with Reader() as reader:
        for scene in project.scenes:
            footprint = scene.footprint(crs)
            rows = labels.tree.near(np.array([footprint.bounds]))[1]
            bounds = scene.bounds_to_pixels(labels.bounds[rows], crs)
            shown: Bools = np.asarray(
                (bounds[:, :2] >= 0).all(axis=1) & (bounds[:, 2:] <= (scene.width, scene.height)).all(axis=1)
            )
            shown[~shown] = shapely.intersects(shapely.make_valid(labels.shapes_at(rows[~shown])), footprint)
            rows, bounds = rows[shown], bounds[shown]
            with suppress(PatchwrightError):  # A file that is missing still has its footprint.
                if len(rows) and (samples := survey(scene, reader)).may_hold_nodata:
                    around = whole_pixels(bounds) + samples.step * np.array([-1, -1, 1, 1])
                    rows = rows[samples.nodata_share(scene, around) < 1]
            sides[rows] = np.minimum(sides[rows], scene.pixel_side(crs))
    return sides


def check_labels(project: Project, *, cancel: Cancel = never) -> Findings:
    """Invalid rings, duplicates, slivers, overlaps between classes, and labels off the imagery."""
    project = project.snapshot()
    project.require_scenes()
    labels, pixel = project.labels, _pixel_sides(project)
    off = np.isinf(pixel)
    pixel[off] = min(scene.pixel_side(project.crs) for scene in project.scenes)

    def alone(kind: int, rows: Ints, safe: Any) -> Findings:
        kinds, others, safes = (np.full(len(rows), value) for value in (kind, -1, safe))
        return Findings(kinds, labels.ids[rows], others, safes, labels.bounds[rows], pixel[rows])

    blocks = [np.arange(rows.start, rows.stop) for rows in packing.blocks(labels.packed)]
    found, mended = [alone(OFF_IMAGERY, np.flatnonzero(off), False)], labels.packed.copy()
    areas, covered = np.zeros((2, len(labels)))
    for rows in blocks:
        if cancel():
            raise Cancelled("Label checks")
        shapes = labels.shapes_at(rows)
        broken = ~shapely.is_valid(shapes)
        mended[rows[broken]] = shapes[broken] = [repaired(shape) for shape in shapes[broken]]
        areas[rows] = shapely.area(shapes)
        thin = rows[(mean_width(shapes) < _SLIVER_PX * pixel[rows]) & ~shapely.is_empty(shapes)]
        found += [alone(INVALID, rows[broken], True), alone(SLIVER, thin, areas[thin] < pixel[thin] ** 2 / 2)]
    for rows in blocks:
        if cancel():
            raise Cancelled("Label checks")
        found.append(_pairs(project.content, mended, areas, rows, pixel, covered))
    findings = Findings.joined(found)
    trims = np.flatnonzero(findings.kind == OVERLAP)
    findings.safe[trims] = covered[labels.locate(findings.label[trims])[0]] < _ALIKE_IOU
    _spare_own_fields(project, findings)
    return findings[np.lexsort((findings.other, findings.label, findings.kind))]


def _spare_own_fields(project: Project, findings: Findings) -> None:
    """Deleting a label is not safe if it alone holds something in a field that the user has added."""
    rows = np.flatnonzero(findings.safe & np.isin(findings.kind, (DUPLICATE, SLIVER)))
    with suppress(PatchwrightError), transaction(project.store_path) as store:
        own = store.own_fields(LABELS, distinct(np.append(findings.label[rows], findings.other[rows])))
        for row in rows if own else ():
            mine, others = (own.get(int(ids[row]), {}) for ids in (findings.label, findings.other))
            findings.safe[row] = all(value in (None, "", others.get(name)) for name, value in mine.items())


def _pairs(
    content: Content, mended: packing.Packed, areas: Floats, rows: Ints, pixel: Floats, covered: Floats
) -> Findings:
    """Adds to `covered` the share of each label that trimming would take."""
    labels = content.labels.table
    first, second = labels.tree.near(labels.bounds[rows])
    first, second = (side[rows[first] < second] for side in (rows[first], second))
    corners = labels.bounds[first], labels.bounds[second]
    common = np.minimum(*corners)[:, 2:] - np.maximum(*corners)[:, :2]
    larger = np.maximum(areas[first], areas[second])
    mixed = labels.values[first] != labels.values[second]
    likely = common.prod(axis=1) >= np.where(mixed, np.minimum(pixel[first] ** 2, larger / 2), _ALIKE_IOU * larger)
    first, second, mixed = first[likely], second[likely], mixed[likely]
    # The label to change is the one that is painted over, or else the later.
    swap = content.ranks[labels.values[first]] < content.ranks[labels.values[second]]
    label, other = np.where(swap, first, second), np.where(swap, second, first)
    shared = shapely.intersection(packing.unpacked(mended[label]), packing.unpacked(mended[other]))
    area, own = shapely.area(shared), areas[label]
    iou = area / np.maximum(own + areas[other] - area, 1e-300)
    alike = iou >= _ALIKE_IOU
    np.add.at(covered, label, area / np.maximum(own, 1e-300) * (mixed & ~alike))
    findings = Findings(
        kind=np.where(alike, DUPLICATE, OVERLAP),
        label=labels.ids[label],
        other=labels.ids[other],
        safe=~mixed & (iou >= _SAME_IOU),
        bounds=shapely.bounds(shared).reshape(-1, 4),
        pixel=pixel[label],
    )
    return findings[alike | (mixed & (area >= pixel[label] ** 2))]


def fix_findings(content: Content, findings: Findings) -> Edit:
    """Repair invalid rings, trim the lower of two overlapping labels, and delete the others that are at fault."""
    rows = content.labels.with_ids(distinct(np.append(findings.label, findings.other)))
    shapes = dict(zip(rows.ids.tolist(), map(valid, rows.shapes), strict=True))
    columns = (findings.kind, findings.label, findings.other, findings.pixel)
    for kind, label, other, pixel in zip(*(column.tolist() for column in columns), strict=True):
        if label not in shapes or (other >= 0 and (other not in shapes or shapes[other].is_empty)):
            continue
        if kind == OVERLAP:
            shapes[label] = shapely.MultiPolygon(list(solid_parts(shapes[label].difference(shapes[other]), pixel)))
        elif kind != INVALID:
            shapes[label] = shapely.Polygon()
    rows = rows[np.isin(rows.ids, findings.label)]
    outlines = [shapes[label] for label in rows.ids.tolist()]
    mended = LabelTable.of(outlines, rows.values, rows.ids, from_model=rows.from_model)
    return content.edit("fixing labels", removed=rows, added=mended[~shapely.is_empty(mended.shapes)])


def count_findings(findings: Findings) -> dict[str, int]:
    return dict(zip(KINDS, np.bincount(findings.kind, minlength=len(KINDS)).tolist(), strict=True))
