"""From a plan to the arrays that a model is trained and scored on. No torch, so the preview can use it too."""

import threading
from typing import Any

import cv2
import numpy as np
import shapely
from cachetools import LRUCache

from patchwright.arrays import BACKGROUND, IGNORE, UNVERIFIED, Floats, Ints, is_object
from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.geometry import burn, parts_of
from patchwright.patches import Patch, PatchReader
from patchwright.sampling.ground import members
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN
from patchwright.wording import listed

#: Whoever drew an outline also saw that the ground just outside it is not the object.
_TRUSTED_RING = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_SCORING_TILE_PX = 512
_WARPABLE = ("uint8", "uint16", "int16", "float32")


def model_input(patch: Patch, focus: tuple[int, int] | None = None) -> Sample:
    """A patch as a model gets it: nodata holds the mean of the rest, and a 4 px ring round labels is trusted."""
    image, codes, valid = patch.image, patch.codes.copy(), patch.valid
    if not valid.all():
        image = image.copy()
        image[~valid] = image[valid].mean(axis=0, dtype=np.float64) if valid.any() else 0
    near = cv2.dilate(is_object(codes).view(np.uint8), _TRUSTED_RING) > 0
    codes[near & (codes == UNVERIFIED)] = BACKGROUND
    return Sample(image if image.dtype.name in _WARPABLE else image.astype(np.float32), codes, focus)


def patch_input(reader: PatchReader, row: int) -> Sample:
    """One patch of the plan as a model gets it, before augmentation."""
    patches = reader.plan.patches
    x, y = (patches.focus[row] - patches.origin[row]).tolist()
    return model_input(reader[row], (x, y) if patches.focus[row, 0] >= 0 else None)


def default_paste_classes(plan: PatchPlan) -> tuple[int, ...]:
    """The classes whose median training object fits in half a patch, which is the size of a donor."""
    pieces = plan.layout.pieces
    rows = np.flatnonzero((plan.layout.ground_split[pieces.ground] == TRAIN) & pieces.visible)
    lengths = (pieces.box[rows, 2:] - pieces.box[rows, :2]).max(axis=1)
    half = plan.spec.patch_size_px / 2
    return tuple(value for value, some in members(pieces.value[rows]) if np.median(lengths[some]) <= half)


class PlanData:
    """A plan's training samples and held-out tiles, behind one bounded cache. Any thread may use it."""

    def __init__(self, reader: PatchReader, *, cache_bytes: int = 2 << 30) -> None:
        self.plan = reader.plan
        self._reader = reader
        self._rows = self.plan.training_rows
        self._cache: LRUCache[object, Sample] = LRUCache(cache_bytes, lambda s: s.image.nbytes + s.mask.nbytes)
        self._lock = threading.Lock()

    def _cached(self, key: int | tuple[int, ...]) -> Sample:
        with self._lock:
            sample = self._cache.get(key)
        if sample is None:
            sample = patch_input(self._reader, key) if isinstance(key, int) else self._read_tile(*key)
            with self._lock:
                if self._cache.getsizeof(sample) <= self._cache.maxsize:
                    self._cache[key] = sample
        return sample

    def training_sample(self, index: int) -> Sample:
        return self._cached(int(self._rows[index]))

    def feed(self, spec: AugmentSpec) -> Feed:
        """Partners and donors come from the training split alone."""
        classes = default_paste_classes(self.plan) if spec.paste_classes is None else spec.paste_classes
        known = [one.value for one in self.plan.project.classes]
        if not set(classes) <= set(known):
            raise PatchwrightError(
                "Pasted classes", f"{listed(classes)} are not all class values", f"Choose from {listed(known)}."
            )
        return Feed(self.training_sample, len(self._rows), spec, classes, self.plan.spec.seed)

    def band_statistics(self) -> tuple[Floats, Floats]:
        """Mean and deviation of each band, over valid pixels of up to 200 training patches."""
        count = len(self._rows)
        step = max(1, self.plan.spec.patch_size_px // 64)
        samples = map(self.training_sample, range(0, count, count // 200 + 1))
        pixels = np.concatenate([s.image[::step, ::step][s.mask[::step, ::step] != IGNORE] for s in samples])
        if not len(pixels):
            raise PatchwrightError(
                self.plan.project.folder, "the training patches hold only nodata", "Check the scenes' nodata value."
            )
        deviation = pixels.std(axis=0, dtype=np.float64)
        return pixels.mean(axis=0, dtype=np.float64), np.where(deviation > 0, deviation, 1)

    def tiles(self, split: int) -> Ints:
        """Windows that score each pixel of a split's ground once, whatever the sampling strategy.

        Rows are ground, column, row, width, height, and the columns and rows that an earlier tile has scored.
        """
        size = max(self.plan.spec.patch_size_px, _SCORING_TILE_PX)
        tiles = [np.empty((0, 7), np.int64)]
        for index, ground in enumerate(self.plan.grounds):
            if ground.split == split:
                origins = ground.lattice(size, size)
                extent = np.broadcast_to(np.minimum(size, ground.box[2:] - ground.box[:2]), origins.shape)
                repeated = (ground.box[:2] - origins) % size
                tiles.append(np.column_stack([np.full(len(origins), index), origins, extent, repeated]))
        return np.concatenate(tiles)

    def tile(self, row: Ints) -> Sample:
        return self._cached(tuple(row.tolist()))

    def _read_tile(self, ground: int, col: int, row: int, width: int, height: int, left: int, top: int) -> Sample:
        sample = model_input(self._reader.window(self.plan.grounds[ground], col, row, width, height))
        sample.mask[:top] = sample.mask[:, :left] = IGNORE
        if elsewhere := self._scored_elsewhere(ground, shapely.box(col, row, col + width, row + height)):
            sample.mask[burn(elsewhere, col, row, width, height)] = IGNORE
        return sample

    def _scored_elsewhere(self, ground: int, window: Any) -> list[Any]:
        """Where scenes overlap, the first of them scores the ground. These are its parts of a window."""
        layout = self.plan.layout
        scene = layout.scenes[layout.grounds[ground].scene]
        others = layout.world_tree.query(scene.to_world(window, layout.crs))
        others = others[(others < ground) & (layout.ground_split[others] == layout.ground_split[ground])]
        return [
            part for other in layout.world_tree.geometries[others] for part in parts_of(scene.clip(other, layout.crs))
        ]
