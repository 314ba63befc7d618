"""Checking polygon files against a project's scenes and labels before anything is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from patchwright.arrays import Bools, Ints, Shapes
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.geometry import WGS84, apply, crs_name, is_known, is_pixels, reproject_points
from patchwright.imagery.scene import Scene
from patchwright.labels import packing
from patchwright.labels.coco import coco_polygons, read_coco
from patchwright.labels.pairing import Pairing
from patchwright.labels.table import LabelTable
from patchwright.labels.vector import Polygons, read_polygons
from patchwright.progress import Cancel, OnEvent, Progress, ignore, never
from patchwright.wording import counted


@dataclass(frozen=True)
class VectorOptions:
    """How to read polygon files."""

    #: The field that names each polygon's class.
    class_field: str | None = None
    #: Needed where a file has several polygon layers.
    layer: str | None = None
    #: Of a Shapefile's text, where the file itself does not say.
    encoding: str | None = None


def read_on_scenes(
    paths: Sequence[Path],
    scenes: Sequence[Scene],
    crs: str,
    options: VectorOptions,
    *,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> tuple[Polygons, Ints]:
    """All polygons, packed, and the file that each came from. Each file must touch a scene; a polygon need not."""
    footprints = np.array([scene.footprint(crs) for scene in scenes], dtype=object)
    shapes, names, notes, pairing = [], [], [], Pairing(scenes)
    for done, path in enumerate(paths):
        on_event(Progress(f"Reading {path.name}", done, len(paths)))
        found = _read(path, scenes, crs, options, pairing, alone=len(paths) == 1)
        touching = len(np.unique(shapely.STRtree(found.shapes).query(footprints, predicate="intersects")[1]))
        if not touching:
            raise PatchwrightError(
                path,
                f"touches no scene: its polygons lie around {_place(found.shapes, crs)}, "
                f"and {scenes[0].path.name} around {_place(footprints[:1], crs)}",
                "Add the imagery that they were drawn on, or check the file's CRS and the order of its axes."
                + " The imagery names no CRS: assign it in a GIS, or with --crs."
                * (not is_known(crs) and not is_pixels(crs)),
            )
        notes += found.notes
        if off := len(found.shapes) - touching:
            notes.append(f"{path.name}: kept {counted(off, 'polygon')} off the imagery, for scenes added later.")
        shapes.append(packing.packed(found.shapes))
        names += found.names
        if cancel():
            raise Cancelled(path)
    return Polygons(np.concatenate(shapes), names, notes), np.repeat(np.arange(len(paths)), list(map(len, shapes)))


def _read(
    path: Path, scenes: Sequence[Scene], crs: str, options: VectorOptions, pairing: Pairing, *, alone: bool
) -> Polygons:
    if data := read_coco(path):
        return coco_polygons(path, data, scenes, crs)
    found = read_polygons(path, crs, field=options.class_field, layer=options.layer, encoding=options.encoding)
    if not is_pixels(crs) or is_pixels(found.declared or ""):
        return found
    # Rows count downwards, which a GIS shows as negative.
    upwards = np.median(shapely.bounds(found.shapes)[:, 1::2]) < 0
    matrix = pairing.require(path, alone=alone).transform @ Affine.scale(1, -1 if upwards else 1)
    return replace(found, shapes=apply(matrix, found.shapes))


def _place(shapes: Shapes, crs: str) -> str:
    centre = np.median(shapely.bounds(shapes)[:, :2], axis=0, keepdims=True)
    longitude, latitude = reproject_points(centre, crs, WGS84)[0]
    if np.isfinite(latitude):
        return f"latitude {latitude:.4f}, longitude {longitude:.4f}"
    return f"{centre[0, 0]:.0f}, {centre[0, 1]:.0f} in {crs_name(crs)}"


def repeated(rows: LabelTable, files: Ints, labels: LabelTable) -> Bools:
    """Which rows the table or an earlier file already has, in any class: a second would hide the first."""
    found = np.zeros(len(rows), bool)
    for others, sources in ((labels, np.full(len(labels), -1)), (rows, files)):
        if len(others) and sources.min() < files.max(initial=0):
            new, old = others.tree.near(rows.bounds[:, [0, 1, 0, 1]])
            alike = (files[new] > sources[old]) & (rows.bounds[new] == others.bounds[old]).all(axis=1)
            new, old = new[alike], old[alike]
            for some in packing.blocks(rows.packed[new]):
                found[new[some][shapely.equals(rows.shapes_at(new[some]), others.shapes_at(old[some]))]] = True
    return found
