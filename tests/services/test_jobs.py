import multiprocessing
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

import patchwright as pw
from patchwright.learning.runs import list_runs
from patchwright_services.jobs import run_job
from patchwright_services.requests import ExportRequest, TrainRequest

LONG = pw.TrainSpec(steps=100_000, batch_size=2, pretrained=False)


def long_run(site):
    return TrainRequest(site.folder, replace(site.settings, training=LONG))


def test_bad_input_comes_back_as_its_message(site, tmp_path):
    events = []
    run_job(ExportRequest(site.folder, site.settings, tmp_path), on_event=events.append, cancel=lambda: False)
    assert events[-1].kind == "failed" and "is not empty" in events[-1].message


def test_a_killed_child_is_reported(site):
    events = []

    def kill(event):
        events.append(event)
        for child in multiprocessing.active_children():
            child.kill()

    run_job(long_run(site), on_event=kill, cancel=lambda: False)
    assert "ended unexpectedly" in events[-1].message and not events[-1].cancelled


def test_a_stop_before_training_begins_leaves_no_run(site):
    events = []
    run_job(long_run(site), on_event=events.append, cancel=lambda: True)
    assert events[-1].cancelled and not list_runs(site.folder)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_the_trainer_saves_and_ends_when_its_parent_dies(site):
    site.save_settings(training=LONG)
    script = """if True:
        import os, sys, patchwright as pw
        from patchwright_services.jobs import run_job
        from patchwright_services.requests import TrainRequest
        site = pw.Project(sys.argv[1])
        die = lambda event: event.kind == "step" and os.kill(os.getpid(), 9)
        run_job(TrainRequest(site.folder, site.settings), on_event=die, cancel=lambda: False)"""
    # The child holds the pipe too, so this returns once both have gone.
    done = subprocess.run([sys.executable, "-c", script, site.folder], capture_output=True, timeout=200)
    assert done.returncode == -signal.SIGKILL
    (run,) = list_runs(site.folder)
    assert run.events()[-1].stopped and run.best_model.exists()
