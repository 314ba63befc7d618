"""An even sample of a scene's pixels, read once and cached.

It gives the display stretch, the spectra of background candidates, and where nodata lies.
"""

import math
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from cachetools import LRUCache

from patchwright.arrays import Bools, Floats, Image, Ints
from patchwright.errors import NoValidPixel, PatchwrightError
from patchwright.files import replacing
from patchwright.imagery.cache import Shelf
from patchwright.imagery.picking import FileLayout, picked, spot_samples
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.progress import Cancel, OnEvent, Progress, ignore, never

#: Plans depend on the samples, so the version must change with how they are taken.
_shelf = Shelf("surveys", version=1, most_bytes=2 << 30)


@dataclass(frozen=True)
class Survey:
    #: File pixels between samples.
    step: int
    samples: Image
    valid: Bools
    #: False where the file has no way to mark nodata, so that none can lie between the samples.
    may_hold_nodata: bool
    #: (2, bands): the 2nd and 98th percentile of each band.
    value_range: Floats

    @classmethod
    def of(cls, step: int, samples: Image, valid: Bools, may_hold_nodata: bool) -> Self:
        samples[~valid] = 0
        rows = np.flatnonzero(valid)
        values = samples.reshape(valid.size, -1).take(rows[:: len(rows) // 20_000 + 1], axis=0)
        return cls(step, samples, valid, may_hold_nodata, np.percentile(values.astype(np.float64), [2, 98], axis=0))

    @cached_property
    def extremes(self) -> Floats:
        """(2, bands): the least and the greatest sample of each band."""
        values = self.samples[self.valid]
        return np.array([values.min(axis=0), values.max(axis=0)], np.float64)

    @cached_property
    def has_holes(self) -> bool:
        return not (self.valid.all() if any(self.valid.strides) else self.valid.flat[0])

    @cached_property
    def _invalid_sums(self) -> Image:
        return cv2.integral((~self.valid).view(np.uint8))

    def cells(self, scene: Scene, xy: Ints | Floats) -> Ints:
        """(column, row) of the sample under each point of the scene's grid; any shape ending in 2."""
        last = np.array(self.valid.shape[::-1]) - 1
        return np.asarray(np.clip((xy * (scene.scale / self.step)).astype(np.int64), 0, last))

    def nodata_share(self, scene: Scene, bounds: Ints) -> Floats:
        """The share of samples that are nodata in each of (n, 4) boxes on the scene's grid."""
        if not self.has_holes:
            return np.zeros(len(bounds))
        left, top = self.cells(scene, bounds[:, :2]).T
        right, bottom = self.cells(scene, bounds[:, 2:] - 0.5).T + 1
        sums = self._invalid_sums
        count = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(count / ((right - left) * (bottom - top)))


_recent: LRUCache[str, Survey] = LRUCache(
    512 << 20, getsizeof=lambda s: s.samples.nbytes + 5 * s.valid.size * s.has_holes
)
_lock = threading.Lock()


def survey(scene: Scene, reader: Reader, *, on_event: OnEvent = ignore, cancel: Cancel = never) -> Survey:
    """The survey of a scene's file. The first call decodes the file, or its overviews where it has them."""
    return _kept(_shelf.key(scene), partial(_take, scene, reader, on_event, cancel), cancel)


def glance(scene: Scene, reader: Reader) -> Survey:
    """What the screen goes by: the survey if that is quick to take, or else samples from a few places."""

    def take() -> Survey:
        samples, valid = spot_samples(layout, reader)
        if not valid.any():
            return survey(scene, reader)
        return Survey.of(layout.scene.width // valid.shape[1], samples, valid, reader.may_hold_nodata(scene))

    layout = FileLayout.of(scene, reader)
    return _kept(f"{_shelf.key(scene)}-glance", take, never) if layout.is_slow else survey(scene, reader)


def _kept(key: str, take: Callable[[], Survey], cancel: Cancel) -> Survey:
    with _shelf.making(key, cancel):
        with _lock:
            found = _recent.get(key)
        if found is None:
            path = _shelf.folder / f"{key}.arrays"
            if (found := _load(path)) is None:
                _save(path, found := take())
            with _lock:
                _recent[key] = found
    return found


def _take(scene: Scene, reader: Reader, on_event: OnEvent, cancel: Cancel) -> Survey:
    layout = FileLayout.of(scene, reader)
    area = layout.scene.width * layout.scene.height
    # Every 8th pixel, more densely in small scenes, and at most 4 million samples or 32 million values.
    most = min(4e6, 32e6 / len(scene.bands))
    step = max(math.ceil(math.sqrt(area / most)), min(8, math.ceil(math.sqrt(area / 60e3))))
    grid, done = layout.scene.resampled(step), 0
    samples = np.empty((grid.height, grid.width, len(scene.bands)), scene.dtype)
    valid = np.empty(samples.shape[:2], bool)
    for col, row, image, mask in picked(layout, step, reader, cancel):
        place = np.s_[row : row + len(mask), col : col + mask.shape[1]]
        samples[place], valid[place] = image, mask
        if layout.is_slow:
            on_event(Progress(f"Reading {scene.path.name}", done := done + mask.size, valid.size))
    if not valid.any():
        raise NoValidPixel(
            scene.path, "has no valid pixel: all of it is nodata", "Check its nodata value, or leave it out."
        )
    return Survey.of(step, samples, valid, reader.may_hold_nodata(scene))


def _load(path: Path) -> Survey | None:
    try:
        with path.open("rb") as file:
            step, masked, holed = np.load(file).tolist()
            value_range, samples = np.load(file), np.load(file)
            valid = np.load(file) if holed else np.broadcast_to(True, samples.shape[:2])
        os.utime(path)
    except (OSError, EOFError, ValueError):
        return None
    return Survey(step, samples, valid, bool(masked), value_range)


def _save(path: Path, found: Survey) -> None:
    """Plain arrays in a row, which load sooner than an archive. A cache that cannot be written only costs time."""
    with suppress(OSError, PatchwrightError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as new, new.open("wb") as file:
            facts = np.array([found.step, found.may_hold_nodata, found.has_holes])
            for array in (facts, found.value_range, found.samples, *[found.valid] * found.has_holes):
                np.save(file, array)
        _shelf.trim(path.stat().st_size)
