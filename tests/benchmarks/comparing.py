"""What a comparison costs beyond the steps of its runs, through each interface.

python tests/benchmarks/comparing.py
"""

import tempfile
from pathlib import Path

from harness import timed

import real
from PySide6.QtWidgets import QWidget
from stopwatch import Watched

import patchwright as pw
from makers import cli_json
from patchwright_ui.qt.application import create_application

STEPS = 10


def report(interface, project, seconds):
    runs = [run for seed in pw.list_comparisons(project.folder)[-1].folder.glob("seed-*") for run in pw.list_runs(seed)]
    own = sum(run.result.seconds for run in runs)
    print(f"{interface}: {len(runs)} runs in {seconds:.1f} s, of which {seconds - own:.1f} s outside them")


def through_the_window(project):
    ui = Watched()
    ui.open(project.folder)
    ui.tab("Train")
    ui.click(ui.space.train.compare)
    ui.type(ui.space.train.comparer.setup.findChild(QWidget, "seeds").box, 1)
    with ui.action("Compare") as seconds:
        ui.run_job(ui.space.train.comparer.controls)
        report("Window", project, seconds())
    print(f"  longest stall {1000 * ui.stalls['Compare']:.0f} ms")
    ui.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made, compare = real.buildings(Path(scratch)), pw.compare
        made.save_settings(sampling=pw.SamplingSpec(patch_size_px=128), training=pw.TrainSpec(steps=STEPS))
        report("Python", made, timed(lambda: compare(made, spec=pw.CompareSpec(seeds=1))))
        report("Command line", made, timed(lambda: cli_json("compare", made.folder, "--seeds", 1)))
        application = create_application()
        through_the_window(made)
