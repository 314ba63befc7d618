"""What a format is given to write: a plan's patches, and augmented samples of the training ones."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from affine import Affine
from skimage.measure import label

from patchwright.arrays import Shapes, is_object
from patchwright.augment.feed import Feed
from patchwright.augment.spec import AugmentSpec
from patchwright.export.spec import AUGMENTED
from patchwright.imagery.scene import Scene
from patchwright.learning.data import PlanData
from patchwright.outlining import numbered, outlined
from patchwright.patches import Patch, PatchReader
from patchwright.sampling.ground import members
from patchwright.sampling.spec import SPLITS


@dataclass(frozen=True)
class Item:
    #: Safe in any file system or spreadsheet, and unique even if scene names repeat.
    name: str
    #: One of `SPLITS`, or `AUGMENTED`.
    folder: str
    patch: Patch
    #: The row of the plan that it is, or was made for.
    row: int
    scene: Scene
    #: From its pixels to the scene's CRS; None for an augmented sample, which shows no one place.
    transform: Affine | None
    mosaicked: bool = False
    pasted: bool = False


class Items:
    """The plan's patches, and then the copies. Any thread may ask for any."""

    def __init__(self, reader: PatchReader, augment: AugmentSpec, copies: int) -> None:
        self.reader, self.plan, self._augment = reader, reader.plan, augment
        self.data, self._training = PlanData(reader), reader.plan.training_rows
        self.copies = copies * len(self._training)
        self._names = [
            re.sub(r"\W+", "_", one.name, flags=re.ASCII).strip("_")[:40] or "scene" for one in self.plan.scenes
        ]

    def __len__(self) -> int:
        return len(self.plan) + self.copies

    @cached_property
    def feed(self) -> Feed:
        return self.data.feed(self._augment)

    def __getitem__(self, index: int) -> Item:
        patches = self.plan.patches
        if index < len(self.plan):
            scene, (col, row) = self.plan.scenes[patches.scene[index]], patches.origin[index].tolist()
            name = f"{index:06d}_{self._names[patches.scene[index]]}_r{row}_c{col}"
            transform = scene.transform @ Affine.translation(col, row)
            return Item(name, SPLITS[patches.split[index]], self.reader[index], index, scene, transform)
        made = self.feed[index - len(self.plan)]
        source, image = int(self._training[made.index]), made.sample.image
        scene = self.plan.scenes[patches.scene[source]]
        if image.dtype != scene.dtype:  # It has been warped as float32.
            limits = np.finfo(np.float32) if "float" in scene.dtype else np.iinfo(scene.dtype)
            image = np.clip(
                image if "float" in scene.dtype else np.rint(image, dtype=np.float64), limits.min, limits.max
            )
        patch = Patch(image.astype(scene.dtype), made.sample.mask, np.ones(made.sample.mask.shape, bool))
        return Item(f"{index:06d}_cp2m", AUGMENTED, patch, source, scene, None, made.mosaicked, made.pasted)

    def instances(self, item: Item) -> list[tuple[int, Shapes]]:
        """Each object's class value, and its parts as polygons along the pixels' edges.

        Touching labels stay apart. In an augmented sample, an object is a connected part of a class.
        """
        classes = item.patch.codes * is_object(item.patch.codes)
        if item.transform is None:
            found = outlined(numbered(classes), classes, classes)
            return [(value, found.shapes[row : row + 1]) for row, value in enumerate(found.values.tolist())]
        labels = (self.reader.label_indices(item.row) + 1) * (classes > 0)
        found = outlined(label(labels, connectivity=1).astype(np.int32), labels, classes)
        values = self.plan.layout.placed[self.plan.patches.scene[item.row]].values
        return [(int(values[number - 1]), found.shapes[rows]) for number, rows in members(found.values)]
