import json
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
import shapely

import patchwright as pw
from learners import QUICK, QUICK_OPTIONS, notices, same_weights, stopped_run
from makers import ROOT, cli, cli_json, replan, to_world
from patchwright import edits
from patchwright.files import claimed
from patchwright.learning.checkpoint import Keeper, load_checkpoint
from patchwright.learning.standing import Standing


def epochs(run):
    return [(event.step, event.loss) for event in run.events() if event.kind == "epoch"]


@pytest.mark.parametrize(
    "changes",
    [{}, {"architecture": "deeplabv3plus", "schedule": "plateau"}],
    ids=["default", "dropout and plateau"],
)
def test_a_stopped_run_ends_as_if_it_had_never_stopped_whatever_happens_to_the_project(site, tmp_path, changes):
    plan, spec = replan(site, split="60/30/10", seed=5), QUICK.changed(steps=18, **changes)
    whole = pw.train(plan, spec)
    run = stopped_run(plan, spec, after=6)

    site.apply(edits.delete_labels(site.content, site.labels.ids[::2]))
    pw.assign_split(pw.plan_patches(site), to_world([shapely.box(0, 0, 400, 400)])[0], "test")
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "scene.tif", tmp_path / "moved")
    site.relink_scenes(tmp_path / "moved")

    result, first = pw.resume_training(run), pw.find_run(site.folder, whole.run)
    assert 6 <= result.resumed_from_step < 18 == result.steps and not result.stopped and not run.checkpoint.exists()
    assert same_weights(run.last_model, first.last_model) and same_weights(run.best_model, first.best_model)
    assert result.metrics == whole.metrics and epochs(run) == epochs(first)


def test_a_killed_run_is_resumed_from_the_command_line(site):
    options = [*map(str, QUICK_OPTIONS), "--steps", "40"]
    script = "from patchwright.learning import checkpoint as c; c._FIRST_WAIT_S = 0.5; "
    script += "from patchwright_ui.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", script, "train", site.folder, *options]) as trainer:
        while not any(site.folder.glob("runs/*/checkpoint.safetensors")):
            assert trainer.poll() is None
            time.sleep(0.01)
        trainer.kill()
    (run,) = pw.list_runs(site.folder)
    with (run.folder / "events.jsonl").open("ab") as file:
        file.write(b'{"step": 3')
    kept = load_checkpoint(run.checkpoint).standing.step

    refused = cli("train", site.folder, "--resume", run.name, "--batch-size", 8)
    assert refused.returncode == 1 and "Batch size: cannot change to 8" in refused.stderr
    result = cli_json("train", site.folder, "--resume", run.name, *options)
    assert (result["resumed_from_step"], result["steps"], result["run"]) == (kept, 40, str(run.folder))
    whole = pw.train(pw.plan_patches(site), QUICK.changed(steps=40))
    assert same_weights(run.last_model, whole.run / "last.safetensors")
    steps = [event.step for event in run.events() if event.kind == "step"]
    assert steps == sorted(set(steps)) and not list(run.folder.glob(".partial*"))


def test_a_run_with_no_checkpoint_begins_again_and_a_finished_one_can_be_given_more_steps(site):
    run = stopped_run(pw.plan_patches(site), QUICK, after=1)
    run.checkpoint.unlink()
    first, events = pw.resume_training(run), []
    assert (first.resumed_from_step, first.steps) == (0, 4)
    assert pw.resume_training(run, on_event=events.append).metrics == first.metrics and "already" in notices(events)
    with pytest.raises(pw.PatchwrightError, match="has taken 4 already"):
        pw.resume_training(run, steps=2)
    longer = pw.resume_training(run, steps=6, on_event=events.append)
    assert (longer.resumed_from_step, longer.steps) == (4, 6) and "optimiser state" in notices(events)


def test_a_run_is_not_trained_twice_at_once_nor_from_a_damaged_checkpoint(site):
    run = stopped_run(pw.plan_patches(site), QUICK, after=1)
    with claimed(run.folder), pytest.raises(pw.PatchwrightError, match="being trained already"):
        pw.resume_training(run)
    run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:100_000])
    with pytest.raises(pw.PatchwrightError, match="is not a checkpoint"):
        pw.resume_training(run)
    assert run.result.stopped and run.best_model.exists()


@pytest.mark.parametrize("step_s", [0.01, 7, 29])
def test_checkpoints_are_under_a_minute_apart(monkeypatch, tmp_path, step_s):
    clock, kept = SimpleNamespace(now=0.0), [0.0]
    monkeypatch.setattr("patchwright.learning.checkpoint.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Keeper, "_write", lambda *_, **__: kept.append(clock.now))
    trainer = SimpleNamespace(standing=Standing(), stepper=SimpleNamespace(state=dict))
    keeper = Keeper(trainer, tmp_path)
    while clock.now < 600:
        clock.now += step_s
        trainer.standing.step += 1
        keeper.tick()
    gaps = [later - earlier for earlier, later in zip(kept, [*kept[1:], clock.now], strict=True)]
    assert max(gaps) <= 50 and len(gaps) < 25


def test_a_run_of_version_0_1_reopens(site):
    folder = site.folder / "runs" / "20270101-120000"
    shutil.copytree(ROOT / "tests" / "stored" / "run-1", folder)
    (run,) = pw.list_runs(site.folder)
    lines = (folder / "events.jsonl").read_text().splitlines()
    assert [event.kind for event in run.events()] == [json.loads(line)["kind"] for line in lines]
    assert run.result.metrics.val.iou == json.loads((folder / "metrics.json").read_text())["val"]["iou"]
    assert run.settings.training.batch_size == 4
    with pytest.raises(pw.PatchwrightError, match="cannot be resumed"):
        pw.resume_training(run, steps=100)
