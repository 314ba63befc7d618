import geopandas as gpd
import numpy as np

from makers import cli, cli_json, noise, read_manifest, write_picture
from predictors import read_band


def test_colour_masks_go_in_and_a_data_set_and_labels_come_out(tmp_path):
    indices = np.random.default_rng(0).integers(0, 3, (4, 4), np.uint8).repeat(16, 0).repeat(16, 1)
    write_picture(tmp_path / "images/a.png", noise(64))
    write_picture(tmp_path / "masks/a.png", indices[None], palette=[(0, 0, 255), (255, 0, 0), (155, 155, 155)])
    inputs = "--images", tmp_path / "images", "--masks", tmp_path / "masks"
    done = cli("new", project := tmp_path / "p", *inputs, "--ignore", "#9B9B9B", "--map", "#ff0000=roof")
    assert done.returncode == 0 and "#ff0000 is roof" in done.stderr
    plan = "--strategy", "grid", "--patch-size", 64, "--split", "100/0/0"
    result = cli_json("export", project, out := tmp_path / "out", "--format", "png", "--copies", 2, *plan)
    (row,) = read_manifest(out)
    assert result["copies"] == 2 and np.array_equal(read_band(out / row["mask"]), np.array([1, 2, 255])[indices])
    assert cli("labels", project, "--out", tmp_path / "labels.gpkg").returncode == 0
    assert set(gpd.read_file(tmp_path / "labels.gpkg")["class"]) == {"#0000ff", "roof"}
    done = cli("export", project, tmp_path / "other", "--format", "voc")
    assert done.returncode == 1 and "'geotiff', 'png'" in done.stderr and "Traceback" not in done.stderr
