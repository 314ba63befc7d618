import geopandas as gpd
import numpy as np
import pytest
import shapely
from PySide6.QtWidgets import QDialog

import patchwright as pw
from driver import CTRL, RIGHT, Key
from learners import QUICK
from makers import stored, to_world
from patchwright import edits
from patchwright_services.prediction_pictures import Preview
from predictors import PONDS, ROOFS, burnt_back, label_at, read_band

GHOST = shapely.box(54, 54, 74, 74)


@pytest.fixture
def faults(trained):
    """Three roofs of the training ground lose their labels, a pond is called a roof, and bare ground is labelled."""
    grounds = [ground.shape for ground in pw.plan_patches(trained).grounds if ground.split == 0]
    roofs = [roof for roof in ROOFS if any(shape.contains(roof.buffer(8)) for shape in grounds)][:3]
    trained.apply(edits.delete_labels(trained.content, [label_at(trained, roof) for roof in roofs]))
    trained.apply(edits.reclassify(trained.content, [label_at(trained, PONDS[9])], "roof"))
    trained.apply(edits.add_labels(trained.content, to_world([GHOST]), "roof"))
    return roofs


@pytest.fixture
def queued(ui, trained, faults):
    pw.predict_scenes(trained)
    pw.find_proposals(pw.plan_patches(trained))
    ui.open(trained.folder)
    return ui


def ended(ui):
    ui.until(lambda: not ui.space.predict.controls.running)
    ui.settle()


def current(ui):
    """The outline under review, in pixels."""
    return ui.session.scene.to_pixels(ui.map.reviewer.desk.outline, ui.session.project.crs)


def saved(ui, layer="labels"):
    ui.until(lambda: not ui.session.saver.unsaved)
    return stored(ui.session.project, layer)


def test_a_prediction_streams_in_follows_the_sliders_and_is_saved(ui, trained, faults, tmp_path):
    ui.open(trained.folder)
    ui.tab("Review")
    ui.toggle_layer("polygons")
    ui.toggle_layer("split")
    panel, sources, middle = ui.space.predict, [], faults[0].centroid.coords[0]
    bare = ui.colour_at(*middle)
    ui.map.reviewer.source_changed.connect(lambda: sources.append(ui.map.reviewer.source))
    ui.click(panel.controls.start)
    ended(ui)
    assert (
        any(isinstance(source, Preview) for source in sources) and "Predicted 1 scene" in panel.controls.status.text()
    )
    assert ui.space.queue.model.rowCount() == 5 and "&lt;b&gt;pond" in panel.looks.key.text()
    ui.set("prediction_opacity", 100)
    assert ui.colour_at(*middle) == tuple(bytes.fromhex(edits.find_class(trained.content, "roof").colour[1:]))
    ui.choose(ui.control("prediction_layer").box, "Errors")
    ui.settle()
    colours = [ui.colour_at(*shape.centroid.coords[0]) for shape in (PONDS[3], faults[0], PONDS[9], GHOST)]
    assert colours == [(47, 139, 255), (255, 160, 26), (255, 160, 26), (194, 24, 91)]
    before = ui.picture()
    ui.set("threshold", 0.99)
    assert ui.picture() != before
    ui.choose(ui.control("prediction_layer").box, "Uncertainty")
    ui.set("prediction_opacity", 0)
    assert ui.colour_at(*middle) == bare

    ui.set("threshold", 0.7)
    for button, name in ((panel.files.raster, "map.tif"), (panel.files.polygons, "objects.gpkg")):
        ui.click(button)
        ui.give_files(tmp_path / name)
        ui.until((tmp_path / name).exists)
        ended(ui)
    plain = pw.predict(trained.folder, trained.scenes[0].path, tmp_path / "plain.tif", pw.PredictSpec(threshold=0.7))
    assert np.array_equal(read_band(tmp_path / "map.tif"), read_band(plain.rasters[0]))
    assert np.array_equal(burnt_back(tmp_path / "objects.gpkg", tmp_path / "map.tif"), read_band(plain.rasters[0]))


def test_a_drawn_area_the_view_and_a_folder_are_predicted(ui, trained):
    ui.open(trained.folder)
    ui.trace(Key.Key_G, (100, 100), (300, 100), (300, 260))
    ended(ui)
    panel = ui.space.predict
    assert (
        np.allclose(ui.map.reviewer.source.bounds, (100, 100, 300, 260), atol=2)
        and len(ui.session.project.labels) == 64
    )
    ui.map.zoom_to((220, 220, 280, 280))
    ui.choose(panel.place, "This view")
    ui.click(panel.controls.start)
    ended(ui)
    assert np.allclose(ui.map.reviewer.source.bounds, ui.map.view, atol=1)
    ui.choose(panel.place, "A folder of images")
    ui.click(panel.controls.start)
    ui.give_files(trained.folder.parent)
    ui.until(lambda: "polygons" in panel.controls.status.text())
    ended(ui)
    (folder,) = (trained.folder / "exports").iterdir()
    assert read_band(folder / "scene.tif").shape == (512, 512) and len(gpd.read_file(folder / "polygons.gpkg")) >= 64


def test_stopping_leaves_no_prediction(ui, trained):
    ui.open(trained.folder)
    ui.tab("Review")
    ui.click(ui.space.predict.controls.start)
    ui.click(ui.space.predict.controls.stop)
    ended(ui)
    assert ui.map.reviewer.source is None and not list(trained.folder.glob("predictions/**/*.tif"))


def test_entries_are_decided_with_one_key_and_undone(queued, faults):
    ui = queued
    ui.press(Key.Key_D)
    first = current(ui)
    assert shapely.box(*ui.map.view).contains(first) and ui.map.view[2] - ui.map.view[0] < 400
    ui.press(Key.Key_D)
    second = current(ui)
    ui.press(Key.Key_A)
    ui.set("prediction_opacity", 20)  # Its Enter decides nothing.
    assert current(ui) == first
    ui.space.predict.controls.start.setFocus()
    ui.press(Key.Key_Return)
    assert current(ui) == second
    ui.press(Key.Key_Delete)
    labels = saved(ui)
    assert labels[labels.from_model == 1].geometry.item().symmetric_difference(first).area < 1e-3
    assert saved(ui, "reviewed").geometry.item().symmetric_difference(second).area < 1e-3
    ui.until(lambda: ui.session.counts["hard_negatives"] == 1)
    ui.press(Key.Key_Z, CTRL)
    assert current(ui) == second and saved(ui, "reviewed").empty and ui.space.queue.model.rowCount() == 4

    ui.map.pan_by(400, 400)
    ui.press(Key.Key_Delete)  # Out of view, it is only shown.
    assert saved(ui, "reviewed").empty and shapely.box(*ui.map.view).contains(second)
    ui.press(Key.Key_Delete)
    ui.map.fit()
    ui.click_map(*second.centroid.coords[0], button=RIGHT)
    ui.pick("Take back this rejection")
    assert saved(ui, "reviewed").empty


def test_an_outline_is_mended_and_given_another_class_first(queued):
    ui = queued
    ui.press(Key.Key_D)
    proposed = current(ui)
    x, y = proposed.centroid.coords[0]
    ui.drag_map((x, y), (x + 3, y), (x + 6, y))
    assert current(ui).centroid.x == pytest.approx(x + 6, abs=0.5)
    ui.press(Key.Key_Z, CTRL)
    ui.drag_map((x + 4, y - 25), (x + 4, y), (x + 4, y + 25))
    corner = min(current(ui).exterior.coords)
    ui.drag_map(corner, (x - 15, corner[1]), (x - 20, corner[1]))
    mended = current(ui)
    ui.click(ui.space.queue.refresh)
    ended(ui)
    ui.press(Key.Key_D)
    ui.press(Key.Key_A)
    assert current(ui) == mended
    assert mended.bounds[::2] == pytest.approx((x - 20, x + 4), abs=0.5) and not saved(ui).from_model.any()
    ui.press(Key.Key_1)
    ui.press(Key.Key_Return)
    labels = saved(ui)
    new = labels[labels.from_model == 1]
    assert new.geometry.item().symmetric_difference(mended).area < 1e-3
    assert new["class"].item() == edits.find_class(ui.session.project.content, "<b>pond").value

    ui.trace(Key.Key_X, (x - 5, y - 25), (x - 5, y + 25))
    assert saved(ui).from_model.sum() == 2


def test_doubted_labels_are_listed_by_kind_and_a_locked_class_is_safe(queued):
    ui, panel = queued, queued.space.queue
    ui.tab("Review")
    ui.choose(panel.filter, "Label not found (1)")
    ui.click_item(panel.table, panel.model.index(0, 0))
    assert current(ui).contains(GHOST.centroid) and "Remove the label" in ui.space.map.hint.text()
    ui.session.adjust("view", locked=(edits.find_class(ui.session.project.content, "roof").value,))
    ui.click(panel.reject)
    assert "is locked" in ui.told and label_at(ui.session.project, GHOST)
    ui.session.adjust("view", locked=())
    ui.click(panel.reject)
    assert label_at(ui.session.project, GHOST) is None and "last entry" in ui.told
    ui.choose(panel.filter, "Other class (1)")
    ui.press(Key.Key_D)
    ui.click(panel.accept)
    assert saved(ui).loc[label_at(ui.session.project, PONDS[9]), ["class", "from_model"]].tolist() == [1, 1]


def test_many_are_accepted_in_one_step_and_retraining_goes_on_from_the_model(queued, faults):
    ui, panel = queued, queued.space.queue
    ui.tab("Review")
    ui.click(panel.many)
    dialog = ui.find(QDialog)
    ui.type(dialog.box, 50, enter=False)
    assert "3 unlabelled objects" in dialog.note.text()
    ui.click(dialog.go)
    ui.until(lambda: panel.model.rowCount() == 2)
    assert all(label_at(ui.session.project, roof) for roof in faults)
    ui.press(Key.Key_Z, CTRL)
    assert panel.model.rowCount() == 5 and not saved(ui).from_model.any()

    ui.session.adjust("training", steps=QUICK.steps)
    ui.settle()
    ui.click(panel.retrain)
    ui.until(ui.space.train.controls.start.isEnabled)
    first, second = pw.list_runs(ui.session.project.folder)
    assert second.settings.training.start_from == first.name and ui.session.settings.training.start_from is None
    assert ui.space.predict.model.currentData() == str(second.best_model)
    ui.tab("Report")
    ui.choose(ui.space.report.ground, "Validation ground, by object")
    assert ui.space.report.model.titles[0] == "Objects" and ui.space.report.model.rowCount() == 3
