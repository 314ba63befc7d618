"""The edits that accept or reject entries of the queue. Nothing else turns a proposal into a label."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from patchwright import edits
from patchwright.arrays import Ints
from patchwright.errors import PatchwrightError
from patchwright.geometry import repaired, reproject
from patchwright.labels.content import REJECTED, SETTLED, Content, Edit, Swap
from patchwright.labels.table import LabelTable
from patchwright.review.queue import NOT_FOUND, UNLABELLED, Queue
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN
from patchwright.sampling.stored import extend_split


def outline(content: Content, queue: Queue, row: int) -> Any:
    """The proposed outline, or that of the label in question as it is now."""
    if queue.entries.kind[row] == UNLABELLED:
        return reproject(queue.entries.shapes[row], queue.crs, content.crs)
    return _label(content, queue, row).shapes[0]


def _label(content: Content, queue: Queue, row: int) -> LabelTable:
    if not len(label := content.labels.with_ids(queue.entries.label[[row]])):
        raise PatchwrightError("Review", "the label of this entry has been deleted", "Go on to the next.")
    return label


def _noting(edit: Edit, *verdicts: tuple[Any, int]) -> Edit:
    shapes, values = zip(*verdicts, strict=True)
    return replace(edit, reviewed=Swap(added=LabelTable.of([repaired(shape) for shape in shapes], values)))


def accept(content: Content, queue: Queue, row: int, *, shape: Any = None, name: str | None = None) -> Edit:
    """The outline is right: add an unlabelled object, keep a label that was not found, or take the model's class.

    `shape` is a mended outline, and `name` another class.
    """
    kind, proposed = queue.entries.kind[row], outline(content, queue, row)
    name = name or (None if kind == NOT_FOUND else queue.class_name(content, row))
    if kind == UNLABELLED:
        edit = edits.add_labels(content, proposed if shape is None else shape, name or "", from_model=True)
        edit = replace(edit, name="accepting a proposal", draws=False)
        settled = [proposed] * (shape is not None)
        settled += [edit.labels.added.shapes[0]] * (name != queue.class_name(content, row))
        return _noting(edit, *((one, SETTLED) for one in settled)) if settled else edit
    old = _label(content, queue, row)
    name = name or next(one.name for one in content.classes if one.value == old.values[0])
    from_model = old.from_model | (kind != NOT_FOUND and name == queue.class_name(content, row))
    made = edits.add_labels(content, proposed if shape is None else shape, name, from_model=from_model)
    new = replace(made.labels.added, ids=old.ids)
    edit = content.edit("keeping a label" if kind == NOT_FOUND else "accepting a class", classes=made.after)
    return _noting(edit if old.holds(new)[0] else replace(edit, labels=Swap(old, new)), (new.shapes[0], SETTLED))


def reject(content: Content, queue: Queue, row: int, *, shape: Any = None) -> Edit:
    """There is no such object, and a label that was not found goes: the ground is background from now on.

    Where only the class is in question, the label keeps its own.
    """
    kind, proposed = queue.entries.kind[row], outline(content, queue, row)
    if kind not in (UNLABELLED, NOT_FOUND):
        value = _label(content, queue, row).values[0]
        name = next(one.name for one in content.classes if one.value == value)
        return replace(accept(content, queue, row, shape=shape, name=name), name="keeping a class")
    edit = content.edit("rejecting a proposal")
    if kind == NOT_FOUND:
        edit = content.edit("rejecting a label", removed=_label(content, queue, row))
    return (
        _noting(edit, (proposed, REJECTED)) if shape is None else _noting(edit, (shape, REJECTED), (proposed, SETTLED))
    )


def require_share(confidence: float) -> None:
    if not 0 <= confidence <= 1:
        raise PatchwrightError("Confidence", f"{confidence:g} is not from 0 to 1", "Write 90% as 0.9.")


def above(plan: PatchPlan, content: Content, queue: Queue, confidence: float) -> tuple[Ints, Ints]:
    """The open unlabelled objects of at least this confidence: those on training ground, and those held out."""
    require_share(confidence)
    plan.require_own_split()
    queue, regions = queue.in_crs(content.crs), plan.layout.regions
    rows = np.flatnonzero((queue.entries.kind == UNLABELLED) & (queue.entries.confidence >= confidence))
    rows = rows[queue[rows].is_open(content)]
    held, shapes = np.zeros(len(rows), bool), queue.entries.shapes[rows]
    region, entry = shapely.STRtree(shapes).query(regions.shapes, predicate="intersects")
    held[entry[regions.splits[region] != TRAIN]] = True
    return rows[~held], rows[held]


def accept_above(plan: PatchPlan, content: Content, queue: Queue, confidence: float) -> Edit:
    """Add all unlabelled objects of at least this confidence, except on held-out ground.

    The split of the ground that gets them is stored, or a later plan could hold out labels that nobody has looked at.
    """
    queue, rows = queue.in_crs(content.crs), above(plan, content, queue, confidence)[0]
    shapes, provisional = queue.entries.shapes[rows], plan.layout.provisional
    if not len(rows):
        return content.edit("accepting nothing")
    if len(touched := np.unique(provisional.tree.query(shapes, predicate="intersects")[1])):
        held = np.flatnonzero(provisional.splits != TRAIN)
        extend_split(plan.project, provisional[np.union1d(touched, held)])
    names = queue[rows].class_names(content)
    edit = edits.add_labels(content, shapes, names, verb="accepting many proposals", from_model=True)
    return replace(edit, draws=False)
