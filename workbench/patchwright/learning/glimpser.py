"""Predicting a few patches to look at."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from patchwright.arrays import IGNORE
from patchwright.imagery.display import scene_stretch
from patchwright.learning.data import patch_input
from patchwright.learning.device import Hardware, choose_hardware
from patchwright.learning.glimpses import Glimpses, glimpsed_rows
from patchwright.learning.model import Segmenter, load_model
from patchwright.learning.spec import Device
from patchwright.patches import PatchReader
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TEST, TRAIN, VAL


class Glimpser:
    def __init__(self, reader: PatchReader, splits: Sequence[int]) -> None:
        plan = reader.plan
        rows = glimpsed_rows(plan, splits)
        self._held_out = bool((plan.patches.split[rows] != TRAIN).all())
        self._samples = [patch_input(reader, row) for row in rows.tolist()]
        stretches = (scene_stretch(plan.scenes[n], reader, plan.project.view.display) for n in plan.patches.scene[rows])
        self._images = [s.rgba(one.image, one.mask != IGNORE) for s, one in zip(stretches, self._samples, strict=True)]

    @torch.no_grad()
    def glimpse(self, model: Segmenter, hardware: Hardware, step: int) -> Glimpses:
        model.eval()
        values = np.array([0, *model.card.class_values], np.uint8)
        labels, predictions = np.stack([one.mask for one in self._samples]), []
        for sample in self._samples:
            with hardware.autocast():
                logits = model(torch.tensor(sample.image[None].astype(np.float32), device=hardware.device))
            predictions.append(values[logits.max(1).indices[0].cpu().numpy()])
        every = len(labels[0]) // 257 + 1
        arrays = np.stack(self._images), labels, np.where(labels == IGNORE, IGNORE, predictions)
        images, labels, predicted = (array[:, ::every, ::every] for array in arrays)
        classes = values[1:].astype(np.int64), np.array(model.card.class_colours)
        return Glimpses(images, labels, predicted, *classes, step, self._held_out)


def glimpse_model(path: Path, plan: PatchPlan, device: Device) -> Glimpses:
    """A stored model's predictions on the plan's held-out ground."""
    hardware, model = choose_hardware(device), load_model(path)
    step = model.card.validation.step if model.card.validation else 0
    with PatchReader(plan) as reader:
        return Glimpser(reader, (VAL, TEST)).glimpse(model.to(hardware.device), hardware, step)
