"""From an empty window to a trained model and an exported data set."""

import geopandas as gpd
import pandas as pd
from PySide6.QtCore import QPoint

import patchwright as pw
from driver import CTRL, Key
from makers import DATA, assert_export_is_exact, cli_json, manifest_windows, needs_data, windows
from patchwright.learning.model import load_model
from patchwright.learning.runs import list_runs
from patchwright_ui.qt.dialogs.import_labels import ImportLabelsDialog
from patchwright_ui.qt.dialogs.new_project import NewProjectDialog


@needs_data
def test_the_main_job_on_real_buildings(ui, tmp_path):
    data, folder = DATA / "buildings-five-sites", tmp_path / "five sites"

    # 1. Create a project, add scenes, import polygons.
    ui.click(ui.window.start.new)
    ui.type(ui.find(NewProjectDialog).folder.line, folder)
    ui.settle()
    space, session = ui.space, ui.session
    ui.click(space.scenes.add_imagery)
    ui.give_files(*sorted(data.glob("images/*.tif")))
    ui.until(lambda: session.project.scenes)
    ui.click(space.scenes.add_labels)
    ui.give_files(*sorted(data.glob("labels/*.geojson")))
    ui.click(ui.find(ImportLabelsDialog).go)
    ui.settle()
    assert (space.scenes.list.topLevelItemCount(), len(session.project.labels)) == (10, 798)
    assert "repaired 1 invalid polygon" in space.map.banner.message.text()

    # 2. Each overlay shows on the map and can be switched off.
    for key in ("polygons", "centroids", "clusters", "candidates", "background", "footprints", "split"):
        shown = ui.picture()
        ui.toggle_layer(key)
        assert ui.picture() != shown, key
        ui.toggle_layer(key)
        assert ui.picture() == shown, key
    ui.move(ui.map.viewport(), ui.map.to_screen(1536, 1024))
    assert "0.350" in space.status.coordinates.text() and "° N, 32.594" in space.status.coordinates.text()

    # 3. The map and the counts follow each slider while it is held.
    ui.tab("Sample")
    for name in ("background_ratio", "patch_size_px", "d_min_px", "jitter_px"):
        seen = [(ui.picture(), windows(session.plan))]

        def follow(seen=seen):
            ui.settle()
            assert ui.picture() != seen[-1][0] and windows(session.plan) != seen[-1][1]
            assert space.sampling.figures.values["patches"].text() == f"{len(session.plan):,}"
            seen.append((ui.picture(), windows(session.plan)))

        ui.slide(name, (-45, -80) if name == "background_ratio" else (20, 45), follow)
    for name, value in {
        "patch_size_px": 128,
        "d_min_px": 100,
        "jitter_px": 10,
        "background_ratio": 10,
        "seed": 3,
    }.items():
        ui.set(name, value)
    spec = pw.SamplingSpec(patch_size_px=128, d_min_px=100, jitter_px=10, background_ratio=0.1, seed=3)
    assert windows(session.plan) == windows(pw.plan_patches(pw.Project(folder), spec))
    options = ["--patch-size", 128, "--d-min", 100, "--jitter", 10, "--background-ratio", 0.1, "--seed", 3]
    cli_json("plan", folder, *options, "--out", tmp_path / "plan.gpkg")
    planned = gpd.read_file(tmp_path / "plan.gpkg", layer="patches")[["scene", "row", "col", "kind", "split"]]
    assert windows(session.plan) == set(planned.itertuples(index=False, name=None))

    # 4. CP2M.
    ui.tab("Augment")
    ui.tick(space.augment.classes[1])
    for name, value in {"p_mosaic": 1, "p_paste": 1, "k": 3}.items():
        ui.set(name, value)
    assert len(space.samples.grid.pictures) == 8
    assert "mosaic + paste" in {picture.caption for picture in space.samples.grid.pictures}

    # 5. Train, use the map meanwhile, and stop.
    ui.tab("Train")
    ui.set("steps", 500)
    ui.click(space.train.recipe.advanced.toggle)
    ui.set("batch_size", 4)
    ui.click(space.train.controls.start)
    ui.until(lambda: len(ui.points("Loss")) > 2)
    assert "Training on" in space.train.device.text() and "left" in space.train.controls.status.text()
    before, middle = ui.picture(), ui.map.viewport().rect().center()
    ui.wheel(middle, 4)
    ui.drag(ui.map.viewport(), middle, [middle + QPoint(30, 10), middle + QPoint(90, 30)])
    ui.settle()
    assert ui.picture() != before and session.training.isRunning()
    ui.until(lambda: ui.points("IoU", "validation"))
    assert all(len(plot.listDataItems()) >= 2 for plot in space.curves.charts.plots)
    ui.click(space.train.controls.stop)
    ui.until(space.train.controls.start.isEnabled)
    (run,) = list_runs(folder)
    assert "Stopped after" in space.train.controls.status.text() and run.events()[-1].steps < 500
    assert load_model(run.best_model).card.patch_size_px == 128
    assert len(gpd.read_file(run.folder / "plan.gpkg", layer="patches")) == len(session.plan)

    # 6. Export.
    ui.tab("Export")
    ui.type(space.export.folder.line, tmp_path / "patches", enter=False)
    ui.click(space.export.controls.start)
    ui.until(space.export.controls.start.isEnabled)
    assert manifest_windows(tmp_path / "patches") == windows(session.plan)
    labels = pd.concat(map(gpd.read_file, data.glob("labels/*.geojson")), ignore_index=True).assign(value=1)
    assert_export_is_exact(tmp_path / "patches", labels, every=60)

    # Reopen from the start page: the settings and the curves are back.
    points = ui.points("Loss")
    ui.press(Key.Key_W, CTRL)
    recent = ui.window.start.recent
    ui.click_item(recent, recent.model().index(0, 0))
    ui.settle()
    assert ui.session.settings.sampling == spec and ui.session.settings.augment.k == 3
    ui.tab("Training")
    assert ui.points("Loss") == points
