"""The list of overlays, and how the legend shows each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor, QImage

from patchwright.arrays import Floats, Ints
from patchwright.geometry import boxes, parts_of
from patchwright.sampling.coverage import STATUSES
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import BACKGROUND_PATCH
from patchwright_ui.qt.canvas import drawing
from patchwright_ui.qt.canvas.drawing import STATUS_COLOURS, Draw
from patchwright_ui.qt.canvas.sketch import Ink, Sketch
from patchwright_ui.qt.theme import SPLIT_COLOURS, SPLIT_NAMES

#: A name, a colour and a count, listed under an overlay.
Entry = tuple[str, str, int | None]


@dataclass(frozen=True)
class Overlay:
    key: str
    title: str
    tip: str
    #: None for what is drawn from the labels as they are edited or from a prediction, and not from the plan.
    draw: Draw | None
    #: Draws the legend's symbol into a view from 0 to 18 each way.
    symbol: Callable[[Sketch], None]
    #: How many the whole project has.
    count: Callable[[PatchPlan], int | None] = lambda _: None
    entries: Callable[[PatchPlan], Sequence[Entry]] = lambda _: ()
    shown: bool = True
    #: Only the object-centric strategy uses it.
    object_only: bool = False
    #: It seldom changes with the plan, so it is drawn apart from those that do.
    still: bool = False
    #: A part of it that is drawn above every overlay.
    on_top: Draw | None = None

    def picture(self, pixel_ratio: float) -> QImage:
        """Its symbol, on a plate against which any of them shows in either theme."""
        sketch = Sketch((0, 0, 18, 18), 18, 18, pixel_ratio)
        sketch.image.fill(QColor("#39414f"))
        self.symbol(sketch)
        return sketch.finish()

    def applies(self, plan: PatchPlan | None) -> bool:
        return plan is None or plan.spec.strategy == "object" or not self.object_only


def _square(ink: Ink) -> Callable[[Sketch], None]:
    return lambda sketch: sketch.polygons(boxes(np.array([[3.5, 3.5, 14.5, 14.5]])), ink)


def _cluster_symbol(sketch: Sketch) -> None:
    sketch.lines(np.array([[1.0, 14, 17, 4]]), drawing.CLUSTER)
    sketch.markers(_MIDDLE, drawing.CLUSTER, "diamond", 5)


def _tally(values: Ints, length: int) -> list[int]:
    return list(np.bincount(values, minlength=length).tolist())


def _background_count(plan: PatchPlan) -> int:
    return int(np.count_nonzero(plan.patches.kind == BACKGROUND_PATCH))


_MIDDLE: Floats = np.array([[9.0, 9.0]])
#: As the legend lists them; the first is drawn on top.
OVERLAYS = (
    Overlay(
        "clusters",
        "Merged clusters",
        "Anchors closer than d_min, linked to the centre of the patch that they share.",
        drawing.clusters,
        _cluster_symbol,
        lambda plan: int(np.count_nonzero(plan.clusters.members > 1)),
        object_only=True,
    ),
    Overlay(
        "centroids",
        "Centroids",
        "Each object's anchor. Dark dots follow the outline of an object larger than a patch.",
        drawing.centroids,
        lambda sketch: sketch.markers(_MIDDLE, drawing.CENTROID, "dot", 3.5),
        lambda plan: int(np.count_nonzero(plan.anchors.number == 0)),
        object_only=True,
    ),
    Overlay(
        "footprints",
        "Patch footprints",
        "The patches that the strategy places, apart from chosen background.",
        drawing.footprints,
        _square(drawing.FOOTPRINT),
        lambda plan: len(plan) - _background_count(plan),
    ),
    Overlay(
        "background",
        "Background patches",
        "Chosen evenly across kinds of ground. Vetoed ones are dashed red.",
        drawing.background,
        _square(drawing.BACKGROUND),
        _background_count,
        object_only=True,
    ),
    Overlay(
        "candidates",
        "Background candidates",
        "The centres of all windows that could serve as background.",
        drawing.candidates,
        lambda sketch: sketch.markers(_MIDDLE, drawing.CANDIDATE, "cross", 4),
        lambda plan: int(np.count_nonzero(~plan.vetoed)),
        object_only=True,
    ),
    Overlay(
        "coverage",
        "Object coverage",
        "Whether one patch holds all of each object.",
        drawing.coverage,
        _square(Ink(STATUS_COLOURS[0], 0.6)),
        shown=False,
        entries=lambda plan: list(zip(STATUSES, STATUS_COLOURS, _tally(plan.coverage.status, 4), strict=True)),
    ),
    Overlay(
        "heat",
        "Heat map",
        "How many patches hold each pixel.",
        drawing.heat,
        _square(Ink(drawing.HEAT[2][1], 0.9)),
        shown=False,
        entries=lambda _: [(*level, None) for level in drawing.HEAT],
    ),
    Overlay(
        "buffer",
        "Background buffer",
        "No background patch is centred this close to a label. Complete areas need no buffer.",
        drawing.buffer,
        _square(Ink(drawing.BUFFER.colour, 0.6, 0)),
        shown=False,
        still=True,
        object_only=True,
    ),
    Overlay(
        "polygons",
        "Polygons",
        "The labels, by class (H).",
        None,
        _square(Ink("#ffd23f", 0.3, 1.4)),
        lambda plan: len(plan.project.labels),
        entries=lambda plan: [(c.name, c.colour, plan.project.labels.count(c.value)) for c in plan.project.classes],
    ),
    Overlay(
        "complete",
        "Complete areas",
        "Ground marked as fully labelled: what has no polygon there is background. Grey is what a mask says to ignore.",
        None,
        _square(drawing.COMPLETE),
        lambda plan: len(parts_of(plan.project.complete)),
    ),
    Overlay(
        "queue",
        "Review queue",
        "Where the model takes the labels to be wrong. They are not labels until you accept them.",
        None,
        _square(drawing.PROPOSAL),
        shown=False,
    ),
    Overlay(
        "prediction",
        "Prediction",
        "The scene's latest prediction, as the Review tab shows it.",
        None,
        _square(Ink("#ffd23f", 0.7, 0)),
        shown=False,
    ),
    Overlay(
        "rejected",
        "Rejected proposals",
        "Where a model saw an object and you did not. Each is trusted background, and gets a background patch.",
        None,
        _square(drawing.REJECTION),
        lambda plan: len(plan.project.content.rejected),
    ),
    Overlay(
        "split",
        "Split",
        "Ground for training, validation and test, with the number of patches on each.",
        drawing.split_tint,
        _square(Ink(SPLIT_COLOURS[1], 0.2, 2)),
        on_top=drawing.split_borders,
        still=True,
        entries=lambda plan: list(zip(SPLIT_NAMES, SPLIT_COLOURS, _tally(plan.patches.split, 3), strict=True)),
    ),
)
