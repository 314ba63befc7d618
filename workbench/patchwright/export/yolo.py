"""YOLO segmentation: a line of coordinates for each object."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import yaml

from patchwright.arrays import Floats
from patchwright.export.items import Item
from patchwright.export.layout import Written, write_file
from patchwright.export.png import ColourPngs
from patchwright.export.spec import AUGMENTED
from patchwright.export.statistics import Statistics

#: Outlines lie this far inside the pixels' edges. Readers that cut coordinates down to whole pixels and fill up to
#: them, as OpenCV's do, then get the same mask as those that test pixel centres.
_INSET_PX = 0.01


class Yolo(ColourPngs):
    def path(self, item: Item, kind: str) -> str:
        return f"{kind}/{item.folder}/{item.name}{self.suffix}"

    def annotate(self, item: Item, root: Path) -> None:
        lines, indices = [], {one.value: index for index, one in enumerate(self.classes)}
        for value, parts in self.items.instances(item):
            for part in parts:
                xy = _one_ring(part) / len(item.patch.codes)
                lines.append(" ".join([str(indices[value]), *map("{:.7f}".format, xy.ravel().tolist())]) + "\n")
        write_file(root / "labels" / item.folder / f"{item.name}.txt", "".join(lines).encode())

    def finish(self, root: Path, written: Sequence[Written], statistics: Mapping[str, Statistics]) -> None:
        data: dict[str, Any] = {
            folder: f"images/{folder}" for folder in ("train", "val", "test") if folder in (*statistics, "val")
        }
        if AUGMENTED in statistics:
            data["train"] = [data["train"], f"images/{AUGMENTED}"]
        if "val" not in statistics:
            (root / "images" / "val").mkdir()
            self.notices.append("There is no validation patch, and YOLO's trainers need some.")
        data["names"] = dict(enumerate(one.name for one in self.classes))
        write_file(root / "data.yaml", yaml.safe_dump(data, sort_keys=False, allow_unicode=True, encoding="utf-8"))


def _inset(ring: Any) -> Floats:
    """The corners of a ring of pixel edges that has the object on its left."""
    xy = shapely.get_coordinates(ring)[:-1]
    headings = np.sign(np.roll(xy, -1, axis=0) - xy)
    normals = np.column_stack([-headings[:, 1], headings[:, 0]])
    return np.asarray(xy + _INSET_PX * np.sign(normals + np.roll(normals, 1, axis=0)))


def _one_ring(polygon: Any) -> Floats:
    """Each hole is joined to the edge above its top corner by a cut of no width, which crosses only the object."""
    ring, *holes = map(_inset, shapely.get_rings(shapely.orient_polygons(polygon)))
    for hole in sorted(holes, key=lambda hole: hole[:, 1].min()):
        hole = np.roll(hole, -np.lexsort(hole.T)[0], axis=0)
        x, y = hole[0] + (0.25, 0)  # Over the hole's first pixel, and beside its centre.
        ends = np.roll(ring, -1, axis=0)
        above = (np.minimum(ring[:, 0], ends[:, 0]) < x) & (np.maximum(ring[:, 0], ends[:, 0]) > x) & (ring[:, 1] < y)
        edge = int(np.where(above, ring[:, 1], -np.inf).argmax())
        cut = np.array([(x, ring[edge, 1]), (x, y)])
        around = hole if hole[-1, 1] == y else np.roll(hole, -1, axis=0)
        ring = np.concatenate([ring[: edge + 1], cut, around, cut[::-1], ring[edge + 1 :]])
    return ring
