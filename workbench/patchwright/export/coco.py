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
from patchwright.geometry import burn


class Coco(ColourPngs):
    def annotate(self, item: Item, root: Path) -> list[dict[str, Any]]:
        """Polygons along the pixels' edges. They cannot have holes, so such an object is given as run lengths."""
        annotations = []
        for value, parts in self.items.instances(item):
            rings, owners = shapely.get_rings(parts, return_index=True)
            outline: Any = [shapely.get_coordinates(ring)[:-1].astype(int).ravel().tolist() for ring in rings]
            left, top, right, bottom = shapely.total_bounds(parts).astype(int).tolist()
            if len(owners) > len(parts):
                size = item.patch.codes.shape
                runs = rle.encode(np.asfortranarray(burn(parts, 0, 0, *size).view(np.uint8)))
                outline = {"size": size, "counts": runs["counts"].decode()}
            facts = {
                "bbox": [left, top, right - left, bottom - top],
                "area": int(shapely.area(parts).sum()),
                "iscrowd": 0,
            }
            annotations.append({"category_id": value, "segmentation": outline, **facts})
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
