"""Reading COCO annotations."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import shapely
from pycocotools import mask as rle

from patchwright.errors import PatchwrightError
from patchwright.geometry import apply, repaired, reproject
from patchwright.imagery.scene import Scene
from patchwright.labels.pairing import Pairing, require_one_each, require_size
from patchwright.labels.vector import Polygons, as_text
from patchwright.outlining import numbered, outlined
from patchwright.wording import counted, gist, listed

#: The field that a COCO file's classes are offered as.
CATEGORY = "category"


def read_coco(path: Path) -> dict[str, Any] | None:
    """None for any other file, such as GeoJSON, which is GDAL's to read."""
    try:
        text = path.read_bytes() if path.suffix.lower() == ".json" else b""
        data = json.loads(text)
    except OSError:
        return None
    except ValueError as error:
        if b'"annotations"' in text:
            raise _malformed(path, error) from error
        return None
    return data if isinstance(data, dict) and {"images", "annotations"} <= data.keys() else None


def _malformed(path: Path, error: Exception) -> PatchwrightError:
    cause = f"an entry lacks {error}" if isinstance(error, KeyError) else gist(error)
    return PatchwrightError(path, f"is not valid COCO ({cause})", "Export it again from the tool that made it.")


def _names(data: dict[str, Any]) -> list[str]:
    known = {str(one["id"]): one["name"] for one in data.get("categories", ())}
    return [as_text(known.get(str(one.get("category_id")), one.get("category_id"))) for one in data["annotations"]]


def categories(path: Path, data: dict[str, Any]) -> Counter[str]:
    try:
        return Counter(_names(data))
    except (KeyError, TypeError, AttributeError) as error:
        raise _malformed(path, error) from error


def coco_polygons(path: Path, data: dict[str, Any], scenes: Sequence[Scene], crs: str) -> Polygons:
    """Images are matched with scenes by name."""
    pairing, shapes, names, outcomes = Pairing(scenes), [], [], Counter[str]()
    try:
        images = {str(one["id"]): (one, PurePath(one["file_name"].replace("\\", "/"))) for one in data["images"]}
        found = {key: pairing.find(path.parent / name, path) for key, (_, name) in images.items()}
        require_one_each(path, ((images[key][1], scene) for key, scene in found.items() if scene))
        for key, (image, name) in images.items():
            if (scene := found[key]) and image.get("width") and image.get("height"):
                require_size(path, f"gives {name.name}", int(image["width"]), int(image["height"]), scene)
        for annotation, class_name in zip(data["annotations"], _names(data), strict=True):
            if (scene := found.get(str(annotation["image_id"]))) is None:
                outcomes["skipped {} on images that the project does not have"] += 1
                continue
            shape = _outline(annotation.get("segmentation"), path, scene)
            mended = shape if shape.is_valid else repaired(shape)
            if mended.is_empty:
                outcomes["skipped {} with no outline, or only a box"] += 1
                continue
            outcomes["repaired {}"] += mended is not shape
            shapes.append(reproject(apply(scene.transform, mended), scene.crs, crs))
            names.append(class_name)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _malformed(path, error) from error
    if not any(found.values()):
        cause = f"touches no scene: it is about {listed((name.name for _, name in images.values()), 3) or 'no image'}"
        raise PatchwrightError(path, cause, "Add those images first.")
    if not shapes:
        raise PatchwrightError(path, "holds no polygons, only boxes or nothing", "Export it with segmentations.")
    notes = [f"{path.name}: {text.format(counted(n, 'annotation'))}." for text, n in outcomes.items() if n]
    return Polygons(np.array(shapes, object), names, notes)


def _outline(segmentation: Any, path: Path, scene: Scene) -> Any:
    """In pixels, from lists of coordinates or from run lengths."""
    if not isinstance(segmentation, dict):
        lists = [segmentation] if segmentation and not isinstance(segmentation[0], list) else segmentation or ()
        rings = [np.array(ring, float).reshape(-1, 2) for ring in lists]
        if any(len(ring) > 2 and 0 < ring.max() < 1 for ring in rings):
            raise ValueError("coordinates lie between 0 and 1, and must be pixels")
        if not all(np.isfinite(ring).all() for ring in rings):
            raise ValueError("a coordinate is not a number")
        return shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings if len(ring) > 2])
    height, width = segmentation["size"]
    require_size(path, "has a mask of", width, height, scene)
    runs = rle.frPyObjects(segmentation, height, width) if isinstance(segmentation["counts"], list) else segmentation
    left, top, across, down = rle.toBbox(runs).astype(int).tolist()
    inside = np.ascontiguousarray(rle.decode(runs)[top : top + down, left : left + across])
    return shapely.MultiPolygon(
        list(outlined(numbered(inside), inside, inside, left, top).shapes) if inside.size else []
    )
