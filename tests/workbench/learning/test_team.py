import json
import multiprocessing
import subprocess
import sys

import psutil
import pytest

import patchwright as pw
from learners import QUICK, QUICK_OPTIONS, stopped_run

#: The command line, noting which samples it makes, which files it writes, and the weights that it ends with.
WATCHED = """
import atexit, hashlib, json, os, sys, time
from patchwright.augment.feed import Feed
from patchwright.learning.loop import Trainer
from patchwright_ui.cli import main

notes, project = {"samples": [], "writes": []}, sys.argv[2]
sample, fit = Feed.sample, Trainer.fit
Feed.sample = lambda feed, position: notes["samples"].append(position) or sample(feed, position)

def fit_and_note(trainer, *arguments):
    finished = fit(trainer, *arguments)
    weights = (tensor.contiguous().numpy().tobytes() for tensor in trainer.model.state_dict().values())
    notes["weights"] = hashlib.sha256(b"".join(weights)).hexdigest()
    return finished

def audit(event, arguments):
    writes = event in ("os.mkdir", "os.rename") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(arguments[0]).startswith(project):
        notes["writes"].append(str(arguments[0]))

Trainer.fit = fit_and_note
sys.addaudithook(audit)
atexit.register(lambda: open(f"rank{os.environ['RANK']}.json", "w").write(json.dumps(notes)))
time.sleep(2 * (os.environ["RANK"] == "0"))  # So the other is the first to plan, which stores a split.
main()
"""


def test_under_torchrun_samples_are_disjoint_weights_are_equal_and_one_writes(site, tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    arguments = ["train", site.folder, *QUICK_OPTIONS, "--batch-size", 5, "--steps", 6, "--device", "cpu", "--json"]
    command = [*torchrun, "--nproc-per-node=2", "watched.py", *map(str, arguments)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    leader, other = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert sorted(leader["samples"] + other["samples"]) == list(range(30)) and len(other["samples"]) == 12
    assert leader["weights"] == other["weights"]
    assert leader["writes"] and not other["writes"] and len(pw.list_runs(site.folder)) == 1
    alone = pw.train(pw.plan_patches(site), QUICK.changed(steps=1))
    for split in ("val", "test"):  # Each held-out pixel counts once.
        labelled = list(map(sum, getattr(alone.metrics, split).confusion))
        assert list(map(sum, result["metrics"][split]["confusion"])) == labelled


def test_helpers_go_on_with_a_run_that_one_process_began_and_learn(site):
    run = stopped_run(pw.plan_patches(site), QUICK.changed(steps=60, device="cpu"), after=1)
    result = pw.resume_training(run, processes=2)
    assert result.device.startswith("2 × CPU") and result.resumed_from_step and result.metrics.test.iou > 0.7


def test_a_helper_that_dies_is_reported(site):
    def kill(event):
        for helper in multiprocessing.active_children() if event.kind == "step" else ():
            helper.kill()

    with pytest.raises(pw.PatchwrightError, match="one of its processes ended unexpectedly with exit code -"):
        pw.train(pw.plan_patches(site), QUICK.changed(steps=500, processes=2, device="cpu"), on_event=kill)


def test_no_helper_outlives_a_killed_leader(site):
    arguments = ["train", site.folder, *QUICK_OPTIONS, "--steps", 9999, "--processes", 2, "--device", "cpu"]
    with psutil.Popen([sys.executable, "-m", "patchwright_ui", *map(str, arguments)], stderr=subprocess.PIPE) as leader:
        assert b"Training on 2" in leader.stderr.readline()
        family = leader.children(recursive=True)
        leader.kill()
        assert family and b"Traceback" not in leader.stderr.read()  # That returns once all have let go of the pipe.


def test_a_script_without_a_main_guard_is_told_so(site, tmp_path):
    spec = "pw.TrainSpec(steps=1, processes=2, device='cpu', pretrained=False)"
    script = f"import patchwright as pw\npw.train(pw.plan_patches(pw.Project({str(site.folder)!r})), {spec})"
    (tmp_path / "bare.py").write_text(script)
    done = subprocess.run(
        [sys.executable, tmp_path / "bare.py"], capture_output=True, text=True, timeout=200, check=False
    )
    assert "A script must train under" in done.stderr.splitlines()[-1]
