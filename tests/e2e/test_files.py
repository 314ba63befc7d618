import geopandas as gpd
import numpy as np
import onnx
import yaml
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialog

import patchwright as pw
from makers import noise, squares, write_labels, write_picture, write_scene


def test_a_dropped_folder_of_pictures_and_colour_masks_is_named_and_exported(ui, tmp_path):
    indices = np.random.default_rng(0).integers(0, 3, (8, 8), np.uint8).repeat(16, 0).repeat(16, 1)
    for tile in "ab":
        write_picture(tmp_path / f"in/{tile}/images/1.jpg", noise(128))
        write_picture(
            tmp_path / f"in/{tile}/masks/1.png", indices[None], palette=[(200, 0, 0), (0, 0, 200), (99, 99, 99)]
        )
    ui.open(pw.Project.create(tmp_path / "p").folder)
    ui.drop(tmp_path / "in")
    dialog = ui.find(QDialog)
    ui.type(dialog.values.boxes["#c80000"].lineEdit(), "roof", enter=False)
    ui.type(dialog.values.boxes["#636363"].lineEdit(), "(ignore)", enter=False)
    ui.click(dialog.go)
    ui.until(lambda: "Ignored" in ui.told)
    ui.tab("Sample")
    ui.set("patch_size_px", 64)
    assert [ui.space.scenes.list.topLevelItem(n).text(0) for n in (0, 1)] == ["a/1", "b/1"]
    assert np.array_equal(ui.session.plan.layout.placed[1].mask(0, 0, 128, 128), np.array([2, 1, 255])[indices])

    ui.tab("Export")
    panel, before = ui.space.export, ui.space.export.size_text.text()
    ui.choose(ui.control("format").box, "YOLO segmentation")
    ui.set("copies", 50)
    assert panel.size_text.text() != before
    ui.set("copies", 1)
    ui.click(panel.controls.start)
    ui.until(lambda: "CP2M copies" in panel.controls.status.text())
    assert yaml.safe_load((tmp_path / "p/exports/patches/data.yaml").read_bytes())["names"] == {0: "#0000c8", 1: "roof"}


def test_class_values_are_previewed_merged_and_asked_about(ui, tmp_path):
    ui.open(pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "a.tif", noise(256))).folder)
    ui.drop(write_labels(tmp_path / "a.shp", squares(256, every=64)[:5], label=["Tin", "tin ", "tinn", None, "<b>"]))
    dialog = ui.find(QDialog)
    ui.choose(dialog.encoding, "Unicode (UTF-8)")
    ui.until(dialog.go.isEnabled)
    assert list(dialog.values.boxes) == ["", "Tin", "tinn", "<b>"] and "empty for 1 polygon" in dialog.note.text()
    ui.type(dialog.values.boxes["tinn"].lineEdit(), "Tin", enter=False)
    ui.type(dialog.values.boxes[""].lineEdit(), "skip", enter=False)
    ui.click(dialog.go)
    ui.until(lambda: "Added 4 labels" in ui.told)
    assert [(one["name"], one["objects"]) for one in ui.session.project.info()["classes"]] == [("<b>", 1), ("Tin", 3)]


def test_bands_and_a_white_collar_are_declared(ui, tmp_path):
    pixels = noise(256, bands=4)
    pixels[:, :60] = 255
    ui.open(
        pw.Project.create(
            tmp_path / "p", images=write_scene(tmp_path / "a.tif", pixels, photometric="minisblack")
        ).folder
    )
    assert min(ui.colour_at(128, 30)) > 200
    ui.menu("Data", "Bands and nodata…")
    dialog = ui.find(QDialog)
    area = dialog.bands.visualItemRect(dialog.bands.item(0))
    ui.click(dialog.bands.viewport(), QPoint(area.left() + 9, area.center().y()))
    ui.type(dialog.nodata, 255)
    ui.until(lambda: "bands 2, 3, 4" in ui.told)
    ui.settle()
    assert pw.Project(tmp_path / "p").scenes[0].bands == (2, 3, 4) and max(ui.colour_at(128, 30)) < 60


def test_labels_and_a_model_are_saved(ui, trained, tmp_path):
    ui.open(trained.folder)
    ui.tab("Export")
    panel = ui.space.export
    for button, name in ((panel.save_labels, "labels.geojson"), (panel.save_model, "model.onnx")):
        ui.until(button.isEnabled)
        ui.click(button)
        ui.give_files(tmp_path / name)
        ui.until(lambda name=name: f"Saved {name}" in panel.controls.status.text())
    assert len(gpd.read_file(tmp_path / "labels.geojson")) == 64 and onnx.load(tmp_path / "model.onnx").graph.node
