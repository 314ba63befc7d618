"""Panning, editing, replanning, short runs and predictions in one window, with what the process holds meanwhile.

python tests/benchmarks/soak.py FOLDER [MINUTES, default 60]
"""

import itertools
import sys
import time
from collections import Counter
from pathlib import Path

from harness import fresh, use_own_folders

import numpy as np
import psutil
from inputs import make
from PySide6.QtCore import QObject
from stopwatch import Watched

import patchwright as pw
from driver import Key
from patchwright_ui.qt.application import create_application

RUN_EVERY_S = 300
TABS = ("Coverage", "Checks", "Strategies", "Augment", "Background")


def wander(ui, rng):
    place = rng.uniform(1000, ui.session.scene.width - 1000, 2)
    ui.map.zoom_to((*place - 200, *place + 200))
    ui.frames(ui.zooming([-1] * 6))
    ui.frames(ui.panning(60))
    ui.map.zoom_to((*place - 130, *place + 130))
    ui.settle()
    return place


def run_and_predict(ui):
    ui.tab("Train")
    ui.run_job(ui.space.train.controls)
    ui.tab("Review")
    ui.choose(ui.space.predict.place, "This view")
    ui.run_job(ui.space.predict.controls)
    ui.settle()


def held(ui):
    process = psutil.Process()
    counts = process.num_threads(), process.num_fds(), len(process.children()), len(ui.window.findChildren(QObject))
    return process.memory_info().rss / 1e6, *counts


def soak(folder, minutes):
    project = pw.Project.create(fresh(folder / "soak"), images=folder / "images", labels=folder / "labels.gpkg")
    project.save_settings(training=pw.TrainSpec(steps=6))
    ui, rng, done, rows = Watched(), np.random.default_rng(0), Counter(), []
    ui.open(project.folder)
    ui.size_map()
    began = time.monotonic()
    while (seconds := time.monotonic() - began) < 60 * minutes:
        for act in itertools.islice(ui.edits(wander(ui, rng)), 8):
            act()
            ui.turn()
        ui.press(Key.Key_Escape)
        ui.press(Key.Key_I)
        ui.tab("Sample")
        name = rng.choice(["patch_size_px", "d_min_px", "jitter_px", "background_ratio"])
        ui.slide(name, (4, 8, 12), ui.settle)
        ui.click(ui.control(name).reset)
        ui.toggle_layer(rng.choice(["coverage", "heat", "buffer"]))
        ui.tab(TABS[done["rounds"] % len(TABS)])
        done.update(rounds=1, edits=8)
        if seconds >= RUN_EVERY_S * done["runs"]:
            run_and_predict(ui)
            done.update(runs=1)
        ui.rest(4)
        rows.append((seconds / 60, *held(ui)))
        print(", ".join(f"{value:.0f}" for value in rows[-1]), file=sys.stderr, flush=True)
    ui.close()
    print(
        f"{dict(done)}\n\n| Minutes | Memory, MB | Threads | Open files | Child processes | Qt objects |\n"
        + "|---" * 6
        + "|"
    )
    rows = np.array(rows)
    for start, end in itertools.pairwise(np.linspace(0, minutes, 7)):
        medians = np.median(rows[(rows[:, 0] >= start) & (rows[:, 0] < end), 1:], axis=0)
        print(f"| {start:g} to {end:g} | {' | '.join(f'{value:,.0f}' for value in medians)} |")


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    use_own_folders(root / "soak-user")
    application = create_application()
    soak(make(root, "village"), float(sys.argv[2]) if sys.argv[2:] else 60)
