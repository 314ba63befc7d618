"""Making the review queue from a project's stored predictions."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats, Ints
from patchwright.errors import Cancelled
from patchwright.geometry import apply, apply_bounds, boxes, reproject
from patchwright.imagery.scene import Scene
from patchwright.imagery.strips import strips
from patchwright.labels.content import Content
from patchwright.labels.placed import PlacedLabels
from patchwright.labels.shaping import mean_width
from patchwright.outlining import Objects
from patchwright.prediction.classes import own_values
from patchwright.prediction.geotiffs import bounded_cache
from patchwright.prediction.outlines import plain_tolerance_px, refined
from patchwright.prediction.record import Record
from patchwright.prediction.stored import PREDICTIONS, of_latest_model, stored_records
from patchwright.progress import Cancel, OnEvent, Progress, Queued, ignore, never
from patchwright.project import Project
from patchwright.review.comparing import Comparison, Tally
from patchwright.review.queue import NOT_FOUND, OTHER_CLASS, UNLABELLED, Proposals, Queue
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN

MOST_ENTRIES = 50_000
#: A label is not found when the model takes less than this share of it for any object.
_FOUND_SHARE = 0.2
#: In the model's pixels: anything smaller is beyond its sight.
_LEAST_PX = 16
#: Of a typical label's mean width. A prediction strays from an outline by about that much.
_FRINGE = 0.15
_LEAST_CONFIDENCE = 0.05


def queue_path(project: Project) -> Path:
    return project.folder / PREDICTIONS / "queue.npz"


def stored_queue(project: Project) -> Queue | None:
    """The latest that was made, with the entries that have been decided since."""
    return Queue.load(path).in_crs(project.crs) if (path := queue_path(project)).exists() else None


def find_proposals(
    plan: PatchPlan, *, threshold: float | None = None, on_event: OnEvent = ignore, cancel: Cancel = never
) -> Queue:
    """Hold the labels against the predictions of the model that has predicted last. The queue is stored too."""
    project, content = plan.project, plan.project.content
    threshold = project.prediction.overridden({"threshold": threshold}).threshold
    records = of_latest_model(stored_records(project))
    latest = next(iter(records.values())).header
    total, done = sum(len(strips(record.grid)) for record in records.values()), 0

    def advanced(count: int = 1) -> None:
        nonlocal done
        if cancel():
            raise Cancelled("Review")
        if count:
            on_event(Progress("Comparing with the labels", done, total))
        done += count

    own = own_values(latest.classes, content.classes)
    tally, best = Tally.of(len(project.labels)), _Best()
    with bounded_cache():
        for index, (scene, record) in enumerate(records.items()):
            sizes = _Sizes(content, scene, record.header.scale)
            comparison = Comparison(record, content, own, threshold, sizes.fringe_px)
            windows = _training_windows(plan, scene, record)
            for objects in comparison.unlabelled(tally, advanced):
                confidence = _confidence(objects, comparison.labels, sizes, own)
                in_patch = np.zeros(len(objects), bool)
                in_patch[windows.query(shapely.centroid(objects.shapes))[0]] = True
                none = np.full(len(objects), -1)
                found = Proposals(
                    np.full_like(none, UNLABELLED), confidence, objects.values, none, in_patch, objects.shapes
                )
                best.add(found[confidence >= _LEAST_CONFIDENCE], index)
    best.add(_doubted(content, tally, own), -1)
    (entries, sources), numbered = best.ranked(), list(records.values())
    for row in np.flatnonzero(sources >= 0).tolist():
        advanced(0)
        entries.shapes[row] = _in_world(entries.shapes[row], numbered[sources[row]], content.crs)
    is_own = (project.folder / "runs" / Path(latest.model).parent.name).is_dir()
    queue = Queue(_without_repeats(entries, sources), content.crs, latest.classes, threshold, best.left_out, is_own)
    queue = queue[queue.is_open(content)]
    queue.save(queue_path(project))
    on_event(Queued(len(queue)))
    return queue


class _Best:
    """The entries of highest rank so far, each with the index of its scene."""

    def __init__(self) -> None:
        self._entries, self._sources, self.left_out = [Proposals()], [np.empty(0, np.int64)], 0

    def add(self, entries: Proposals, source: int) -> None:
        self._entries.append(entries)
        self._sources.append(np.full(len(entries), source))
        if sum(map(len, self._sources)) > 1.5 * MOST_ENTRIES:
            self.ranked()

    def ranked(self) -> tuple[Proposals, Ints]:
        entries = Proposals.joined(self._entries)
        kept = entries.order[:MOST_ENTRIES]
        self.left_out += len(entries) - len(kept)
        self._entries, self._sources = [entries[kept]], [np.concatenate(self._sources)[kept]]
        return self._entries[0], self._sources[0]


class _Sizes:
    """How large the project's labels are, in a scene's pixels."""

    def __init__(self, content: Content, scene: Scene, scale: float) -> None:
        labels = content.labels.table
        labels = labels[:: len(labels) // 5000 + 1]
        pixel = scene.pixel_side(content.crs)
        #: By class value: the area below which an object is small for its class.
        self.small_px = np.full(256, _LEAST_PX * scale**2)
        widths = []
        for value in np.unique(labels.values).tolist():
            shapes = labels.shapes[labels.values == value]
            self.small_px[value] = max(np.percentile(shapely.area(shapes), 25) / pixel**2, self.small_px[value])
            widths.append(np.median(mean_width(shapes)) / pixel)
        self.fringe_px = round(np.clip(_FRINGE * min(widths, default=0), max(scale, 1), 12 * max(scale, 1)))


def _training_windows(plan: PatchPlan, scene: Scene, record: Record) -> shapely.STRtree:
    """In the record's pixels."""
    index, patches = plan.project.scenes.index(scene), plan.patches
    trained = plan.bounds[(patches.scene == index) & (patches.split == TRAIN)]
    bounds = apply_bounds(~record.grid.transform @ plan.scenes[index].transform, trained)
    on_record = (bounds[:, 2:] >= 0).all(axis=1) & (bounds[:, :2] <= (record.grid.width, record.grid.height)).all(
        axis=1
    )
    return shapely.STRtree(boxes(bounds[on_record]))


def _confidence(objects: Objects, labels: PlacedLabels, sizes: _Sizes, own: Ints) -> Floats:
    """The model's probability, less for what is small for its class or clings to labels: mostly their overhang."""
    size = objects.pixels / sizes.small_px[own[objects.values]]
    entry, label = labels.near(shapely.bounds(objects.shapes) + np.array([-2, -2, 2, 2]))
    distinct, which = np.unique(label, return_inverse=True)
    reaches = shapely.buffer(labels.pixels(distinct), 1.5)
    shapely.prepare(reaches)
    reaches, outlines = reaches[which], shapely.boundary(objects.shapes[entry])
    touches = shapely.intersects(reaches, outlines)
    entry, shared = entry[touches], shapely.length(shapely.intersection(outlines[touches], reaches[touches]))
    contact = np.minimum(np.bincount(entry, shared, len(objects)) / shapely.length(objects.shapes), 1)
    return np.asarray(objects.confidence * size / (size + 0.2) * (1 - contact / 2))


def _doubted(content: Content, tally: Tally, own: Ints) -> Proposals:
    """The labels, of classes that the model knows, of which it has seen most and which it does not agree with."""
    labels = content.labels.table
    seen = np.isin(labels.values, own) & (tally.pixels > tally.area / 2) & (tally.model_pixels >= _LEAST_PX)
    pixels = np.maximum(tally.pixels, 1)
    missed = tally.found < _FOUND_SHARE * pixels
    other = tally.others.max(axis=1).toarray().ravel() / pixels if len(labels) else pixels
    rows = np.flatnonzero(seen & (missed | (other > 0.4)))
    missed, size = missed[rows], tally.model_pixels[rows]
    background = tally.background[rows] / pixels[rows]
    share = np.where(missed, background, other[rows])
    confidence = share * size / (size + _LEAST_PX)
    value = np.where(missed, 0, tally.others[rows].toarray().argmax(axis=1))
    kind = np.where(missed, NOT_FOUND, OTHER_CLASS)
    return Proposals(kind, confidence, value, labels.ids[rows], np.zeros(len(rows), bool), labels.shapes_at(rows))


def _in_world(shape: Any, record: Record, crs: str) -> Any:
    plain = refined(shape, record.grid, plain_tolerance_px(record.header.scale))
    return reproject(apply(record.grid.transform, plain), record.grid.crs, crs)


def _without_repeats(entries: Proposals, sources: Ints) -> Proposals:
    """Overlapping scenes show an object twice."""
    later, earlier = shapely.STRtree(entries.shapes).query(entries.shapes)
    apart = (
        (later > earlier) & (sources[later] != sources[earlier]) & (np.minimum(sources[later], sources[earlier]) >= 0)
    )
    later, earlier = later[apart], earlier[apart]
    shared = shapely.area(shapely.intersection(*(shapely.make_valid(entries.shapes[n]) for n in (later, earlier))))
    return entries[np.bincount(later, shared, len(entries)) < shapely.area(entries.shapes) / 2]
