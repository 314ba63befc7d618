import csv
import multiprocessing
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLineEdit

import patchwright as pw
from driver import Key
from learners import QUICK, same_weights
from makers import cli_json, make_project, squares


@pytest.fixture
def village(tmp_path):
    shapes = squares(768, every=96)
    project = make_project(
        tmp_path / "it's here", shapes, size=768, classes=["=roof", "<b>pond"] * 32, patch_size_px=64
    )
    project.save_settings(training=QUICK)
    return project


def ended(ui):
    ui.until(ui.space.train.controls.start.isEnabled)
    ui.settle()


def pick_run(ui, number, *, tick=False):
    tree = ui.space.train.runs.tree
    area = tree.visualItemRect(tree.topLevelItem(number))
    ui.click(tree.viewport(), QPoint(area.left() + (9 if tick else 60), area.center().y()))


def test_a_run_is_watched_stopped_resumed_and_reported(ui, village):
    village.save_settings(training=QUICK.changed(steps=75))
    ui.open(village.folder)
    ui.tab("Train")
    train, curves = ui.space.train, ui.space.curves
    ui.click(train.controls.start)
    ui.until(lambda: ui.points("IoU", "validation") and curves.strip.columns)
    early = curves.strip.columns
    assert "–" not in [value.text() for value in train.figures.values.values()]
    assert curves.caption.text().startswith("Validation patches") and not train.runs.resume.isEnabled()
    ui.click(train.controls.stop)
    ended(ui)
    assert "Stopped after" in train.controls.status.text()

    ui.click(train.runs.resume)
    ended(ui)
    (run,) = pw.list_runs(village.folder)
    assert run.result.resumed_from_step >= 25 and not train.runs.resume.isEnabled()
    assert [step for step, _ in ui.points("IoU", "validation")] == [25, 50, 75]
    assert [three[:2] for three in early] == [three[:2] for three in curves.strip.columns]
    assert [three[2] for three in early] != [three[2] for three in curves.strip.columns]
    for measure, line in (
        ("Validation IoU by class", "<b>pond"),
        ("Learning rate", "training"),
        ("Patches a second", "training"),
        ("Memory in GB", "training"),
    ):
        ui.choose(curves.choice, measure)
        assert ui.points(measure, line)[-1][0] == 75

    ui.tab("Report")
    model, test = ui.space.report.model, run.result.metrics.test
    assert "Peak memory" in ui.space.report.summary.text() and model.titles[-1] == "as =roof"
    shown = [model.index(2, place).data() for place in range(model.columnCount())]
    assert shown[:2] == ["=roof", f"{test.classes[2].iou:.3f}"]
    assert shown[5:] == [f"{count:,}" for count in test.confusion[2]]


def test_runs_are_renamed_overlaid_saved_copied_and_fine_tuned(ui, village, tmp_path):
    sampling = village.settings.sampling.changed(seed=4, keep_whole=False)
    first = pw.train(pw.plan_patches(village, sampling), QUICK.changed(loss="ce"), pw.AugmentSpec(paste_classes=()))
    pw.train(pw.plan_patches(village), QUICK.changed(steps=2))
    village.save_settings(augment=pw.AugmentSpec(p_mosaic=1))
    ui.open(village.folder)
    ui.tab("Train")
    runs, charts = ui.space.train.runs, ui.space.curves.charts
    assert ui.points("Loss")[-1][0] == 2
    pick_run(ui, 1, tick=True)
    pick_run(ui, 1)
    assert ui.points("Loss")[-1][0] == 4

    def choose(text):
        ui.click(runs.more)
        ui.pick(text)

    choose("Rename")
    ui.type(runs.tree.findChild(QLineEdit), "<i>Plain</i> loss")
    ui.until(lambda: pw.list_runs(village.folder)[0].title == "<i>Plain</i> loss")
    pick_run(ui, 0)
    assert [line.points[-1][0] for line in charts.lines["Loss"]] == [2, 2, 4, 4]
    assert "&lt;i&gt;Plain" in charts.key.text()

    pick_run(ui, 1)
    for kind in ("PNG", "CSV"):
        choose(f"Save curves as {kind}…")
        ui.give_files(tmp_path / f"curves.{kind.lower()}")
    ui.until((tmp_path / "curves.csv").exists)
    picture = QImage(str(tmp_path / "curves.png"))
    assert picture.width() >= 1500 and len({picture.pixel(300, y) for y in range(400)}) > 5
    with (tmp_path / "curves.csv").open(encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["step"], float(last["val_loss"])) == ("4", ui.points("Loss", "validation")[-1][1])
    assert "val_iou_=roof" in last

    choose("Copy as a command")
    if sys.platform != "win32":
        again = cli_json(*shlex.split(QApplication.clipboard().text())[1:])
        assert same_weights(Path(again["model"]), first.model)

    ui.click(runs.fine_tune)
    assert ui.control("start_from").box.currentText() == "<i>Plain</i> loss" and not ui.control("encoder").isEnabled()
    ui.click(ui.space.train.controls.start)
    ended(ui)
    assert runs.current.settings.training.start_from == first.run.name
    ui.choose(ui.control("start_from").box, "A new model")
    assert ui.session.settings.training.start_from is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSEGV")
def test_a_crashed_trainer_shows_its_log_and_leaves_the_editor_working(ui, village):
    village.save_settings(training=QUICK.changed(steps=9999))
    ui.open(village.folder)
    ui.tab("Train")
    ui.click(ui.space.train.controls.start)
    ui.until(lambda: ui.points("Loss"))
    (trainer,) = multiprocessing.active_children()
    os.kill(trainer.pid, signal.SIGSEGV)
    said = ui.answer()
    assert "unexpectedly (Segmentation fault)" in said and "output ends:\n  File" in said
    ended(ui)
    (run,) = pw.list_runs(village.folder)
    assert "Segmentation fault" in (run.folder / "crash.log").read_text() and ui.space.train.runs.resume.isEnabled()
    ui.trace(Key.Key_P, (5, 5), (30, 5), (30, 30))
    assert len(ui.session.project.labels) == 65


def test_missing_pretrained_weights_are_a_question(ui, village, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    village.save_settings(training=QUICK.changed(pretrained=True))
    ui.open(village.folder)
    ui.tab("Train")
    for answer, count in (("Cancel", 0), ("Train", 1)):
        ui.click(ui.space.train.controls.start)
        assert "timm/convnext_atto" in ui.answer(answer)
        ended(ui)
        assert len(pw.list_runs(village.folder)) == count
    assert not ui.space.train.runs.current.settings.training.pretrained and ui.session.settings.training.pretrained


def test_the_panel_checks_the_device_and_applies_presets(ui, village):
    ui.open(village.folder)
    ui.tab("Train")
    train = ui.space.train
    ui.click(train.check)
    ui.until(train.check.isEnabled)
    assert train.verdict.text().startswith("Training will use")
    ui.choose(train.recipe.preset, "paper-cp2m")
    ui.settle()
    assert ui.session.plan.spec.patch_size_px == 512 and ui.control("encoder").box.currentText() == "mobilenetv2_100"


def test_the_steps_of_a_sample_are_those_of_the_papers_figure(ui, village):
    village.save_settings(augment=pw.AugmentSpec(p_mosaic=1, p_paste=1, colour_jitter=0))
    ui.open(village.folder)
    ui.tab("Augment")
    grid = ui.space.samples.grid
    number, sample = next((n, one) for n, one in enumerate(grid.pictures) if n and "paste" in one.caption)
    ui.click(grid, grid.places()[number].center())
    mosaic, donor, components, result = grid.pictures
    assert (result.image == sample.image).all() and (result.mask == sample.mask).all()
    chosen = components.mask[..., 0] == 255
    assert components.image[chosen][:, :3].any(axis=1).all()
    changed = (result.image != mosaic.image).any(axis=2)
    assert result.image[changed].tolist() == donor.image[chosen].tolist()
    ui.click(ui.space.samples.steps)
    assert len(grid.pictures) == 8
