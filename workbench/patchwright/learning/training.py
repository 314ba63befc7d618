"""Training on a plan, from start to stored run."""

import time
from functools import partial

import numpy as np
import torch

from patchwright.arrays import Ints
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.learning.data import PlanData
from patchwright.learning.device import choose_hardware
from patchwright.learning.loop import Tile, Trainer
from patchwright.learning.model import ModelCard, Segmenter, load_model, save_model
from patchwright.learning.runs import Run, begin_run
from patchwright.learning.schedule import Schedule
from patchwright.learning.spec import TrainSpec
from patchwright.metrics import Metrics
from patchwright.patches import PatchReader
from patchwright.progress import Cancel, Event, Failed, Notice, OnEvent, Progress, Started, Trained, ignore, never
from patchwright.project_file import Settings
from patchwright.sampling.notices import plan_notices
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TEST, VAL


def train(
    plan: PatchPlan,
    spec: TrainSpec | None = None,
    augment: AugmentSpec | None = None,
    *,
    on_event: OnEvent = ignore,
    cancel: Cancel = never,
) -> Trained:
    """Fit a network on the plan's training patches, and score it on all held-out ground.

    Settings that are not given are the project's. Once `cancel` returns True the run ends within a step, and
    its best model is kept.
    """
    began = time.perf_counter()
    project = plan.project
    spec, augment = spec or project.settings.training, augment or project.settings.augment
    plan.require_training_patches()
    if spec.batch_size == 1 and (plan.spec.patch_size_px <= 32 or spec.architecture != "unet"):
        raise PatchwrightError("Batch size", "one patch is too little for this network to normalise", "Use 2 or more.")
    hardware = choose_hardware(spec.device)
    with PatchReader(plan) as reader:
        on_event(Progress("Measuring the bands"))
        data = PlanData(reader)
        feed, card = data.feed(augment), _card(data, spec)
        on_event(Progress("Loading the model"))
        torch.manual_seed(plan.spec.seed)
        trainer = Trainer(Segmenter(card, pretrained=spec.pretrained), hardware, spec, cancel=cancel)
        if cancel():
            raise Cancelled("Training")

        schedule = Schedule(spec, feed.count, gpu=hardware.is_gpu)
        plan.settle_split()
        run = begin_run(plan, Settings(plan.spec, augment.changed(paste_classes=feed.paste_classes), spec))

        def report(event: Event) -> None:
            run.record(event)
            on_event(event)

        report(Started(str(hardware), schedule.steps, feed.count))
        for text in plan_notices(plan):
            report(Notice(text))
        if augment.p_paste and not feed.paste_classes and augment.paste_classes is None:
            report(Notice("Nothing is pasted: no class has objects that typically fit in half a patch."))
        try:
            tiles = data.tiles(VAL)
            watched = _affordable(tiles, schedule.epoch_steps * spec.batch_size * plan.spec.patch_size_px**2)
            keep = partial(save_model, trainer.model, run.best_model)
            fitted = trainer.fit(feed, _readers(data, watched), schedule, on_event=report, on_best=keep)
            metrics = None
            if fitted.steps:
                save_model(trainer.model, run.last_model)
                metrics = Metrics(fitted.scores, None, project.has_complete_areas, len(watched) == len(tiles))
                if not cancel():
                    report(Progress("Scoring the best model"))
                    metrics = _final_scores(trainer, run, data, metrics)
        except (PatchwrightError, torch.OutOfMemoryError) as error:
            failure = error if isinstance(error, PatchwrightError) else _out_of_memory(spec)
            run.record(Failed(str(failure)))
            raise failure from error.__cause__
    result = Trained(
        run=run.folder,
        model=run.best_model if fitted.steps else None,
        device=str(hardware),
        steps=fitted.steps,
        seconds=time.perf_counter() - began,
        stopped=fitted.steps < schedule.steps and not schedule.exhausted,
        metrics=metrics if metrics and (metrics.val or metrics.test) else None,
    )
    report(result)
    return result


def _out_of_memory(spec: TrainSpec) -> PatchwrightError:
    return PatchwrightError(
        "Batch size", f"{spec.batch_size} patches do not fit in the GPU's memory", "Use fewer or smaller patches."
    )


def _card(data: PlanData, spec: TrainSpec) -> ModelCard:
    plan = data.plan
    classes, mean, deviation = plan.project.classes, *data.band_statistics()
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
    )


def _readers(data: PlanData, tiles: Ints) -> list[Tile]:
    return [partial(data.tile, row) for row in tiles]


def _affordable(tiles: Ints, epoch_pixels: int) -> Ints:
    """A fixed sample of the tiles with about an epoch's pixels, so that validating never outweighs training."""
    order = np.random.default_rng(0).permutation(len(tiles))
    count = np.searchsorted(np.cumsum(tiles[order, 3] * tiles[order, 4]), max(epoch_pixels, 4_000_000)) + 1
    return tiles[np.sort(order[:count])]


def _final_scores(trainer: Trainer, run: Run, data: PlanData, so_far: Metrics) -> Metrics:
    """The best model on the whole validation and test ground."""
    trainer.model.load_state_dict(load_model(run.best_model).state_dict())
    val = None if so_far.whole_ground else trainer.evaluate(_readers(data, data.tiles(VAL)))
    test = trainer.evaluate(_readers(data, data.tiles(TEST)))
    return Metrics(
        val=val[1] if val else so_far.val,
        test=test[1] if test else None,
        labels_complete=so_far.labels_complete,
        whole_ground=so_far.whole_ground or val is not None,
    )
