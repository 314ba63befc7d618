"""From a plan to the arrays that a model is trained and scored on. No torch, so the preview can use it too."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import shapely
from cachetools import LRUCache

from patchwright.arrays import BACKGROUND, IGNORE, UNVERIFIED, Floats, Image, Ints, Mask, is_object
from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample, warpable
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.geometry import burn, parts_of
from patchwright.imagery.reader import require_measured
from patchwright.patches import Patch, PatchReader
from patchwright.sampling.ground import members
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN
from patchwright.wording import listed

#: Whoever drew an outline also saw that the ground just outside it is not the object.
_TRUSTED_RING = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_SCORING_TILE_PX = 512


def model_input(patch: Patch, focus: tuple[int, int] | None = None) -> Sample:
    """A patch as a model gets it: nodata holds the mean of the rest, and a 4 px ring round labels is trusted."""
    image, codes, valid = patch.image, patch.codes.copy(), patch.valid
    if not valid.all():
        image = image.copy()
        image[~valid] = image[valid].mean(axis=0, dtype=np.float64) if valid.any() else 0
    near = cv2.dilate(is_object(codes).view(np.uint8), _TRUSTED_RING) > 0
    codes[near & (codes == UNVERIFIED)] = BACKGROUND
    return Sample(warpable(image), codes, focus)


def patch_input(reader: PatchReader, row: int) -> Sample:
    """One patch of the plan as a model gets it, before augmentation."""
    patches = reader.plan.patches
    x, y = (patches.focus[row] - patches.origin[row]).tolist()
    return model_input(reader[row], (x, y) if patches.focus[row, 0] >= 0 else None)


def default_paste_classes(plan: PatchPlan) -> tuple[int, ...]:
    """The classes whose median training object fits in half a patch, which is the size of a donor.

    Not among them is land cover, whose slivers are many but whose area lies in expanses of several patches.
    """
    pieces, size = plan.layout.pieces, plan.spec.patch_size_px
    training = plan.layout.ground_split[pieces.ground] == TRAIN
    rows = np.flatnonzero(training & pieces.visible & (pieces.area_px >= plan.spec.min_object_px))
    lengths, areas = (pieces.box[rows, 2:] - pieces.box[rows, :2]).max(axis=1), pieces.area_px[rows]
    return tuple(
        value
        for value, some in members(pieces.value[rows])
        if np.median(lengths[some]) <= size / 2 and np.average(lengths[some] > 3 * size, weights=areas[some]) < 0.5
    )


class PlanData:
    """A plan's training samples and held-out tiles, behind one bounded cache. Any thread may use it."""

    def __init__(self, reader: PatchReader, *, cache_bytes: int = 256 << 20) -> None:
        self.plan = reader.plan
        self._seen = shapely.STRtree([])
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
        deviation = self.band_statistics[1] if spec.colour_jitter and self.plan.scenes[0].dtype != "uint8" else None
        return Feed(self.training_sample, len(self._rows), spec, classes, self.plan.spec.seed, deviation)

    @cached_property
    def _pixels(self) -> tuple[Image, Mask]:
        """The values and codes of valid pixels, spread over up to 200 training patches."""
        count = len(self._rows)
        step = max(1, self.plan.spec.patch_size_px // 64)
        found = []
        for sample in map(self.training_sample, range(0, count, count // 200 + 1)):
            codes = sample.mask[::step, ::step]
            found.append((sample.image[::step, ::step][codes != IGNORE], codes[codes != IGNORE]))
        pixels, codes = map(np.concatenate, zip(*found, strict=True))
        if not len(pixels):
            raise PatchwrightError(
                self.plan.project.folder, "the training patches hold only nodata", "Check the scenes' nodata value."
            )
        require_measured(pixels, self.plan.project.folder, "or with 'patchwright new --nodata'")
        return pixels, codes

    @cached_property
    def band_statistics(self) -> tuple[Floats, Floats]:
        """Mean and deviation of each band on the training split."""
        pixels = self._pixels[0]
        deviation = pixels.std(axis=0, dtype=np.float64)
        return pixels.mean(axis=0, dtype=np.float64), np.where(deviation > 0, deviation, 1)

    @property
    def value_range(self) -> Floats:
        """(2, bands): the 2nd and 98th percentile of each band on the training split."""
        return np.percentile(self._pixels[0].astype(np.float64), [2, 98], axis=0)

    def class_weights(self) -> list[float]:
        """For background and each class: the median share of the training pixels over its own, within limits."""
        counts = np.bincount(self._pixels[1], minlength=256)
        own = np.array([counts[BACKGROUND] + counts[UNVERIFIED], *(counts[c.value] for c in self.plan.project.classes)])
        weights: list[float] = np.clip(np.median(own[own > 0]) / np.maximum(own, 1), 0.1, 10).tolist()
        return weights

    def leave_unscored(self, seen: Sequence[Any]) -> None:
        """Before any tile is read: ground, in the project's CRS, that the model has learnt from in an earlier run."""
        self._seen = shapely.STRtree(seen)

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
        if unscored := self._unscored(ground, shapely.box(col, row, col + width, row + height)):
            sample.mask[burn(unscored, col, row, width, height)] = IGNORE
        return sample

    def _unscored(self, ground: int, window: Any) -> list[Any]:
        """The parts of a window that the model has seen, or that an earlier scene shows too and has scored."""
        layout = self.plan.layout
        scene = layout.scenes[layout.grounds[ground].scene]
        window = scene.to_world(window, layout.crs)
        others = layout.world_tree.query(window)
        others = others[(others < ground) & (layout.ground_split[others] == layout.ground_split[ground])]
        shapes = [*layout.world_tree.geometries[others], *self._seen.geometries[self._seen.query(window)]]
        return [part for shape in shapes for part in parts_of(scene.clip(shape, layout.crs))]
