import os
import sys

import pytest
import torch

import patchwright as pw
from learners import QUICK, model_card, notices, same_weights
from makers import cli, full_disk
from patchwright.learning.device import choose_hardware
from patchwright.learning.losses import PLAIN, Objective
from patchwright.learning.model import Segmenter, load_model
from patchwright.learning.stepper import Stepper
from patchwright.learning.team import Team


def hold_at_most(monkeypatch, count):
    forward = Segmenter.forward

    def limited(model, images):
        if model.training and len(images) > count:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(model, images)

    monkeypatch.setattr(Segmenter, "forward", limited)


def test_out_of_memory_goes_on_in_pieces_and_says_so(site, monkeypatch):
    plan, spec, events = pw.plan_patches(site), QUICK.changed(batch_size=8), []
    planned = pw.train(plan, spec.changed(at_once=2))
    hold_at_most(monkeypatch, 3)
    result = pw.train(plan, spec, on_event=events.append)
    assert "memory ran out, so each batch of 8 goes in pieces of 2 patches" in notices(events)
    assert same_weights(result.model, planned.model)
    hold_at_most(monkeypatch, 0)
    with pytest.raises(pw.PatchwrightError, match="even the smallest batch of 64 px"):
        pw.train(plan, spec)


def test_a_batch_is_cut_beforehand_to_the_memory_that_is_free(site, monkeypatch):
    monkeypatch.setattr("patchwright.learning.memory.free_bytes", lambda device: 220_000_000)
    events = []
    pw.train(pw.plan_patches(site), QUICK.changed(steps=1, batch_size=64), on_event=events.append)
    assert "memory is short, so each batch of 64 goes in pieces" in notices(events)


def test_the_gradients_of_pieces_add_up_to_those_of_the_batch():
    hardware, generator = choose_hardware("cpu"), torch.Generator().manual_seed(0)
    hardware = type(hardware)(hardware.device, None, "")
    batch = torch.randint(255, (5, 64, 64, 3), generator=generator), torch.randint(2, (5, 64, 64), generator=generator)
    model = Segmenter(model_card(), pretrained=False).eval()  # Or each piece would be normalised by itself.
    found = []
    for at_once in (5, 2):
        objective = Objective([1], hardware.device, dice=False)
        stepper = Stepper(model, hardware, QUICK.changed(batch_size=5), objective, Team(), lambda _: None)
        stepper.limit(at_once, "")
        loss = stepper.step(batch, rate=0, stance=PLAIN).loss
        found.append((loss, stepper.state()["network.segmentation_head.0.weight/exp_avg"]))
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-7)


def test_a_loss_that_is_no_number_stops_the_run_and_spoils_no_model(site, monkeypatch):
    events, loss = [], Objective.loss

    def spoilt(*arguments, **keywords):
        return loss(*arguments, **keywords) * (torch.nan if any(event.kind == "epoch" for event in events) else 1)

    monkeypatch.setattr(Objective, "loss", spoilt)
    monkeypatch.setattr("patchwright.learning.checkpoint._FIRST_WAIT_S", 0)
    with pytest.raises(pw.PatchwrightError, match="stopped being a number"):
        pw.train(pw.plan_patches(site), QUICK.changed(steps=9), on_event=events.append)
    (run,) = pw.list_runs(site.folder)
    assert "Lower the learning rate" in cli("runs", site.folder, run.name).stdout
    assert all(weights.isfinite().all() for weights in load_model(run.best_model).parameters())
    monkeypatch.undo()
    assert pw.resume_training(run).steps == 9


def test_a_full_disk_leaves_no_half_made_run(site):
    plan = pw.plan_patches(site)
    with full_disk(), pytest.raises(pw.PatchwrightError, match="disk has space"):
        pw.train(plan, QUICK)
    assert not list(site.folder.glob("runs/*"))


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
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: None)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
    assert str(choose_hardware("auto")) == "Card (CUDA), float16"
    with pytest.raises(pw.PatchwrightError, match="2 need a GPU each"):
        choose_hardware("auto", count=2)


@pytest.fixture
def card(tmp_path, monkeypatch):
    """A stand-in for NVIDIA's driver, which torch cannot use."""
    if sys.platform != "linux":
        pytest.skip("needs a shell script")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA GeForce RTX 3060, 470.82'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.mark.parametrize(("cuda", "cause"), [(None, "is a CPU-only build"), ("13.0", "driver is too old")])
def test_a_card_that_torch_cannot_use_is_named(card, site, monkeypatch, cuda, cause):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    found, events = pw.diagnose(), []
    assert not found.healthy and "RTX 3060, driver 470.82" in found.verdict and cause in found.verdict
    pw.train(pw.plan_patches(site), QUICK.changed(steps=1), on_event=events.append)
    assert cause in notices(events)


def test_the_doctor_runs_a_real_operation(monkeypatch):
    done = cli("doctor")
    assert done.returncode == 0 and "Trial: passed on" in done.stdout
    convolve = torch.nn.functional.conv2d

    def fail(*_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand more")

    for broken, cause in ((fail, "no kernel image"), (lambda *a: convolve(*a) * torch.rand(8, 1, 1), "is wrong")):
        monkeypatch.setattr(torch.nn.functional, "conv2d", broken)
        assert not (found := pw.diagnose()).healthy and cause in found.verdict
