"""Writing a plan's patches as a data set, in any format."""

import os
import shutil
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from patchwright.arrays import IGNORE, UNVERIFIED
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.export.arcgis import ClassifiedTiles
from patchwright.export.coco import Coco
from patchwright.export.contact_sheet import contact_sheet
from patchwright.export.geotiff import GeoTiffs
from patchwright.export.items import Items
from patchwright.export.layout import Layout, Written, write_file
from patchwright.export.manifest import write_description, write_manifests
from patchwright.export.png import Pngs, png_bytes
from patchwright.export.spec import ExportSpec
from patchwright.export.statistics import Statistics
from patchwright.export.yolo import Yolo
from patchwright.files import MANIFEST_FILE, PathName, absolute, filling
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, Exported, Notice, OnEvent, Progress, ignore, never
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import MAX_PATCHES, SPLITS
from patchwright.wording import gigabytes

_LAYOUTS: dict[str, type[Layout]] = {
    "geotiff": GeoTiffs,
    "png": Pngs,
    "coco": Coco,
    "yolo": Yolo,
    "arcgis": ClassifiedTiles,
}
_CHUNK = 32
#: What PNG leaves of aerial imagery.
_PNG_SHARE = 0.8


def export_bytes(plan: PatchPlan, spec: ExportSpec) -> int:
    """About how much disk an export takes. Masks shrink to next to nothing."""
    scene, kind = plan.scenes[0], _LAYOUTS[spec.format]
    per_pixel: float = len(scene.bands) * np.dtype(scene.dtype).itemsize
    if issubclass(kind, Pngs):
        per_pixel = _PNG_SHARE * (per_pixel if kind.holds(scene) else 3)
    return round((len(plan) + spec.copies * len(plan.training_rows)) * (plan.spec.patch_size_px**2 * per_pixel + 2000))


def export_patches(
    plan: PatchPlan,
    folder: PathName,
    spec: ExportSpec | None = None,
    augment: AugmentSpec | None = None,
    *,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Exported:
    """Write a data set into a new or empty folder. `augment` makes the copies, and is by default the project's.

    A failed or cancelled export leaves nothing behind.
    """
    began, target, spec = time.perf_counter(), absolute(folder), spec or ExportSpec()
    plan.require_training_patches()
    with filling(target, last=MANIFEST_FILE) as root, PatchReader(plan, in_order=True) as reader:
        items = Items(reader, augment or plan.project.settings.augment, spec.copies)
        _require_room(items, spec, target)
        layout = _LAYOUTS[spec.format](items)
        for split in SPLITS if spec.format in ("geotiff", "png") else ():
            for kind in ("images", "masks"):
                (root / split / kind).mkdir(parents=True)
        written, statistics = _write_all(layout, spec, root, on_event, partial(_check, cancel, target))
        layout.finish(root, written, statistics)
        write_file(root / "contact-sheet.png", png_bytes(contact_sheet(items)))
        write_description(layout, spec, statistics, root)
        write_manifests(plan, written, root)
        _check(cancel, target)
        plan.settle_split()
    for text in layout.notices:
        on_event(Notice(text))
    counts, seconds = (len(plan), plan.by_split), time.perf_counter() - began
    on_event(
        result := Exported(
            target, target / MANIFEST_FILE, *counts, seconds, copies=items.copies, notices=tuple(layout.notices)
        )
    )
    return result


def _check(cancel: Cancel, target: Path) -> None:
    if cancel():
        raise Cancelled(target)


def _require_room(items: Items, spec: ExportSpec, target: Path) -> None:
    if len(items) > MAX_PATCHES:
        cause = f"would make {len(items):,} patches, and the limit is {MAX_PATCHES:,}"
        raise PatchwrightError("CP2M copies", cause, "Choose fewer.")
    # Half, since the estimate can be far too high for PNG and on a file system that compresses.
    if (needed := export_bytes(items.plan, spec)) / 2 > (free := shutil.disk_usage(target).free):
        cause = f"needs about {gigabytes(needed)}, and its disk has {gigabytes(free)} free"
        raise PatchwrightError(target, cause, "Choose another disk, or fewer patches.")


def _write_one(layout: Layout, spec: ExportSpec, root: Path, index: int) -> tuple[Written, Statistics]:
    item = layout.items[index]
    (image, mask), paths = layout.pixels(item), (layout.path(item, "images"), layout.path(item, "masks"))
    write_file(root / paths[0], layout.encode_image(item, image))
    write_file(root / paths[1], layout.encode_mask(item, mask))
    if spec.trust:
        trusted = ~np.isin(item.patch.codes, (UNVERIFIED, IGNORE))
        write_file(root / layout.path(item, "trust"), layout.encode_mask(item, trusted.view(np.uint8)))
    written = Written(*paths, item.folder, item.row, item.mosaicked, item.pasted, layout.annotate(item, root))
    return written, Statistics.of(image, item.patch.valid, mask)


def _write_all(
    layout: Layout, spec: ExportSpec, root: Path, on_event: OnEvent, check: Callable[[], None]
) -> tuple[list[Written], dict[str, Statistics]]:
    total, workers = len(layout.items), min(8, os.cpu_count() or 1)
    written: list[Written] = []
    statistics: dict[str, Statistics] = {}
    waiting: deque[Future[list[tuple[Written, Statistics]]]] = deque()

    def write(start: int) -> list[tuple[Written, Statistics]]:
        return [_write_one(layout, spec, root, index) for index in range(start, min(start + _CHUNK, total))]

    def collect(leave: int) -> None:
        while len(waiting) > leave:
            for one, own in waiting.popleft().result():
                written.append(one)
                statistics[one.folder] = statistics[one.folder] + own if one.folder in statistics else own
            on_event(Progress("Writing patches", len(written), total))
            check()

    with ThreadPoolExecutor(workers, thread_name_prefix="export") as pool:
        for start in range(0, total, _CHUNK):
            waiting.append(pool.submit(write, start))
            collect(workers)
        collect(0)
    return written, statistics
