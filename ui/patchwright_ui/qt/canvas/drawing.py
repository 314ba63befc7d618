"""How each overlay draws one scene of a plan."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import shapely
from PySide6.QtGui import QColor

from patchwright.geometry import parts_of
from patchwright.sampling.background import buffer_px
from patchwright.sampling.spec import TRAIN
from patchwright_services.subject import Subject
from patchwright_ui.qt.canvas.sketch import Ink, Sketch
from patchwright_ui.qt.theme import SPLIT_COLOURS, SPLIT_NAMES

#: Whole, cut, too large and missed.
STATUS_COLOURS = ("#2ec4a0", "#ffb000", "#8f7bff", "#ff3b3b")
#: Viridis, for pixels in 1, 2, 3 to 4, 5 to 8, and more patches.
HEAT = (("1 patch", "#440154"), ("2", "#3b528b"), ("3–4", "#21918c"), ("5–8", "#5ec962"), ("9 or more", "#fff34d"))
_CYAN = "#2ee6ff"
FOOTPRINT, BACKGROUND, VETO = Ink("#d0ffffff"), Ink(_CYAN, 0.14, 1.2), Ink("#e01e1e", 0.15, 1.4, dashed=True)
CENTROID, CLUSTER, CANDIDATE = Ink("#e5383b"), Ink("#ff4fd8", width=1.6), Ink(_CYAN)
REJECTION, PROPOSAL = Ink("#1e9bff", 0.2, 1.6, dashed=True), Ink("#ffffff", 0, 1.2, dashed=True)
IGNORED_GROUND = Ink("#9b9b9b", 0.5, 1)
COMPLETE, BUFFER = Ink("#8ce000", 0.06, 2, dashed=True), Ink("#ff6a3d", 0.3, 0)


Draw = Callable[[Sketch, Subject], None]


def coverage(sketch: Sketch, subject: Subject) -> None:
    for status, indices, bounds in subject.by_status:
        fetch = partial(lambda picked, some: subject.labels.table.packed[picked[some]], indices)
        sketch.polygons_at(bounds, fetch, subject.labels.to_pixels, Ink(STATUS_COLOURS[status], 0.6, 1.4))


def split_tint(sketch: Sketch, subject: Subject) -> None:
    for ground in subject.grounds:
        if ground.split != TRAIN and ground.shape.area < subject.labels.scene.outline.area:
            sketch.polygons(parts_of(ground.shape), Ink(SPLIT_COLOURS[ground.split], 0.12, 0))


def split_borders(sketch: Sketch, subject: Subject) -> None:
    for ground in subject.grounds:
        colour = SPLIT_COLOURS[ground.split]
        # Set in a little, so that two splits that meet both show their colour.
        inner = ground.shape.buffer(-2 / sketch.zoom.max(), join_style="mitre")
        sketch.polygons(parts_of(inner), Ink(colour, 0, 2.6))
        seen = shapely.get_coordinates(shapely.clip_by_rect(ground.shape, *sketch.view))
        if len(seen) and np.ptp(seen[:, 0]) * sketch.zoom[0] > 70:
            sketch.tag(tuple(seen[np.argmin(seen.sum(axis=1))]), SPLIT_NAMES[ground.split], colour)


def buffer(sketch: Sketch, subject: Subject) -> None:
    """Where a background patch may not be centred, from the distance to the labels as drawn on a coarse grid."""
    if subject.plan.project.has_complete_areas:
        return
    reach = buffer_px(subject.plan.spec.patch_size_px)
    cell = max(2 / sketch.zoom.max(), reach / 200)
    corner = np.array(sketch.view[:2]) - reach
    columns, rows = np.ceil((np.array(sketch.view[2:]) + reach - corner) / cell).astype(int).tolist()
    area = (corner[0], corner[1], corner[0] + columns * cell, corner[1] + rows * cell)
    scratch, labels = Sketch(area, columns, rows), subject.labels
    scratch.polygons_at(labels.bounds, labels.table.packed.take, labels.to_pixels, Ink("#ffffff", 1, 0))
    free = np.frombuffer(scratch.finish().constBits(), np.uint32).reshape(rows, columns) == 0
    near = cv2.distanceTransform(free.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * cell <= reach
    left, top, right, bottom = (
        np.rint((np.array(labels.scene.outline.bounds) - np.tile(corner, 2)) / cell).astype(int).clip(0)
    )
    near[:top] = near[bottom:] = near[:, :left] = near[:, right:] = False
    sketch.raster(near, [QColor(0, 0, 0, 0), BUFFER.shade(BUFFER.fill)], area)


def heat(sketch: Sketch, subject: Subject) -> None:
    cover = np.add(*map(sketch.cover, subject.windows))
    levels = np.array([0, 1, 2, 3, 3, 4, 4, 4, 4, 5], np.uint8)[np.minimum(cover, 9).astype(np.uint8)]
    sketch.raster(levels, [QColor(0, 0, 0, 0), *(Ink(colour).shade(0.68) for _, colour in HEAT)])


def centroids(sketch: Sketch, subject: Subject) -> None:
    central, along_outlines = subject.anchors
    sketch.markers(along_outlines, Ink("#202020"), "dot", 2.4)
    sketch.markers(central, CENTROID, "dot", 3)


def clusters(sketch: Sketch, subject: Subject) -> None:
    centres, links = subject.merged
    sketch.lines(links, CLUSTER)
    sketch.markers(centres, CLUSTER, "diamond", 5)


def candidates(sketch: Sketch, subject: Subject) -> None:
    sketch.markers(subject.candidates, CANDIDATE, "cross", 3)


def background(sketch: Sketch, subject: Subject) -> None:
    plan, scene = subject.plan, subject.labels.scene
    near = plan.vetoes[shapely.intersects(plan.vetoes, scene.footprint(plan.project.crs))]
    sketch.polygons(scene.to_pixels(near, plan.project.crs), VETO)
    sketch.rectangles(subject.windows[1], BACKGROUND)


def footprints(sketch: Sketch, subject: Subject) -> None:
    sketch.rectangles(subject.windows[0], FOOTPRINT)
