import geopandas as gpd
import numpy as np

import patchwright as pw
from makers import cli, cli_json, noise, write_scene
from patchwright import edits
from predictors import ROOFS, burnt_back, label_at, read_band


def test_predict_writes_the_raster_and_polygons(trained, tmp_path):
    model, out, shapes = pw.list_runs(trained.folder)[0].best_model, tmp_path / "maps/out.tif", tmp_path / "out.gpkg"
    result = cli_json("predict", model, trained.scenes[0].path, "--out", out, "--polygons", shapes)
    assert result["rasters"] == [str(out)] and result["objects"] == len(gpd.read_file(shapes)) >= 64
    assert np.array_equal(burnt_back(shapes, out), read_band(out))


def test_predict_refuses_by_name(trained, tmp_path):
    grey, out = write_scene(tmp_path / "grey.tif", noise(64, bands=1)), tmp_path / "out.tif"
    for model, more, cause in (
        (trained.folder, (), "grey.tif: has 1 band, and the model takes 3"),
        (grey, (), "grey.tif: is not a model"),
        (trained.folder, ("--separate",), "Add --polygons"),
    ):
        done = cli("predict", model, grey, "--out", out, *more)
        assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr and not out.exists()


def test_review_lists_a_missing_label_and_accepts_it_only_when_told(trained, tmp_path):
    layout = pw.plan_patches(trained).layout
    roof = next(
        roof for roof in ROOFS if any(g.split == 0 and g.shape.contains(roof.buffer(8)) for g in layout.grounds)
    )
    trained.apply(edits.delete_labels(trained.content, [label_at(trained, roof)]))
    result = cli_json("review", trained.folder, "--out", tmp_path / "queue.geojson")
    assert (result["entries"][0]["kind"], result["entries"][0]["class"], result["accepted"]) == (
        "unlabelled",
        "roof",
        0,
    )
    assert len(gpd.read_file(tmp_path / "queue.geojson")) == len(result["entries"])
    assert label_at(pw.Project(trained.folder), roof) is None
    assert cli_json("review", trained.folder, "--accept-above", 0.5)["accepted"] == 1
    assert label_at(pw.Project(trained.folder), roof) and cli_json("info", trained.folder)["objects_from_model"] == 1
