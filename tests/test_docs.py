import re
import shlex
import shutil

import numpy as np
import pytest

import patchwright as pw
from learners import QUICK
from makers import ROOT, make_project, noise, squares, write_picture
from patchwright_ui.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)), names)
    assert names["trained"].steps == 2


def commands(page):
    """Those of Results need real data and hours, and one of Runs needs four GPUs."""
    text = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)).replace("\\\n", "")
    lines = [line for line in text.splitlines() if line.startswith("patchwright ") and "--processes" not in line]
    return [] if page.name == "results.md" else [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    """With the files that they name, and for two steps."""
    monkeypatch.chdir(tmp_path)
    made = make_project(tmp_path, squares(384, every=64), size=384, patch_size_px=64)
    made.save_settings(training=QUICK.changed(steps=2))
    (tmp_path / "scenes").mkdir()
    for source, copy in (
        ("scene.tif", "scenes/a.tif"),
        ("scene.tif", "new_scene.tif"),
        ("labels.gpkg", "buildings.gpkg"),
    ):
        shutil.copy(source, copy)
    write_picture(tmp_path / "dubai/images/a.png", noise(64))
    write_picture(
        tmp_path / "dubai/masks/a.png",
        np.uint8([[[0x3C, 0x9B]], [[0x10, 0x9B]], [[0x98, 0x9B]]]).repeat(64, 1).repeat(32, 2),
    )
    names = {}
    if commands(page)[0][0] != "new":
        site = pw.Project(made.folder.rename(tmp_path / "site"))
        if {"predict", "review", "train"} & {words[0] for words in commands(page)}:
            names["runs"] = pw.train(pw.plan_patches(site)).run.name
    for words in commands(page):
        name = pw.list_backups("site")[0].name if words[0] == "restore" else names.get("runs", "")
        words = [re.sub(r"\d{8}-\d{6}", name, word) for word in words]
        if words[0] in ("train", "compare") and "--resume" not in words:
            words += [
                "--steps",
                "2",
                "--batch-size",
                "2",
                "--no-pretrained",
                *["--seeds", "1"] * (words[0] == "compare"),
            ]
        assert app(words, standalone_mode=False) in (None, 0), words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "spec", [pw.SamplingSpec, pw.AugmentSpec, pw.TrainSpec, pw.CompareSpec, pw.PredictSpec, pw.ExportSpec]
)
def test_every_setting_is_documented(spec):
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in spec.model_fields if f"`{name}`" not in text] == []
