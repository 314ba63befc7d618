"""A patch data set as georeferenced image and mask pairs."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from patchwright.arrays import IGNORE
from patchwright.errors import Cancelled
from patchwright.export.manifest import patch_paths, write_manifest
from patchwright.files import MANIFEST_FILE, PathName, absolute, filling
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, Exported, OnEvent, Progress, ignore, never
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import SPLITS

_CHUNK = 32


def export_bytes(plan: PatchPlan) -> int:
    """About how much disk an export takes: images are stored plain, and masks shrink to next to nothing."""
    scene = plan.scenes[0]
    return len(plan) * (plan.spec.patch_size_px**2 * len(scene.bands) * np.dtype(scene.dtype).itemsize + 2000)


def export_patches(
    plan: PatchPlan, folder: PathName, *, on_event: OnEvent = ignore, cancel: Cancel = never
) -> Exported:
    """Write `{train,val,test}/{images,masks}/ID.tif` and a manifest into a new or empty folder.

    A failed or cancelled export leaves nothing behind.
    """
    began = time.perf_counter()
    target = absolute(folder)
    plan.require_training_patches()
    paths = patch_paths(plan, ".tif")
    workers = min(8, os.cpu_count() or 1)
    with filling(target, last=MANIFEST_FILE) as partial, PatchReader(plan) as reader:
        for split in SPLITS:
            for kind in ("images", "masks"):
                (partial / split / kind).mkdir(parents=True)

        def write(start: int) -> int:
            rows = range(start, min(start + _CHUNK, len(plan)))
            with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True, GDAL_PAM_ENABLED=False):
                for row in rows:
                    _write_pair(reader, row, *(partial / path for path in paths[row]))
            return rows.stop

        pool = ThreadPoolExecutor(workers, thread_name_prefix="export")
        try:
            for done in pool.map(write, range(0, len(plan), _CHUNK)):
                on_event(Progress("Writing patches", done, len(plan)))
                if cancel():
                    raise Cancelled(target)
        finally:
            pool.shutdown(cancel_futures=True)
        write_manifest(plan, paths, partial)
        plan.settle_split()
    result = Exported(target, target / MANIFEST_FILE, len(plan), plan.by_split, time.perf_counter() - began)
    on_event(result)
    return result


def _write_pair(reader: PatchReader, index: int, image_path: Path, mask_path: Path) -> None:
    patches, patch = reader.plan.patches, reader[index]
    scene, size = reader.plan.scenes[patches.scene[index]], len(patch.codes)
    with reader.file(scene) as source:
        bands = [band - 1 for band in scene.bands]
        crs: CRS = source.crs
        nodata = source.nodata if scene.nodata is None else scene.nodata
        colour = [source.colorinterp[band] for band in bands[:3]] == [
            ColorInterp.red,
            ColorInterp.green,
            ColorInterp.blue,
        ]
        tags = {name: [getattr(source, name)[band] for band in bands] for name in ("scales", "offsets")}
    grid = {
        "driver": "GTiff",
        "width": size,
        "height": size,
        "crs": crs,
        "transform": scene.transform @ Affine.translation(*patches.origin[index].tolist()),
    }
    # Files are built in memory and written by Python: GDAL does not report a disk that fills as it closes one.
    # Naming the photometric interpretation stops GDAL from marking a fourth band as alpha.
    with MemoryFile() as memory:
        photometric = "RGB" if colour else "MINISBLACK"
        with memory.open(count=len(bands), dtype=scene.dtype, nodata=nodata, photometric=photometric, **grid) as file:
            file.write(patch.image.transpose(2, 0, 1))
            if set(tags["scales"]) != {1} or any(tags["offsets"]):
                file.scales, file.offsets = tags["scales"], tags["offsets"]
            if not patch.valid.all():
                file.write_mask(patch.valid)
        image_path.write_bytes(memory.getbuffer())
    with MemoryFile() as memory:
        with memory.open(count=1, dtype="uint8", nodata=IGNORE, compress="deflate", zlevel=1, **grid) as file:
            file.write(patch.mask, 1)
        mask_path.write_bytes(memory.getbuffer())
