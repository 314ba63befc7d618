"""The review queue as rows, for scripts and for a GIS."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from patchwright.export.polygon_file import polygon_file
from patchwright.files import PathName, absolute
from patchwright.labels.content import Content
from patchwright.review.queue import KINDS, Queue

_FIELDS = {"rank": np.int32, "kind": object, "class": object, "confidence": float, "label": np.int64, "in_patch": bool}


def count_kinds(queue: Queue) -> dict[str, int]:
    return dict(zip(KINDS, np.bincount(queue.entries.kind, minlength=len(KINDS)).tolist(), strict=True))


def _columns(queue: Queue, content: Content) -> dict[str, list[Any]]:
    entries = queue.entries
    return {
        "rank": list(range(1, len(queue) + 1)),
        "kind": [KINDS[kind] for kind in entries.kind.tolist()],
        "class": queue.class_names(content),
        "confidence": entries.confidence.round(3).tolist(),
        "label": entries.label.tolist(),
        "in_patch": entries.in_patch.tolist(),
    }


def listed_entries(queue: Queue, content: Content) -> list[dict[str, Any]]:
    """With `x` and `y`, a point in each outline."""
    x, y = shapely.get_coordinates(shapely.point_on_surface(queue.entries.shapes)).T.tolist()
    columns = _columns(queue, content) | {"x": x, "y": y}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def save_queue(queue: Queue, content: Content, path: PathName) -> Path:
    with polygon_file(absolute(path), "queue", queue.crs, _FIELDS, multi=True) as writer:
        writer.add(queue.entries.shapes, _columns(queue, content))
    return absolute(path)
