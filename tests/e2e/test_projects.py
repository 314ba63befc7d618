import numpy as np
import pytest
import shapely
from affine import Affine
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

import patchwright as pw
from driver import CTRL, Key
from makers import GRID, fingerprint, make_project, noise, squares, write_labels, write_scene
from patchwright.learning.data import PlanData
from patchwright.learning.runs import list_runs
from patchwright_ui.qt.dialogs.import_labels import ImportLabelsDialog
from patchwright_ui.qt.dialogs.new_project import NewProjectDialog


def test_dropped_files_become_a_project(ui, tmp_path):
    shapes = squares(256, every=64)
    write_scene(tmp_path / "in" / "a.tif", noise(256))
    write_labels(tmp_path / "in" / "l.gpkg", shapes[:1], layer="draft")
    write_labels(tmp_path / "in" / "l.gpkg", shapes, layer="final", to_crs=4326, use=["<b>roof</b>", "pond"] * 8)
    ui.drop(tmp_path / "in")
    ui.type(ui.find(NewProjectDialog).folder.line, tmp_path / "p")
    dialog = ui.find(ImportLabelsDialog)
    ui.choose(dialog.layer, "final")
    ui.choose(dialog.field, "use")
    assert [dialog.values.item(1, column).text() for column in (0, 1)] == ["pond", "8"]
    ui.click(dialog.go)
    ui.settle()
    assert [(one["name"], one["objects"]) for one in pw.Project(tmp_path / "p").info()["classes"]] == [
        ("<b>roof</b>", 8),
        ("pond", 8),
    ]
    ui.tab("Augment")
    labels = [label for label in ui.space.findChildren(QLabel) if label.textFormat() != Qt.TextFormat.PlainText]
    assert any("&lt;b&gt;roof" in label.text() for label in labels) and not any(
        "<b>" in label.text() for label in labels
    )


def test_the_demo_opens_from_the_start_page(ui):
    ui.click(ui.window.start.demo)
    ui.settle()
    assert ui.session.counts["patches"] > 200
    assert any("Generated" in label.text() and label.isVisible() for label in ui.space.findChildren(QLabel))


def test_bad_files_get_a_message_and_change_nothing(ui, site, tmp_path):
    ui.drop(site.folder)
    ui.settle()
    before = fingerprint(site.folder)
    (tmp_path / "broken.tif").write_text("no image")
    ui.drop(tmp_path / "broken.tif")
    assert "broken.tif: cannot be read as an image" in ui.answer()
    ui.drop(write_labels(tmp_path / "far.gpkg", [shapely.box(9000, 0, 9010, 10)]))
    ui.click(ui.find(ImportLabelsDialog).go)
    assert "far.gpkg: touches no scene" in ui.answer()
    ui.window.open_project(tmp_path)
    assert "is not a project" in ui.answer()
    ui.settle()
    assert fingerprint(site.folder) == before and ui.session.counts["objects"] == 64


def test_an_empty_project_says_what_to_do(ui, tmp_path):
    ui.open(pw.Project.create(tmp_path / "p").folder)
    for title in ("Augment", "Export", "Patch", "Coverage", "Strategies", "Train"):
        ui.tab(title)
    assert not ui.space.train.controls.start.isEnabled()
    assert any(label.text() == "Add imagery first." and label.isVisible() for label in ui.space.findChildren(QLabel))


def test_a_missing_scene_is_named_and_can_be_removed(ui, site, tmp_path):
    site.add_scenes(write_scene(tmp_path / "gone.tif", noise(64), transform=GRID @ Affine.translation(900, 0)))
    (tmp_path / "gone.tif").unlink()
    ui.open(site.folder)
    assert "gone.tif: is missing" in ui.space.sampling.notices.text()
    scenes = ui.space.scenes.list
    ui.context_menu(scenes, scenes.model().index(1, 0))
    ui.pick("Remove from the project")
    ui.settle()
    assert ui.session.counts["objects_whole"] == 64


def test_imagery_and_labels_are_drawn_where_they_are(ui, tmp_path):
    pixels = np.zeros((3, 1500, 2100), np.uint8)
    pixels[0, :, 1200:], pixels[2, 900:] = 200, 150
    project = make_project(
        tmp_path, [shapely.box(300, 300, 500, 500)], pixels=pixels, transform=GRID @ Affine.rotation(30), pixel_size_m=1
    )
    ui.open(project.folder)
    for key in ("footprints", "background", "candidates", "centroids"):
        ui.toggle_layer(key)
    for _ in range(2):
        assert [ui.colour_at(1200 + x, 900 + y) for x, y in ((-9, -9), (9, -9), (9, 9))] == [
            (0, 0, 0),
            (200, 0, 0),
            (200, 0, 150),
        ]
        bar = ui.map.scale_bar
        assert bar.points == pytest.approx((ui.map.to_screen(2 * bar.metres, 0) - ui.map.to_screen(0, 0)).x(), abs=1.5)
        ui.wheel(ui.map.to_screen(1200, 900), 8)
        ui.settle()
    ui.press(Key.Key_F, CTRL)
    ui.settle()
    assert ui.colour_at(320, 480) != ui.colour_at(280, 480) == ui.colour_at(320, 520) == (0, 0, 0)


def test_the_preview_shows_what_training_gets(ui, site):
    ui.open(site.folder)
    ui.tab("Augment")
    ui.slide("p_mosaic", [40], ui.settle)
    ui.click(ui.space.samples.next)
    ui.settle()
    assert ui.session.settings.augment.p_mosaic > 0.5
    with pw.PatchReader(ui.session.plan) as reader:
        feed = PlanData(reader).feed(ui.session.settings.augment)
        for position, picture in enumerate(ui.space.samples.grid.pictures, 8):
            assert np.array_equal(picture.image[..., :3], feed[position].sample.image)
            assert np.array_equal(picture.mask[..., 0] == 255, feed[position].sample.mask == 1)
    assert position == 15


def test_closing_asks_first_and_keeps_the_model(ui, site):
    site.save_settings(training=pw.TrainSpec(steps=100_000, batch_size=2, pretrained=False))
    ui.open(site.folder)
    ui.tab("Train")
    ui.click(ui.space.train.controls.start)
    ui.until(lambda: "Step" in ui.space.train.controls.status.text())
    ui.window.close()
    ui.answer("Cancel")
    assert ui.window.isVisible() and ui.session.training.isRunning()
    ui.window.close()
    ui.answer("Stop the job")
    assert not ui.window.isVisible() and list_runs(site.folder)[0].best_model.exists()


def test_a_wrong_import_doubles_nothing_and_can_be_redone(ui, site, tmp_path):
    labels = write_labels(tmp_path / "named.gpkg", squares(768, every=96), category=["roof", "shed"] * 32)
    ui.open(site.folder)
    ui.tab("Augment")
    ui.tick(ui.space.augment.classes[1])
    for expected in (["object"], ["roof", "shed"]):
        ui.drop(labels)
        ui.click(ui.find(ImportLabelsDialog).go)
        ui.settle()
        assert len(ui.session.project.labels) == 64
        assert [box.text() for box in ui.space.augment.classes.values()] == expected
        ui.menu("Data", "Remove all labels…")
        ui.answer("Remove")
        ui.settle()
    assert pw.Project(site.folder).info()["classes"] == [] and ui.session.settings.augment.paste_classes is None


def test_a_change_that_still_waits_is_stored_when_the_project_closes(ui, site):
    ui.open(site.folder)
    ui.session.adjust("sampling", seed=5)  # Its plan is now ahead in the queue.
    ui.space.data.mark_complete()
    ui.window.shut_down()
    reopened = pw.Project(site.folder)
    assert reopened.has_complete_areas and reopened.settings.sampling.seed == 5
