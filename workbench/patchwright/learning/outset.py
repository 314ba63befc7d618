"""What a run sets out from: new weights, an earlier model, or its own checkpoint. The leader finds it for all."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from patchwright.errors import PatchwrightError
from patchwright.geometry import is_pixels
from patchwright.imagery.scene import data_bands
from patchwright.learning.card import ModelCard, Validation, read_card
from patchwright.learning.checkpoint import Checkpoint, load_checkpoint
from patchwright.learning.data import PlanData
from patchwright.learning.finetuning import adapted, inherited_ground, stored_ground
from patchwright.learning.model import Segmenter, load_model, with_encoder
from patchwright.learning.runs import Run, earlier_model
from patchwright.learning.schedule import Plateau
from patchwright.learning.spec import TrainSpec
from patchwright.learning.standing import Standing


@dataclass(frozen=True)
class Outset:
    spec: TrainSpec
    start: Checkpoint
    #: Where earlier runs, which the model comes from, had their training ground.
    inherited: list[Any]
    best: Validation | None = None
    notices: list[str] = field(default_factory=list)


def find_outset(data: PlanData, spec: TrainSpec, run: Run | None) -> Outset:
    """`run` is the one to go on with, if any."""
    plan = data.plan
    project = run.folder.parents[1] if run else plan.project.folder
    if run and (start := _left_off(run, plan.fingerprint)):
        best = read_card(run.best_model).validation if run.best_model.exists() else None
        notices = [] if start.optimiser else ["A finished run keeps no optimiser state, so that starts anew."]
        return Outset(spec, start, stored_ground(run), best, notices)
    torch.manual_seed(plan.spec.seed)
    if spec.start_from is None:
        spec, notices = with_encoder(spec)
        model = Segmenter(_card(data, spec), pretrained=spec.pretrained)
        return Outset(spec, Checkpoint(model, {}, Standing(plan.fingerprint)), [], notices=notices)
    card = _card(data, spec)
    source = earlier_model(project, spec.start_from)
    earlier = load_model(source)
    model, origin, old = adapted(earlier, card, source=source), Run(source.parent), earlier.card
    own = source == origin.best_model and source.parents[1] == project / "runs"
    notices = [f"Fine-tuning {origin.title if own else source}, so the network is {old.architecture} on {old.encoder}."]
    if not 0.67 < (ratio := card.pixel_size_m / old.pixel_size_m) < 1.5:
        notices.append(f"These pixels are {ratio:.2g} times as wide as those that the earlier model learnt from.")
    # A title may change, and a path relative to the working folder means nothing later.
    name = origin.name if own else str(source)
    spec = spec.changed(architecture=old.architecture, encoder=old.encoder, start_from=name)
    inherited = inherited_ground(source, plan.project.crs)
    return Outset(spec, Checkpoint(model, {}, Standing(plan.fingerprint)), inherited, notices=notices)


def _left_off(run: Run, fingerprint: str) -> Checkpoint | None:
    """None for a run that ended before its first checkpoint."""
    if run.checkpoint.exists():
        start = load_checkpoint(run.checkpoint)
        if start.standing.plan != fingerprint:
            raise PatchwrightError(
                run.folder,
                "its files or its imagery no longer give the patches that it began with",
                "Fine-tune from it instead, with --start-from.",
            )
        return start
    if (result := run.last_finish) is None:
        return None
    peaks = result.peak_memory_bytes or 0, result.peak_gpu_bytes or 0
    standing = Standing(fingerprint, result.steps, result.steps, Plateau(), result.seconds, *peaks)
    return Checkpoint(load_model(run.last_model), {}, standing)


def _card(data: PlanData, spec: TrainSpec) -> ModelCard:
    plan = data.plan
    classes, (mean, deviation) = plan.project.classes, data.band_statistics
    return ModelCard(
        architecture=spec.architecture,
        encoder=spec.encoder,
        class_values=tuple(one.value for one in classes),
        class_names=tuple(one.name for one in classes),
        class_colours=tuple(one.colour for one in classes),
        bands=plan.scenes[0].bands,
        dtype=plan.scenes[0].dtype,
        band_mean=tuple(mean),
        band_std=tuple(deviation),
        pixel_size_m=float(np.median([scene.pixel_size_m for scene in plan.scenes])),
        patch_size_px=plan.spec.patch_size_px,
        file_bands=len(data_bands(plan.scenes[0].path)),
        nodata=plan.scenes[0].nodata,
        in_metres=bool(plan.scenes[0].file_crs),
        in_pixels=is_pixels(plan.scenes[0].crs),
    )
