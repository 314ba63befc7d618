"""Each feature on one input, in the window, with the longest stall of each.

python tests/benchmarks/by_window.py INPUT_FOLDER [STEP ...]
"""

import itertools
import statistics
import sys
from pathlib import Path

from harness import fresh, note, peak_gb, run_steps

import numpy as np
from stopwatch import Watched

from driver import CTRL, PLAIN, Key
from patchwright_ui.qt.application import create_application
from patchwright_ui.qt.dialogs.import_labels import ImportLabelsDialog
from patchwright_ui.qt.dialogs.new_project import NewProjectDialog

FOLDER = Path(sys.argv[1])
PROJECT = FOLDER / "by-window"
SLIDERS = {"patch_size_px": 11, "d_min_px": 3, "jitter_px": 5, "background_ratio": -9}


def importing(ui):
    ui.click(ui.window.start.new)
    ui.type(ui.find(NewProjectDialog).folder.line, fresh(PROJECT))
    ui.settle()
    ui.size_map()
    with ui.action("Add imagery") as seconds:
        ui.drop(FOLDER / "images")
        ui.until(lambda: ui.map.imagery.has_picture, 900)
        note("Add imagery to the first picture, s", seconds())
        ui.until(lambda: ui.session.project.scenes and ui.map.is_drawn and ui.map.imagery.is_drawn, 900)
        if pyramid := ui.map.imagery.far.pyramid:
            ui.until(lambda: pyramid.is_ready, 900)
            note("Pyramid, s", seconds())
        ui.until(lambda: ui.session.idle, 900)
        note("Add imagery, s", seconds())
    with ui.action("Import") as seconds:
        ui.drop(FOLDER / "labels.gpkg")
        ui.click(ui.find(ImportLabelsDialog).go)
        ui.until(lambda: len(ui.session.project.content.labels), 900)
        ui.until(lambda: not ui.session.saver.unsaved, 900)
        note("Import labels, s", seconds())
        ui.until(lambda: ui.session.idle, 900)
        note("Import, split and plan, s", seconds())


def opening(ui):
    with ui.action("Open") as seconds:
        ui.window.open_project(PROJECT)
        ui.until(lambda: ui.space and ui.map.imagery.has_picture)
        ui.drawn()
        note("Open, s", seconds())
        ui.until(lambda: ui.session.plan is not None)
        ui.drawn()
        note("Open and plan, s", seconds())
        ui.settle()
    ui.size_map()
    note("Memory after planning, GB", peak_gb())


def looking(ui):
    """From the whole scene down to its own pixels, with every sampling overlay on."""
    widths, frames, finished = np.geomspace(ui.map.view[2] - ui.map.view[0], 1600, 5), [], []
    with ui.action("Pan and zoom") as seconds:
        for key in ("coverage", "heat", "buffer"):
            ui.toggle_layer(key)
        for width in widths:
            began = seconds()
            ui.map.zoom_by(1.001) if width == widths[0] else ui.look_at_label(width)
            ui.drawn()
            finished.append(seconds() - began)
            frames += ui.frames(ui.panning(90))
            ui.drawn()
        frames += ui.frames(ui.zooming([-1] * 14 + [1] * 14))
        ui.map.fit()
        ui.drawn()
        times = []
        for factor in (1.01, 1 / 1.01) * 2:
            began = seconds()
            ui.map.zoom_by(factor)
            ui.drawn()
            times.append(seconds() - began)
        for key in ("coverage", "heat", "buffer"):
            ui.toggle_layer(key)
    note("95% of frames, ms", 1000 * np.percentile(frames, 95))
    note("Finished view of all, ms", 1000 * statistics.median(times))
    note("Slowest finished view, ms", 1000 * max(finished))


def sliding(ui):
    ui.tab("Sample")
    medians = {}
    with ui.action("Sliders") as seconds:
        for name, step in SLIDERS.items():
            marks = [seconds()]

            def redrawn(marks=marks):
                planned = ui.session.plan
                ui.until(lambda: ui.session.plan is not planned and ui.map.is_drawn)
                ui.map.viewport().repaint()
                marks.append(seconds())

            ui.slide(name, [step * n for n in (1, 2, 3, 2, 1)], redrawn)
            medians[name] = np.median(np.diff(marks))
            ui.click(ui.control(name).reset)
            ui.settle()
    note("Patch size slider, ms", 1000 * medians.pop("patch_size_px"))
    note("Slowest other slider, ms", 1000 * max(medians.values()))


def editing(ui):
    """Each edit comes while the last may still be being planned."""
    centre, shown, saved = ui.look_at_label(1100), [], []
    ui.settle()
    with ui.action("Edit") as seconds:
        for act in itertools.islice(ui.edits(centre), 16):
            before, began = ui.session.project.content, seconds()
            act()
            assert ui.session.project.content is not before, "the gesture made no edit"
            ui.map.viewport().repaint()
            shown.append(seconds() - began)
            ui.until(lambda: ui.space.status.saved.text() == "✓ Saved")
            saved.append(seconds() - began)
            ui.rest(0.25)
        ui.settle()
        began = seconds()
        ui.press(Key.Key_Z, CTRL)
        ui.until(lambda: ui.session.plan.project.content is ui.session.project.content and ui.map.is_drawn)
        note("Edit to sampling overlays, ms", 1000 * (seconds() - began))
    note("Edit, shown, ms", 1000 * statistics.median(shown))
    note("Edit, stored, ms", 1000 * statistics.median(saved))
    ui.press(Key.Key_I)
    note("Memory after editing, GB", peak_gb())


def bulk(ui):
    """The gestures that touch every label on the scene."""
    ui.map.fit()
    ui.press(Key.Key_M)
    ui.settle()
    for name, key, held in (
        ("Select all", Key.Key_A, CTRL),
        ("Delete all", Key.Key_Delete, PLAIN),
        ("Undo that", Key.Key_Z, CTRL),
    ):
        with ui.action(name) as seconds:
            before = len(ui.session.desk.selected), len(ui.session.project.content.labels)
            ui.press(key, held)
            ui.until(
                lambda before=before: before != (len(ui.session.desk.selected), len(ui.session.project.content.labels))
            )
            ui.drawn()
            note(f"{name}, s", seconds())
            ui.until(lambda: ui.session.idle and not ui.session.saver.unsaved, 900)
    ui.press(Key.Key_I)


def panels(ui):
    for title, name in (
        ("Coverage", "List coverage"),
        ("Checks", "Check labels"),
        ("Strategies", "Compare strategies"),
        ("Augment", "Preview CP2M"),
    ):
        with ui.action(name) as seconds:
            ui.tab(title)
            note(f"{name}, s", seconds())
    ui.tab("Background")
    with ui.action("Next scene"):
        ui.press(Key.Key_BracketRight)
        ui.settle()
    ui.press(Key.Key_BracketLeft)


def training(ui):
    ui.tab("Train")
    controls = ui.space.train.controls
    with ui.action("Train") as seconds:
        ui.run_job(controls, lambda: "Step" in controls.status.text())
        note("Train to the first step, s", seconds())
        note("95% of frames while training, ms", 1000 * np.percentile(ui.frames(ui.panning(180)), 95))
        ui.click(controls.stop)
        ui.until(controls.start.isEnabled)


def predicting(ui):
    ui.tab("Review")
    ui.look_at_label(2700)
    ui.choose(ui.space.predict.place, "This view")
    ui.settle()
    with ui.action("Predict and review") as seconds:
        ui.run_job(ui.space.predict.controls)
        ui.settle()
        note("Predict a view, with the queue, s", seconds())
        for _ in range(5):
            ui.press(Key.Key_D)
            ui.settle()


def exporting(ui):
    ui.tab("Sample")
    ui.choose(ui.control("strategy").box, "Random")
    ui.settle()
    ui.set("random_count", 600)
    ui.tab("Export")
    ui.type(ui.space.export.folder.line, fresh(FOLDER / "out"), enter=False)
    with ui.action("Export") as seconds:
        ui.run_job(ui.space.export.controls)
        note("Export 600 patches, s", seconds())
    fresh(FOLDER / "out")
    ui.tab("Sample")
    ui.choose(ui.control("strategy").box, "Object-centric")
    ui.settle()


if __name__ == "__main__":
    application, window = create_application(), Watched()
    run_steps([importing, opening, looking, sliding, editing, panels, training, predicting, exporting, bulk], window)
    for action, longest in window.stalls.items():
        note(f"Stall: {action}, ms", 1000 * longest)
    window.close()
