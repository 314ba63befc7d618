import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import segmentation_models_pytorch as smp
import shapely
import torch
from huggingface_hub.errors import HfHubHTTPError

import patchwright as pw
from learners import QUICK, model_card, notices
from makers import cli, cli_json, fingerprint, make_project, noise, replan, squares, write_scene
from patchwright.augment.sample import Sample
from patchwright.learning.batches import batches
from patchwright.learning.data import PlanData, default_paste_classes
from patchwright.learning.device import choose_hardware
from patchwright.learning.hub import fetched
from patchwright.learning.losses import PLAIN, Objective
from patchwright.learning.model import Segmenter, load_model
from patchwright.learning.runs import list_runs
from patchwright.learning.schedule import Plateau, Schedule, fitted
from patchwright.learning.spec import ENCODERS
from patchwright.learning.stepper import Stepper
from patchwright.learning.team import Team
from patchwright.settings import Settings


def test_a_model_learns_and_its_score_is_that_of_the_saved_file(site):
    events, plan = [], pw.plan_patches(site)
    result = pw.train(plan, QUICK.changed(steps=60, batch_size=8), on_event=events.append)
    assert (result.steps, result.stopped, result.metrics.labels_complete) == (60, False, False)
    assert result.metrics.val.iou == max(event.iou for event in events if event.kind == "epoch") > 0.7

    (run,) = list_runs(site.folder)
    assert run.events() == [event for event in events if event.kind not in ("progress", "glimpsed")]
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
            assert data.band_statistics[0].max() < 70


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
    assert (
        done.returncode == 1
        and "Pretrained weights timm/convnext_atto" in done.stderr
        and "--no-pretrained" in done.stderr
        and "Traceback" not in done.stderr
    )
    assert fingerprint(site.folder) == before


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [("resnet1", "not known"), ("test_vit", "does not fit"), ("swin_tiny_patch4_window7_224", "does not run")],
)
def test_a_wrong_encoder_is_named(site, encoder, cause):
    with pytest.raises(pw.PatchwrightError, match=cause):
        pw.train(pw.plan_patches(site), QUICK.changed(encoder=encoder))
    assert not pw.list_runs(site.folder)


def test_a_pickle_is_no_model(tmp_path):
    torch.save({"weights": torch.zeros(3)}, tmp_path / "model.pt")
    with pytest.raises(pw.PatchwrightError, match="is not a model"):
        load_model(tmp_path / "model.pt")


def test_only_small_classes_are_pasted_by_default(tmp_path):
    shapes = [shapely.box(10, 10, 40, 40), shapely.box(100, 100, 140, 120)]
    shapes += [shapely.box(200, 0, 500, 300), *(shapely.box(x, 400, x + 8, 408) for x in (0, 20, 40))]
    assert default_paste_classes(
        pw.plan_patches(make_project(tmp_path, shapes, classes=[*"abcccc"], patch_size_px=64, split="100/0/0"))
    ) == (1,)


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
    schedule, fixed = Schedule(spec, 100), Schedule(spec.changed(steps=999), 100)
    plateau = Plateau()
    optimiser = torch.optim.Adam([torch.zeros(1)], 2e-4)
    reference = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.2, patience=4)
    assert (schedule.steps, schedule.epoch_steps) == (400, 4)
    for loss in [1, 2, 2, 2, 2, 2, 2, 0.5, *[0.6] * 10]:
        assert not schedule.is_over(4, plateau)
        plateau.note(loss), reference.step(loss)
        assert schedule.learning_rate(0, plateau) == pytest.approx(optimiser.param_groups[0]["lr"])
    assert schedule.is_over(4, plateau) and not fixed.is_over(4, plateau)


def test_stopping_early_is_a_finished_run(site, monkeypatch):
    monkeypatch.setattr("patchwright.learning.schedule._STOP_AFTER", 0)
    result = pw.train(pw.plan_patches(site), pw.TrainSpec(schedule="plateau", batch_size=32, pretrained=False))
    assert (result.steps, result.stopped) == (2, False) and result.metrics.test is not None


@pytest.mark.parametrize(
    ("options", "network"),
    [
        (["--preset", "paper-deeplab"], ("deeplabv3plus", "resnet50")),
        (["--preset", "paper-cp2m", "--class-weights"], ("unet", "mobilenetv2_100")),
        (["--network", "segformer"], ("segformer", "convnext_atto")),
    ],
)
def test_each_network_trains_on_any_patch_size(site, options, network):
    small = ["--patch-size", 50, "--steps", 2, "--batch-size", 2, "--no-pretrained"]
    result = cli_json("train", site.folder, *options, *small)
    card = load_model(Path(result["model"])).card
    assert (card.architecture, card.encoder, result["steps"]) == (*network, 2)
    assert result["peak_memory_bytes"] > 2e8 and sum(map(sum, result["metrics"]["test"]["confusion"])) > 0


def test_presets_are_the_papers_recipes_and_leave_no_trace(site):
    start = pw.with_preset(site.settings, "default")
    cp2m = pw.with_preset(start, "paper-cp2m")
    assert (cp2m.sampling.strategy, cp2m.sampling.stride, cp2m.augment.p_mosaic) == ("grid", 512, 0.8)
    schedule = Schedule(cp2m.training, 864)
    assert schedule.steps == 50 * 108 and not schedule.is_over(500, Plateau(0.2, 1, 30))
    assert {schedule.learning_rate(step, Plateau(0.2)) for step in (0, 5000)} == {1e-4}
    assert pw.with_preset(cp2m, "default") == Settings()
    assert pw.with_preset(pw.with_preset(start, "paper-deeplab"), "default") == start


@pytest.mark.parametrize(
    ("patches", "size", "gpu", "processes", "expected"),
    [
        (2000, 256, False, 1, (8, 1000)),
        (2000, 256, True, 2, (64, 1250)),
        (2000, 512, True, 1, (8, 10_000)),
        (40, 64, True, 1, (8, 1000)),
    ],
)
def test_the_default_batch_and_steps_suit_the_device(patches, size, gpu, processes, expected):
    spec = fitted(pw.TrainSpec(), patches, size, gpu=gpu, processes=processes)
    assert (spec.batch_size, spec.steps) == expected


@pytest.mark.parametrize("encoder", ENCODERS)
def test_pretrained_weights_reach_any_band_count(encoder):
    def first_layer(bands):
        model = Segmenter(model_card(bands, encoder=encoder), pretrained=True)
        return next(model.parameters()).detach()

    try:
        fetched(f"timm/{ENCODERS[encoder]}", ["model.safetensors"])
    except HfHubHTTPError as error:
        pytest.skip(f"the hub does not serve these weights here: {error}")
    colour, many = first_layer(3), first_layer(13)
    assert torch.equal(colour, first_layer(3)) and torch.allclose(many[:, 3:6], colour * 3 / 13)


def test_where_only_resnets_weights_can_be_had_the_automatic_encoder_is_that_one(site, monkeypatch):
    def only_resnet(name, files):
        if "resnet18" not in name:
            raise OSError("no network")
        return fetched(name, files)

    monkeypatch.setattr("patchwright.learning.model.fetched", only_resnet)
    plan, spec, events = pw.plan_patches(site), QUICK.changed(pretrained=True, steps=1), []
    run = pw.find_run(site.folder, pw.train(plan, spec, on_event=events.append).run)
    assert run.settings.training.encoder == "resnet18" and "so the encoder is resnet18" in notices(events)
    with pytest.raises(pw.PatchwrightError, match="convnext_atto"):
        pw.train(plan, spec.changed(encoder="convnext_atto"))


@pytest.mark.parametrize(
    ("changes", "rate"),
    [({}, 4e-4), ({"pretrained": False}, 2e-3), ({"learning_rate": 1e-4}, 1e-4), ({"encoder_rate": 5e-3}, 5e-3)],
)
def test_a_pretrained_encoder_learns_more_slowly_than_the_decoder(changes, rate):
    spec = pw.TrainSpec(encoder="convnext_atto", batch_size=2, weight_decay=0, **changes)
    model = Segmenter(model_card(architecture=spec.architecture, encoder=spec.encoder), pretrained=False)
    hardware, (first, *_, last) = choose_hardware("cpu"), model.parameters()
    before = first.clone(), last.clone()
    filters = next(one for name, one in model.named_parameters() if name.endswith("conv_dw.weight"))
    stepper = Stepper(model, hardware, spec, Objective([1], hardware.device), Team(), lambda _: None)
    stepper.step((torch.rand(2, 64, 64, 3) * 255, torch.ones(2, 64, 64).byte()), rate=spec.learning_rate, stance=PLAIN)
    moved = [(now - old).abs().max().item() for now, old in zip((first, last), before, strict=True)]
    assert moved == pytest.approx([rate, spec.learning_rate], rel=0.01)  # Adam's first step is its rate.
    assert filters.requires_grad == ("pretrained" in changes or "encoder_rate" in changes)


def test_sixteen_bit_imagery_reaches_the_model_whole():
    values = np.array([0, 32767, 32768, 65535], np.uint16).reshape(2, 2, 1)
    ((images, _),) = batches([[lambda: Sample(values, np.zeros((2, 2), np.uint8))]], torch.device("cpu"))
    assert not images.is_floating_point() and images.flatten().tolist() == [0, 32767, 32768, 65535]


@pytest.mark.parametrize(
    ("size", "encoder"), [((64, 96), "resnet18"), ((50, 70), "resnet18"), ((64, 64), "convnext_atto")]
)
def test_the_quick_decoder_is_smps_own(size, encoder):
    ours = Segmenter(model_card(encoder=encoder), pretrained=False).network.double()
    plain = smp.Unet(f"tu-{encoder}", encoder_weights=None, classes=2).double()
    plain.load_state_dict(ours.state_dict())
    images, found = torch.randn(2, 3, *size, dtype=torch.float64), []
    for network in (ours, plain):
        logits = network(images)
        found.append((logits, torch.autograd.grad(logits.square().sum(), list(network.parameters()))))
    torch.testing.assert_close(*found)
