"""Models of format 1 keep working, and files of a later format are refused.

Version 0.1.0 wrote the stored U-Net, and the light one is from a later version. Their weights repeat a short random
pattern, so that they compress to a few kilobytes. Beside each are the probabilities that its writer gave for every
fourth pixel of the stored scene.
"""

import json
import lzma
import shutil

import numpy as np
import pytest
import rasterio
import torch
from safetensors.numpy import save_file

import patchwright as pw
from makers import ROOT, fingerprint
from patchwright.errors import NewerFormat
from patchwright.learning.checkpoint import load_checkpoint
from patchwright.learning.model import load_model
from patchwright.project_file import FORMAT_VERSION

STORED = ROOT / "tests" / "stored"


@pytest.fixture
def old(tmp_path):
    """The folder of a project of format 1, which has a run."""
    folder = shutil.copytree(STORED / "format-1", tmp_path / "old") / "project"
    shutil.copytree(STORED / "run-1", folder / "runs" / "20270101-120000")
    return folder


def refused(name, newest):
    words = f"{name}: has format version {newest + 1}, and this Patchwright reads up to {newest}. Update Patchwright."
    return pytest.raises(NewerFormat, match=words)


@pytest.mark.parametrize("network", ["unet", "light_unet"])
def test_a_model_of_format_1_predicts_its_project_as_it_did(old, tmp_path, network):
    (run,) = pw.list_runs(old)
    run.best_model.write_bytes(lzma.decompress((STORED / "model-1" / f"{network}.safetensors.xz").read_bytes()))
    expected, project = np.load(STORED / "model-1" / f"{network}.npy"), pw.Project(old)
    model = load_model(run.best_model)
    assert (model.card.class_values, model.card.class_names) == ((1, 2), ("roof", "tree"))
    with rasterio.open(project.scenes[0].path) as file, torch.no_grad():
        found = model(torch.from_numpy(file.read(1))[None, ..., None]).softmax(1)[0]
    assert np.abs(found.numpy()[:, ::4, ::4] - expected).max() < 1e-3

    spec = pw.PredictSpec(probabilities=True)
    pw.predict_scenes(project, spec=spec)
    with rasterio.open(pw.save_predictions(project, tmp_path / "map.tif", spec).probabilities[0]) as file:
        assert np.abs(file.read()[:, ::4, ::4] / 100 - expected).mean() < 0.012  # Whole percents, at half precision.
    queue = pw.find_proposals(pw.plan_patches(project))
    assert [one.name for one in queue.classes] == ["roof", "tree"]


def test_a_newer_project_is_refused_and_left_as_it_is(old):
    backup = pw.back_up(old)
    (old / "project.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    before = fingerprint(old)
    for use in (pw.Project, pw.back_up, lambda folder: pw.restore_backup(folder, backup.folder)):
        with refused("project.json", FORMAT_VERSION):
            use(old)
    assert fingerprint(old) == before


def test_a_newer_model_or_checkpoint_is_refused(old, tmp_path):
    card = json.dumps({"format_version": 2, "architecture": "of the future"})
    save_file({"weights": np.zeros(1)}, path := tmp_path / "new.safetensors", {"patchwright": card})
    for use in (
        lambda path: pw.predict(path, old.parent / "scene.tif", tmp_path / "map.tif"),
        lambda path: pw.export_onnx(path, tmp_path / "model.onnx"),
        load_checkpoint,
    ):
        with refused("new.safetensors", 1):
            use(path)


@pytest.mark.parametrize("new_settings", [{}, {"of_the_future": 1}])
def test_a_newer_run_is_refused(old, new_settings):
    (run,) = pw.list_runs(old)
    settings = json.loads((run.folder / "settings.json").read_text())
    settings["training"] |= new_settings
    (run.folder / "settings.json").write_text(json.dumps(settings))
    (run.folder / "project.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with refused("project.json", FORMAT_VERSION):
        pw.resume_training(run, steps=100)


def test_a_newer_comparison_is_refused(old):
    (folder := old / "comparisons" / "20270101-120000").mkdir(parents=True)
    (folder / "comparison.json").write_text(json.dumps({"format_version": 2}))
    for use in (pw.summarise, pw.resume_comparison):
        with refused("comparison.json", 1):
            use(pw.find_comparison(old))
