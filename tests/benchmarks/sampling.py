"""From a slider move to the redrawn map, and whole plans, on generated counties.

python tests/benchmarks/sampling.py FOLDER [OBJECTS ...]

The projects are made in FOLDER once and reused.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import median_seconds, peak_gb, timed

import patchwright as pw

SLIDERS = {"patch_size_px": 11, "d_min_px": 3, "jitter_px": 5, "background_ratio": -9}


def one_plan(folder):
    """In a new process: nothing is cached but the scene's survey, on disk."""
    project, plan_patches = pw.Project(folder), pw.plan_patches
    print(json.dumps([timed(lambda: plan_patches(project).summary()), peak_gb()]))


def whole_plans(folder):
    runs = [json.loads(subprocess.check_output([sys.executable, __file__, "--one", folder])) for _ in range(5)]
    seconds, peak = (statistics.median(column) for column in zip(*runs, strict=True))
    command = median_seconds(
        lambda: subprocess.check_output(
            [sys.executable, "-m", "patchwright_ui", "plan", folder], stderr=subprocess.DEVNULL
        )
    )
    print(f"  first plan from Python {seconds:.2f} s, peak {peak:.2f} GB; `patchwright plan` {command:.2f} s")


def sliders(folder):
    from PySide6.QtCore import QTimer

    from driver import Driver

    ui = Driver((1600, 960))
    print(f"  window: opened, planned and drawn in {timed(lambda: ui.open(folder)):.2f} s")
    ticks = []
    heartbeat = QTimer(ui.window, interval=2)
    heartbeat.timeout.connect(lambda: ticks.append(time.perf_counter()))
    views = {
        "whole scene": ui.map.fit,
        "2,400 px of height": lambda: ui.map.zoom_by(max(1, ui.session.scene.height / 2400)),
        "whole scene, all overlays": lambda: [ui.map.fit(), *map(ui.toggle_layer, ("coverage", "heat", "buffer"))],
    }
    for view, show in views.items():
        show()
        ui.settle()
        heartbeat.start()
        ticks.clear()
        medians = {}
        for name, step in SLIDERS.items():
            times = []

            def redrawn(times=times):
                planned = ui.session.plan
                ui.until(lambda: ui.session.plan is not planned and ui.map.is_drawn)
                ui.map.viewport().repaint()
                times.append(time.perf_counter() - ui.moved_at)

            ui.slide(name, [step * n for n in (1, 2, 3, 2, 1, 0, -1)], redrawn)
            medians[name] = statistics.median(times)
            ui.click(ui.control(name).reset)
            ui.settle()
        heartbeat.stop()
        stall = max(later - earlier for earlier, later in itertools.pairwise(ticks))
        each = ", ".join(f"{name} {1000 * seconds:.0f}" for name, seconds in medians.items())
        print(f"  slider to map, {view}, ms: {each}; longest stall {1000 * stall:.0f}")
    ui.close()


def main(root, counts):
    from county import make_county

    from makers import make_scenes
    from patchwright_ui.qt.application import create_application

    create_application()
    for count in counts:
        folder = root / f"c{count}"
        if not folder.exists():
            folder.mkdir(parents=True)
            make_county(folder, count)
        print(f"{count:,} objects", flush=True)
        whole_plans(folder / "project")
        sliders(folder / "project")
    folder = root / "many"
    if not folder.exists():
        make_scenes(folder, [20] * 500, size=768, patch_size_px=256)
    print("10,000 objects on 500 scenes", flush=True)
    whole_plans(folder / "project")
    sliders(folder / "project")


if __name__ == "__main__":
    if sys.argv[1] == "--one":
        one_plan(sys.argv[2])
    else:
        main(Path(sys.argv[1]), [int(count) for count in sys.argv[2:]] or [10_000, 100_000, 1_000_000])
