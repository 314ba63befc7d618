"""An even sample of a scene's pixels, read once and cached.

It gives the display stretch, the spectra of background candidates, and where nodata lies.
"""

import hashlib
import math
import os
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from affine import Affine
from cachetools import LRUCache

from patchwright.arrays import Bools, Floats, Image, Ints
from patchwright.errors import Cancelled, NoValidPixel, PatchwrightError
from patchwright.files import cache_folder, replacing
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, file_identity
from patchwright.progress import Cancel, never

#: Part of the cache key: plans depend on the samples, so old ones must not outlive a change to how they are taken.
_VERSION = 1
_DISK_BYTES = 2 << 30
_STRIP_ROWS = 128


@dataclass(frozen=True)
class Survey:
    #: File pixels between samples.
    step: int
    samples: Image
    valid: Bools
    #: False where the file has no way to mark nodata, so that none can lie between the samples.
    may_hold_nodata: bool

    @cached_property
    def value_range(self) -> Floats:
        """(2, bands): the 2nd and 98th percentile of each band."""
        rows = np.flatnonzero(self.valid)
        values = self.samples.reshape(self.valid.size, -1).take(rows[:: len(rows) // 20_000 + 1], axis=0)
        return np.percentile(values.astype(np.float64), [2, 98], axis=0)

    @cached_property
    def extremes(self) -> Floats:
        """(2, bands): the least and the greatest sample of each band."""
        values = self.samples[self.valid]
        return np.array([values.min(axis=0), values.max(axis=0)], np.float64)

    @cached_property
    def _all_valid(self) -> bool:
        return bool(self.valid.all())

    @cached_property
    def _invalid_sums(self) -> Image:
        return cv2.integral((~self.valid).view(np.uint8))

    def cells(self, scene: Scene, xy: Ints | Floats) -> Ints:
        """(column, row) of the sample under each point of the scene's grid; any shape ending in 2."""
        last = np.array(self.valid.shape[::-1]) - 1
        return np.clip((xy * (scene.scale / self.step)).astype(np.int64), 0, last)

    def nodata_share(self, scene: Scene, bounds: Ints) -> Floats:
        """The share of samples that are nodata in each of (n, 4) boxes on the scene's grid."""
        if self._all_valid:
            return np.zeros(len(bounds))
        left, top = self.cells(scene, bounds[:, :2]).T
        right, bottom = self.cells(scene, bounds[:, 2:] - 0.5).T + 1
        sums = self._invalid_sums
        count = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(count / ((right - left) * (bottom - top)))


_recent: LRUCache[str, Survey] = LRUCache(512 << 20, getsizeof=lambda s: s.samples.nbytes + 5 * s.valid.size)
_lock = threading.Lock()


def survey(scene: Scene, reader: Reader, *, cancel: Cancel = never) -> Survey:
    """The survey of a scene's file. The first call decodes the file, or its overviews where it has them."""
    identity = (*file_identity(scene.path), scene.bands, scene.nodata, _VERSION)
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    with _lock:
        found = _recent.get(key)
    if found is None:
        path = cache_folder() / "surveys" / f"{key}.npz"
        found = _load(path)
        if found is None:
            found = _take(scene, reader, cancel)
            _save(path, found)
        with _lock:
            _recent[key] = found
    return found


def _take(scene: Scene, reader: Reader, cancel: Cancel) -> Survey:
    with reader.file(scene) as file:
        area = file.width * file.height
        grid = scene.transform @ Affine.scale(1 / scene.scale)
        scene = replace(scene, transform=grid, width=file.width, height=file.height, scale=1.0)
    # Every 8th pixel, more densely in small scenes, and at most 4 million samples or 32 million values.
    most = min(4e6, 32e6 / len(scene.bands))
    step = max(math.ceil(math.sqrt(area / most)), min(8, math.ceil(math.sqrt(area / 60e3))))
    grid = scene.resampled(step)
    strips = []
    for row in range(0, grid.height, _STRIP_ROWS):
        if cancel():
            raise Cancelled(scene.path)
        strips.append(reader.read(grid, 0, row, grid.width, min(_STRIP_ROWS, grid.height - row), nearest=True))
    samples, valid = (np.concatenate(parts) for parts in zip(*strips, strict=True))
    if not valid.any():
        raise NoValidPixel(
            scene.path, "has no valid pixel: all of it is nodata", "Check its nodata value, or leave it out."
        )
    samples[~valid] = 0
    return Survey(step, samples, valid, reader.may_hold_nodata(scene))


def _load(path: Path) -> Survey | None:
    try:
        with np.load(path) as file:
            found = Survey(int(file["step"]), file["samples"], file["valid"], bool(file["masked"]))
        path.touch()
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None
    return found


def _save(path: Path, found: Survey) -> None:
    """Cache a survey and drop the least recently used ones. A cache that cannot be written only costs time."""
    with suppress(OSError, PatchwrightError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            np.savez(partial, step=found.step, samples=found.samples, valid=found.valid, masked=found.may_hold_nodata)
        total = 0
        for entry in sorted(os.scandir(path.parent), key=lambda entry: -entry.stat().st_mtime):
            total += entry.stat().st_size
            if total > _DISK_BYTES:
                Path(entry).unlink()
