import signal
import subprocess
import sys

import geopandas as gpd
import pytest

import patchwright as pw
from makers import cli, cli_json, fingerprint, manifest_windows, noise, squares, windows, write_labels, write_scene


def test_the_main_job(tmp_path):
    shapes, project = squares(640, every=80), tmp_path / "site"
    image = write_scene(tmp_path / "in" / "a.tif", noise(640, bands=5, dtype="uint16", bright=shapes))
    labels = write_labels(tmp_path / "l.geojson", shapes, to_crs=4326, kind=["roof", "[bold]pond"] * 32)
    made = cli(
        "new",
        project,
        "--images",
        image.parent,
        "--labels",
        labels,
        "--class-field",
        "kind",
        "--bands",
        "4,3,2",
        "--complete",
        "all",
    )
    assert made.returncode == 0, made.stderr

    info = cli_json("info", project)
    assert info["scenes"][0].items() >= {"path": str(image), "width": 640, "height": 640, "bands": 3}.items()
    assert info["classes"] == [
        {"value": 1, "name": "[bold]pond", "objects": 32},
        {"value": 2, "name": "roof", "objects": 32},
    ]
    assert "[bold]pond" in cli("info", project).stdout

    options = ["--patch-size", 48, "--d-min", 5, "--jitter", 9, "--background-ratio", 0.3, "--seed", 4]
    counts = cli_json("plan", project, *options, "--out", tmp_path / "plan.gpkg")
    spec = pw.SamplingSpec(patch_size_px=48, d_min_px=5, jitter_px=9, background_ratio=0.3, seed=4)
    plan = pw.plan_patches(pw.Project(project), spec)
    assert counts.items() >= plan.summary().items() and counts["background_patches"] > 0
    assert counts["objects"] == counts["objects_whole"] + counts["objects_cut"] + counts["objects_missed"] == 64
    assert len(gpd.read_file(tmp_path / "plan.gpkg", layer="patches")) == len(plan)

    assert cli_json("export", project, tmp_path / "out", *options, "--format", "geotiff")["patches"] == len(plan)
    assert manifest_windows(tmp_path / "out") == windows(plan)

    trained = cli_json("train", project, *options, "--steps", 3, "--batch-size", 2, "--p-mosaic", 1, "--p-paste", 1)
    assert (trained["steps"], trained["resumed_from_step"], trained["metrics"]["labels_complete"]) == (3, 0, True)
    assert (project / "runs" / trained["run"] / "best.safetensors").samefile(trained["model"]) and trained[
        "seconds"
    ] > 0
    assert pw.Project(project).settings.sampling == pw.SamplingSpec()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "--patch-size", "-1"], "Patch size: -1 is not possible"),
        (["plan", "--split", "50/50/50"], "add up to 100"),
        (["plan", "--pixel-size", "50"], "It is in metres"),
        (["train", "--p-mosaic", "2"], "Mosaic probability"),
        (["new", "--images", "nowhere.tif"], "is a project already"),
    ],
)
def test_bad_input_is_one_message_and_changes_nothing(site, arguments, message):
    before = fingerprint(site.folder)
    done = cli(arguments[0], site.folder, *arguments[1:])
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert message in done.stderr and fingerprint(site.folder) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_training_and_keeps_the_model(site):
    command = [
        sys.executable,
        "-m",
        "patchwright_ui",
        "train",
        site.folder,
        "--steps",
        "400",
        "--batch-size",
        "2",
        "--no-pretrained",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Step 25") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        printed = process.stdout.read()
    assert "Stopped after" in printed and "best.safetensors" in printed


def test_the_demo_is_made_once_and_never_over_a_project(site, tmp_path):
    assert "generated" in cli("demo", tmp_path / "demo", "--no-window").stdout
    before = fingerprint(tmp_path)
    assert cli("demo", tmp_path / "demo", "--no-window").returncode == 0
    assert "is a project already" in cli("demo", site.folder, "--no-window").stderr
    assert fingerprint(tmp_path) == before


def test_the_split_can_be_remade(site):
    plan = pw.plan_patches(site)
    pw.assign_split(plan, site.scenes[0].footprint(site.crs), "train")
    assert cli_json("plan", site.folder)["by_split"]["val"] == 0
    assert cli_json("plan", site.folder, "--remake-split")["by_split"] == plan.by_split


def test_runs_are_listed_renamed_and_reported(site, tmp_path):
    assert "no run yet" in cli("runs", site.folder).stdout
    result = pw.train(pw.plan_patches(site), pw.TrainSpec(steps=2, batch_size=2, pretrained=False))
    report = cli("runs", site.folder, result.run.name, "--rename", "First  try", "--curves", tmp_path / "c.csv").stdout
    assert "First try" in report and "as background" in report and "--no-pretrained --steps 2" in report
    assert (tmp_path / "c.csv").read_text().splitlines()[-1].startswith("2,")
    (run,) = cli_json("runs", site.folder, "First try")["runs"]
    assert run["result"]["metrics"]["test"]["iou"] == result.metrics.test.iou
    assert "project's runs (First try)" in cli("train", site.folder, "--resume", "second").stderr
