import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch

import patchwright as pw
from makers import cli, cli_json, fingerprint, make_project, noise, replan, squares, write_scene
from patchwright.learning.data import PlanData, default_paste_classes
from patchwright.learning.device import choose_hardware
from patchwright.learning.losses import Objective
from patchwright.learning.model import load_model
from patchwright.learning.runs import list_runs
from patchwright.learning.schedule import Schedule
from patchwright.metrics import score

QUICK = pw.TrainSpec(steps=4, batch_size=4, pretrained=False)


def test_a_model_learns_and_its_score_is_that_of_the_saved_file(site):
    events, plan = [], pw.plan_patches(site)
    result = pw.train(plan, QUICK.changed(steps=60), on_event=events.append)
    assert (result.steps, result.stopped, result.metrics.labels_complete) == (60, False, False)
    assert result.metrics.val.iou == max(event.iou for event in events if event.kind == "epoch") > 0.8

    (run,) = list_runs(site.folder)
    assert run.events() == events[[event.kind for event in events].index("started") :]
    assert json.loads((run.folder / "settings.json").read_text())["training"]["steps"] == 60

    (ground,) = (ground for ground in plan.grounds if ground.split == 2)
    left, top, right, bottom = ground.box.tolist()
    with pw.PatchReader(plan) as reader, torch.no_grad():
        patch = reader.window(ground, left, top, right - left, bottom - top)
        predicted = load_model(result.model)(torch.from_numpy(patch.image)[None]).argmax(1)[0].numpy() == 1
    truth = patch.mask == 1
    assert result.metrics.test.iou == pytest.approx((predicted & truth).sum() / (predicted | truth).sum(), abs=0.02)


def test_every_strategy_is_scored_on_each_held_out_pixel_once(tmp_path):
    project = make_project(tmp_path, squares(1500, every=100), size=1500, patch_size_px=64)
    for strategy in ("object", "random"):
        plan = replan(project, strategy=strategy)
        with pw.PatchReader(plan) as reader:
            data = PlanData(reader)
            seen = np.zeros((1500, 1500), int)
            for tile in data.tiles(1):
                _, col, row, width, height = tile[:5]
                seen[row : row + height, col : col + width] += data.tile(tile).mask != 255
        assert len(data.tiles(1)) > 1 and seen.max() == 1
        assert seen.sum() == sum(ground.shape.area for ground in plan.grounds if ground.split == 1)


def test_no_held_out_pixel_reaches_training(site, tmp_path):
    plan = pw.plan_patches(site)
    pixels = noise(768)
    for ground in plan.grounds:
        if ground.split:
            left, top, right, bottom = ground.box
            pixels[:, top:bottom, left:right] = 250
    write_scene(tmp_path / "scene.tif", pixels)
    for size in (64, 512):  # The larger patches overhang the training ground.
        with pw.PatchReader(replan(site, patch_size_px=size)) as reader:
            data = PlanData(reader)
            feed = data.feed(pw.AugmentSpec(p_mosaic=0.7, p_paste=0.7, colour_jitter=0))
            assert max(feed[position].sample.image.max() for position in range(100)) < 110
            assert data.band_statistics()[0].max() < 70


def test_stopping_keeps_the_best_model(site):
    events = []
    result = pw.train(
        pw.plan_patches(site),
        QUICK.changed(steps=400),
        on_event=events.append,
        cancel=lambda: any(event.kind == "epoch" for event in events),
    )
    assert (result.stopped, result.steps, result.metrics.test) == (True, 25, None)
    assert result.metrics.val.iou == next(event.iou for event in events if event.kind == "epoch")
    assert load_model(result.model).card.class_names == ("object",)


def test_with_no_held_out_ground_there_is_a_model_and_no_score(site):
    result = pw.train(replan(site, split="100/0/0"), QUICK)
    assert result.metrics is None and result.model.exists()


def test_twenty_roofs_and_one_small_complete_area_train(tmp_path):
    project = make_project(tmp_path, squares(250, every=50)[:20], size=900, complete=[shapely.box(0, 0, 250, 200)])
    assert pw.train(pw.plan_patches(project), QUICK.changed(steps=2, batch_size=2)).model.exists()


def test_many_bands_nodata_and_sparse_class_values_train(tmp_path):
    pixels = noise(200, bands=7, dtype="float64")
    pixels[3, 40:70] = np.nan
    project = make_project(
        tmp_path, squares(200, every=40), pixels=pixels, classes=[3, 200] * 12 + [3], patch_size_px=50
    )
    events = []
    card = load_model(pw.train(pw.plan_patches(project), QUICK, on_event=events.append).model).card
    assert card.class_values == (3, 200) and np.allclose(card.band_mean, 64.5, atol=2)
    assert np.isfinite([event.loss for event in events if event.kind in ("step", "epoch")]).all()


def test_a_seed_fixes_the_model(site):
    first, second = (pw.train(pw.plan_patches(site), QUICK).model.read_bytes() for _ in range(2))
    assert first == second


def test_missing_pretrained_weights_are_an_error_and_leave_no_run(site, tmp_path, monkeypatch):
    pw.plan_patches(site)
    before = fingerprint(site.folder)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    done = cli("train", site.folder)
    assert done.returncode == 1 and "Pretrained weights timm/resnet18" in done.stderr and "Traceback" not in done.stderr
    assert fingerprint(site.folder) == before


@pytest.mark.parametrize(("encoder", "cause"), [("resnet1", "not known"), ("test_vit", "does not fit")])
def test_a_wrong_encoder_is_named(site, encoder, cause):
    with pytest.raises(pw.PatchwrightError, match=cause):
        pw.train(pw.plan_patches(site), QUICK.changed(encoder=encoder))


def test_a_pickle_is_no_model(tmp_path):
    torch.save({"weights": torch.zeros(3)}, tmp_path / "model.pt")
    with pytest.raises(pw.PatchwrightError, match="is not a model"):
        load_model(tmp_path / "model.pt")


def test_only_small_classes_are_pasted_by_default(tmp_path):
    shapes = [shapely.box(10, 10, 40, 40), shapely.box(100, 100, 140, 120)]
    assert default_paste_classes(
        pw.plan_patches(make_project(tmp_path, shapes, classes=["a", "b"], patch_size_px=64))
    ) == (1,)


def test_the_plain_loss_is_dice_plus_bce():
    generator = torch.Generator().manual_seed(0)
    logits, truth = torch.randn(2, 2, 8, 8, generator=generator), torch.randint(2, (2, 8, 8), generator=generator)
    codes = torch.where(truth == 1, 1, 254).to(torch.uint8)
    codes[0, :3] = 255
    p, y = (logits[:, 1] - logits[:, 0]).sigmoid()[codes != 255], truth[codes != 255].float()
    expected = torch.nn.functional.binary_cross_entropy(p, y) + 1 - (2 * (p * y).sum() + 1) / (p.sum() + y.sum() + 1)
    assert Objective([1], torch.device("cpu"), doubt=False).loss(logits, codes, trust_model=True) == pytest.approx(
        expected
    )


def test_doubt_weakens_then_drops_unverified_ground():
    codes = torch.tensor([[[0, 254, 255, 1]]], dtype=torch.uint8)
    for trust_model, share in ((False, 0.2), (True, 0)):
        logits = torch.tensor([0.0, 2]).view(1, 2, 1, 1).repeat(1, 1, 1, 4).requires_grad_()
        Objective([1], torch.device("cpu"), doubt=True).loss(logits, codes, trust_model=trust_model).backward()
        trusted, unverified, ignored, _ = logits.grad[0, 1, 0].tolist()
        assert (unverified / trusted, ignored) == (pytest.approx(share), 0)


def test_scores_come_from_the_pooled_counts_and_skip_absent_classes():
    scores = score(np.array([[50, 10, 0], [5, 35, 0], [0, 0, 0]]), ["roof", "pond"])
    roof, pond = scores.classes[1:]
    assert (roof.iou, roof.f1, roof.precision, roof.recall) == pytest.approx((0.7, 70 / 85, 35 / 45, 35 / 40))
    assert (pond.iou, scores.iou, scores.accuracy) == (None, 0.7, 0.85)
    assert scores.iou_with_background == pytest.approx((0.7 + 50 / 65) / 2)


def test_the_gpu_comes_first_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "no GPU found" in str(choose_hardware("auto"))
    with pytest.raises(pw.PatchwrightError, match="finds no CUDA device"):
        choose_hardware("cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_hardware("auto").device.type == "mps"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
    assert str(choose_hardware("auto")) == "Card (CUDA), float16"


def test_the_window_never_loads_torch():
    script = "import sys, patchwright_ui.cli, patchwright_ui.qt.application; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", script]) == 0


def test_ground_that_two_scenes_show_is_scored_once(site, tmp_path):
    site.add_scenes(write_scene(tmp_path / "again.tif", noise(768)))
    with pw.PatchReader(pw.plan_patches(site)) as reader:
        data = PlanData(reader)
        scored = sum((data.tile(tile).mask != 255).sum() for tile in data.tiles(1))
    assert scored == sum(ground.shape.area for ground in reader.plan.grounds if ground.split == 1) / 2


def test_the_plateau_schedule_follows_torchs_own_and_stops_early():
    spec = pw.TrainSpec(schedule="plateau", learning_rate=2e-4, batch_size=32)
    schedule, fixed = Schedule(spec, 100, gpu=False), Schedule(spec.changed(steps=999), 100, gpu=False)
    optimiser = torch.optim.Adam([torch.zeros(1)], 2e-4)
    reference = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.2, patience=4)
    assert (schedule.steps, schedule.epoch_steps) == (400, 4)
    for loss in [1, 2, 2, 2, 2, 2, 2, 0.5, *[0.6] * 10]:
        assert not schedule.exhausted
        schedule.validated(loss), fixed.validated(loss), reference.step(loss)
        assert schedule.learning_rate(0) == pytest.approx(optimiser.param_groups[0]["lr"])
    assert schedule.exhausted and not fixed.exhausted


def test_stopping_early_is_a_finished_run(site, monkeypatch):
    monkeypatch.setattr("patchwright.learning.schedule._STOP_AFTER", 0)
    result = pw.train(pw.plan_patches(site), pw.TrainSpec(schedule="plateau", batch_size=32, pretrained=False))
    assert (result.steps, result.stopped) == (2, False) and result.metrics.test is not None


def test_the_deeplab_preset_trains_on_any_patch_size(site):
    options = ["--patch-size", 50, "--steps", 2, "--batch-size", 2, "--no-pretrained"]
    result = cli_json("train", site.folder, "--preset", "paper-deeplab", *options)
    card = load_model(Path(result["model"])).card
    assert (card.architecture, card.encoder, result["steps"]) == ("deeplabv3plus", "resnet50", 2)
    stored = json.loads(Path(result["run"], "settings.json").read_text())
    assert not stored["sampling"]["keep_whole"] and stored["training"]["learning_rate"] == 2e-4
