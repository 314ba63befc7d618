"""How soon an edit shows and is on disk, and what kills cost.

python tests/benchmarks/editing.py speed [labels, default 10000 1000000]
python tests/benchmarks/editing.py kills [count, default 100]
"""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import harness

import numpy as np
import shapely
from county import make_county

import patchwright as pw
from driver import CTRL, Driver, Key
from kills import kill_while_editing
from makers import make_project, squares
from patchwright import edits
from patchwright_ui.qt.application import create_application

EDITS = 60


def figures(name, seconds):
    median, high, most = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"  {name}: median {median:.0f} ms, 95% within {high:.0f} ms, worst {most:.0f} ms ({len(seconds)} times)")


def gestures(ui, centre):
    """Each leaves only its last event, which makes the edit, to be timed."""
    for step in itertools.count():
        x, y = np.add(centre, (step % 5 * 120 - 300, step // 5 % 3 * 110 - 170))
        ui.press(Key.Key_P)
        for place in ((x, y), (x + 70, y + 5), (x + 65, y + 60), (x - 4, y + 50)):
            ui.click_map(*place, held=CTRL)
        yield lambda: ui.press(Key.Key_Return)
        ui.press(Key.Key_M)
        ui.drag_map((x + 30, y + 30), (x + 36, y + 36), (x + 40, y + 40))
        yield lambda x=x, y=y: ui.drag_map((x + 30, y + 30), (x + 45, y + 38))
        ui.press(Key.Key_E)
        yield lambda x=x, y=y: ui.drag_map((x, y + 20), (x + 40, y + 30), (x + 90, y + 30))
        yield lambda: ui.press(Key.Key_Z, CTRL)
        ui.press(Key.Key_Escape)


def through_the_window(folder, *, pause_s):
    """With a pause, the next edit comes while the last is still being planned; without, once the overlays show."""
    ui = Driver((1600, 900))
    ui.open(folder)
    centre = shapely.get_coordinates(
        ui.session.scene.to_pixels(ui.session.project.labels.shapes[0], ui.session.project.crs)
    )[0]
    ui.map.zoom_to((*(centre - 130), *(centre + 130)))
    ui.settle()
    shown, saved, planned = [], [], []
    for act in itertools.islice(gestures(ui, centre), EDITS if pause_s else 8):
        before, began = ui.session.project.content, time.perf_counter()
        act()
        assert ui.session.project.content is not before, "the gesture made no edit"
        ui.map.viewport().repaint()
        shown.append(time.perf_counter() - began)
        ui.until(lambda: ui.space.status.saved.text() == "✓ Saved")
        saved.append(time.perf_counter() - began)
        if pause_s:
            ui.until(lambda began=began: time.perf_counter() > began + pause_s)
        else:
            ui.until(lambda: ui.session.plan.project.content is ui.session.project.content and ui.map.is_drawn)
            planned.append(time.perf_counter() - began)
    ui.close()
    return shown, saved, planned


def speed(count):
    with tempfile.TemporaryDirectory() as scratch:
        project = make_county(Path(scratch), count)
        pw.plan_patches(project)
        print(f"{count:,} labels")
        shapes = shapely.buffer(project.labels.shapes[:20], 1)
        figures(
            "Python, add a label",
            [harness.timed(lambda s=s: project.apply(edits.add_labels(project.content, s, "object"))) for s in shapes],
        )
        print(f"  all checks: {harness.timed(lambda: pw.check_labels(project)):.1f} s")
        print(f"  a backup: {harness.timed(lambda: pw.back_up(project.folder)):.1f} s")
        folder, project = project.folder, None
        shown, saved, _ = through_the_window(folder, pause_s=0.7)
        figures("gesture to painted map", shown)
        figures('gesture to "Saved"', saved)
        figures("gesture to sampling overlays", through_the_window(folder, pause_s=0)[2])


def kills(count):
    with tempfile.TemporaryDirectory() as scratch:
        project = make_project(Path(scratch), squares(768, every=96), size=768, patch_size_px=64)
        saved, in_write = np.sum([kill_while_editing(project.folder, seed) for seed in range(count)], axis=0)
        print(f"{count} kills, {in_write} of them within a write: none of {saved:,} edits shown as saved was lost")


if __name__ == "__main__":
    numbers = list(map(int, sys.argv[2:]))
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATCHWRIGHT_HOME"] = home
        if sys.argv[1] == "kills":
            kills(*numbers or [100])
        else:
            application = create_application()
            for number in numbers or (10_000, 1_000_000):
                speed(number)
