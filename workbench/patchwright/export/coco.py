"""COCO instance annotations: one JSON file for each split."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pycocotools import mask as rle

from patchwright.export.items import Item
from patchwright.export.layout import Written, write_file
from patchwright.export.png import ColourPngs
from patchwright.export.statistics import Statistics
from patchwright.outlining import numbered, outlined


class Coco(ColourPngs):
    def annotate(self, item: Item, root: Path) -> list[dict[str, Any]]:
        """Polygons along the pixels' edges. They cannot have holes, so such an object is given as run lengths."""
        annotations = []
        for value, (col, row), inside in self.items.instances(item):
            parts = outlined(numbered(inside), inside, inside, col, row).shapes
            outline: Any = [shapely.get_coordinates(part)[:-1].astype(int).ravel().tolist() for part in parts]
            if shapely.get_num_interior_rings(parts).any():
                whole = np.zeros(item.patch.codes.shape, np.uint8, order="F")
                whole[row : row + len(inside), col : col + inside.shape[1]] = inside
                outline = {"size": whole.shape, "counts": rle.encode(whole)["counts"].decode()}
            box = [int(col), int(row), *inside.shape[::-1]]
            annotations.append(
                {"category_id": value, "segmentation": outline, "bbox": box, "area": int(inside.sum()), "iscrowd": 0}
            )
        return annotations

    def finish(self, root: Path, written: Sequence[Written], statistics: Mapping[str, Statistics]) -> None:
        size = self.items.plan.spec.patch_size_px
        for folder in statistics:
            own = [(number, one) for number, one in enumerate(written, 1) if one.folder == folder]
            annotations = (annotation | {"image_id": number} for number, one in own for annotation in one.annotations)
            data = {
                "info": {"description": f"{self.items.plan.project.name}, {folder}"},
                "licenses": [],
                "images": [
                    {"id": n, "file_name": Path(one.image).name, "width": size, "height": size} for n, one in own
                ],
                "annotations": [annotation | {"id": number} for number, annotation in enumerate(annotations, 1)],
                "categories": [{"id": one.value, "name": one.name, "supercategory": ""} for one in self.classes],
            }
            write_file(
                root / "annotations" / f"instances_{folder}.json", json.dumps(data, separators=(",", ":")).encode()
            )
