"""Pictures of what a model gets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from patchwright.arrays import IGNORE, Image, is_object
from patchwright.augment.feed import Augmented
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec
from patchwright.imagery.display import DisplaySpec, scene_stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import glance
from patchwright.labels.colouring import coloured, mask_legend
from patchwright.learning.data import PlanData, patch_input
from patchwright.patches import PatchReader
from patchwright.sampling.plan import PatchPlan


@dataclass(frozen=True)
class Picture:
    """Both are (size, size, 4) RGBA."""

    image: Image
    mask: Image
    caption: str


@dataclass(frozen=True)
class AugmentPreview:
    pictures: list[Picture]
    #: For each of them, how it was made.
    stages: list[list[Picture]]
    #: The share of object pixels in these samples, before and after augmentation.
    foreground_before: float
    foreground_after: float


def picture(reader: PatchReader, scene: int, display: DisplaySpec, sample: Sample, caption: str) -> Picture:
    plan = reader.plan
    image = scene_stretch(plan.scenes[scene], reader, display).rgba(sample.image, sample.mask != IGNORE)
    return Picture(image, coloured(sample.mask, {one.value: one.colour for one in plan.project.classes}), caption)


def _stages(item: Augmented, final: Picture, show: Callable[[Sample, str], Picture]) -> list[Picture]:
    """The eight pictures of the CP2M paper's Figure 5, in pairs; four of them where nothing is pasted."""
    base = show(item.base, f"A, B: {'mosaic' if item.mosaicked else 'patch'} and its label")
    result = replace(final, caption="G, H: result and its label")
    if (pasting := item.pasting) is None:
        return [base, replace(result, caption="G, H: result, with nothing pasted")]
    numbers = pasting.components
    hues = np.dstack([numbers * 47 % 180, np.full_like(numbers, 190), (numbers > 0) * 255]).astype(np.uint8)
    components = cv2.cvtColor(cv2.cvtColor(hues, cv2.COLOR_HSV2RGB), cv2.COLOR_RGB2RGBA)
    chosen = coloured(pasting.chosen.view(np.uint8), {1: "#ffffff"})
    donor = show(pasting.donor, "C, D: donor and its label")
    return [base, donor, Picture(components, chosen, "E, F: components, chosen"), result]


@dataclass(frozen=True)
class PatchView:
    picture: Picture
    #: Of the pixels, by class name and kind of ground.
    shares: dict[str, float]


def view_patch(plan: PatchPlan, index: int, display: DisplaySpec) -> PatchView:
    with PatchReader(plan) as reader:
        sample = patch_input(reader, index)
        shown = picture(reader, plan.patches.scene[index], display, sample, "")
    shares = np.bincount(sample.mask.ravel(), minlength=256) / sample.mask.size
    return PatchView(shown, {name: float(shares[value]) for value, name, _ in mask_legend(plan.project.classes)})


def thumbnail(reader: Reader, scene: Scene, col: int, row: int, size: int, display: DisplaySpec, *, side: int) -> Image:
    rgba = scene_stretch(scene, reader, display).rgba(*reader.read(scene, col, row, size, size))
    return cv2.resize(rgba, (side, side), interpolation=cv2.INTER_AREA)


def scene_thumbnail(reader: Reader, scene: Scene, display: DisplaySpec, *, side: int) -> Image:
    """The whole scene within a square, from its cached samples."""
    samples = glance(scene, reader)
    every = max(1, max(samples.valid.shape) // (4 * side))
    rgba = scene_stretch(scene, reader, display).rgba(
        samples.samples[::every, ::every], samples.valid[::every, ::every]
    )
    width, height = (max(1, round(side * n / max(scene.width, scene.height))) for n in (scene.width, scene.height))
    square, top, left = np.zeros((side, side, 4), np.uint8), (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(rgba, (width, height), interpolation=cv2.INTER_AREA)
    return square


class Previewer:
    """Draws from the training feed, keeping the decoded patches while the plan stays the same."""

    def __init__(self) -> None:
        self._source: tuple[PatchReader, PlanData] | None = None

    def close(self) -> None:
        if self._source:
            self._source[0].close()
        self._source = None

    def preview(
        self, plan: PatchPlan, spec: AugmentSpec, display: DisplaySpec, *, start: int, count: int
    ) -> AugmentPreview:
        """The samples that training would get from position `start` on."""
        if self._source is None or self._source[0].plan is not plan:
            self.close()
            reader = PatchReader(plan)
            self._source = reader, PlanData(reader)
        reader, data = self._source
        feed, rows = data.feed(spec), plan.training_rows
        pictures, stages, before, after = [], [], [], []
        for position in range(start, start + count):
            item = feed[position]
            steps = [name for name, done in (("mosaic", item.mosaicked), ("paste", item.pasted)) if done]
            show = partial(picture, reader, plan.patches.scene[rows[item.index]], display)
            pictures.append(show(item.sample, " + ".join(steps) or "plain"))
            stages.append(_stages(item, pictures[-1], show))
            before.append(is_object(feed.load(item.index).mask).mean())
            after.append(is_object(item.sample.mask).mean())
        return AugmentPreview(pictures, stages, float(np.mean(before)), float(np.mean(after)))
