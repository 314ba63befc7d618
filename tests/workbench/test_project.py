import json
import shutil
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine

import patchwright as pw
from makers import GRID, fingerprint, noise, squares, to_world, windows, write_labels, write_scene
from patchwright.demo.landscape import invent_landscape


def test_a_project_reopens_whole(site):
    site.save_settings(augment=pw.AugmentSpec(k=3, paste_classes=[1]), training=pw.TrainSpec(steps=7))
    again = pw.Project(site.folder / "project.json")
    assert (again.scenes, again.settings, again.classes) == (site.scenes, site.settings, site.classes)
    assert shapely.equals(again.labels.shapes, to_world(squares(768, every=96))).all()


@pytest.mark.parametrize("with_imagery", [True, False])
def test_a_project_can_move(site, tmp_path, tmp_path_factory, with_imagery):
    count, target = len(pw.plan_patches(site)), tmp_path_factory.mktemp("elsewhere") / "déplacé ici"
    shutil.move(tmp_path if with_imagery else site.folder, target)
    assert len(pw.plan_patches(pw.Project(target / "project" if with_imagery else target))) == count


def test_gdal_reads_the_store_through_its_spatial_index(site):
    pw.plan_patches(site)
    assert set(pyogrio.list_layers(site.store_path)[:, 0]) >= {"labels", "classes", "complete_areas", "splits"}
    corner = to_world([shapely.box(0, 0, 190, 190)])[0]
    found = gpd.read_file(site.store_path, layer="labels", bbox=corner.bounds)
    assert found["class"].tolist() == [1] * 4 and found.crs == "EPSG:32633"
    extent = pyogrio.read_info(site.store_path, layer="labels")["total_bounds"]
    assert extent == pytest.approx(shapely.total_bounds(site.labels.shapes))


def test_labels_added_in_a_gis_are_picked_up(site):
    bowtie = shapely.MultiPolygon(to_world([shapely.Polygon([(-9, 0), (30, 30), (30, 0), (-9, 30)])]))
    gpd.GeoDataFrame({"class": [1]}, geometry=[bowtie], crs=site.crs).to_file(site.store_path, layer="labels", mode="a")
    assert pw.plan_patches(pw.Project(site.folder)).summary()["objects"] == 65


def test_two_programs_keep_each_others_changes(site, tmp_path):
    other = pw.Project(site.folder)
    other.add_scenes(write_scene(tmp_path / "b.tif", noise(64), transform=GRID @ Affine.translation(2000, 0)))
    site.save_settings(training=pw.TrainSpec(steps=9))
    final = pw.Project(site.folder)
    assert (len(final.scenes), final.settings.training.steps) == (2, 9)


def test_a_scene_on_the_other_side_of_the_world_keeps_labels_in_place(site, tmp_path):
    before = windows(pw.plan_patches(site))
    site.add_scenes(
        write_scene(tmp_path / "far.tif", noise(128), crs="EPSG:32648", transform=Affine(0.5, 0, 5e5, 0, -0.5, 1e5))
    )
    assert site.crs == "EPSG:4326"
    assert windows(pw.plan_patches(pw.Project(site.folder))) == before


def cut_short(folder):
    path = write_scene(folder / "bad.tif", noise(512))
    path.write_bytes(path.read_bytes()[:300_000])
    return path


def text_file(folder):
    (folder / "bad.tif").write_text("not an image")
    return folder / "bad.tif"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (text_file, "cannot be read as an image"),
        (cut_short, "damaged or cut short"),
        (lambda folder: folder / "bad.tif", "does not exist"),
        (lambda folder: write_scene(folder / "bad.tif", noise(64), crs=None, transform=None), "not georeferenced"),
        (lambda folder: write_scene(folder / "bad.tif", noise(64), crs="EPSG:4326"), "outside its own CRS"),
        (lambda folder: write_scene(folder / "bad.tif", noise(64, bands=2)), "has 2 bands of uint8"),
        (lambda folder: write_scene(folder / "bad.tif", noise(64, dtype="uint16")), "3 bands of uint16"),
        (lambda folder: write_scene(folder / "bad.tif", 0 * noise(64), nodata=0), "no valid pixel"),
    ],
)
def test_a_bad_scene_is_named_and_changes_nothing(site, tmp_path, make, cause):
    good, before = write_scene(tmp_path / "good.tif", noise(64)), fingerprint(site.folder)
    with pytest.raises(pw.PatchwrightError, match=cause) as caught:
        site.add_scenes([good, make(tmp_path)])
    assert caught.value.subject.endswith("bad.tif") and caught.value.remedy
    assert fingerprint(site.folder) == before and len(site.scenes) == 1


def test_a_refused_project_leaves_nothing_behind(site, tmp_path):
    far = write_labels(tmp_path / "far.gpkg", [shapely.box(5000, 5000, 5010, 5010)])
    with pytest.raises(pw.PatchwrightError, match="touches no scene"):
        pw.Project.create(tmp_path / "deep" / "new", images=tmp_path / "scene.tif", labels=far)
    assert not (tmp_path / "deep").exists()
    before = fingerprint(tmp_path)
    for folder, cause in ((site.folder, "is a project already"), (tmp_path, "already holds 'labels.gpkg'")):
        with pytest.raises(pw.PatchwrightError, match=cause):
            pw.Project.create(folder, images=tmp_path / "scene.tif")
    assert fingerprint(tmp_path) == before


def test_adding_a_folder_skips_known_scenes_and_exports(site, tmp_path):
    pw.export_patches(pw.plan_patches(site), tmp_path / "exported")
    account = site.add_scenes(tmp_path)
    assert account.added == 0 and "already has" in str(account)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "labels.gpkg").unlink(), "labels.gpkg: is missing"),
        (lambda folder: (folder / "labels.gpkg").write_bytes(b""), "labels.gpkg: is damaged"),
        (lambda folder: (folder / "labels.gpkg").write_bytes(b"x" * 9000), "labels.gpkg: is damaged"),
        (lambda folder: (folder / "project.json").write_text("{"), "project.json: cannot be read"),
        (lambda folder: (folder / "project.json").write_text(json.dumps({"format_version": 99})), "Update Patchwright"),
        (lambda folder: (folder / "project.json").unlink(), "is not a project"),
    ],
)
def test_a_damaged_project_is_never_opened_as_empty(site, damage, cause):
    damage(site.folder)
    with pytest.raises(pw.PatchwrightError, match=cause):
        pw.Project(site.folder)


def test_a_label_of_an_unknown_class_is_named(site):
    with closing(sqlite3.connect(site.store_path)) as connection, connection:
        connection.execute("DELETE FROM classes")
    with pytest.raises(pw.PatchwrightError, match="fid 1 has a class that is not"):
        pw.Project(site.folder)


@pytest.mark.parametrize("cause", ["is missing", "another size"])
def test_imagery_that_changed_is_named(site, tmp_path, cause):
    (tmp_path / "scene.tif").unlink()
    if cause == "another size":
        write_scene(tmp_path / "scene.tif", noise(500))
    with pytest.raises(pw.PatchwrightError, match=f"scene.tif: .*{cause}"):
        pw.plan_patches(pw.Project(site.folder))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"patch_size_px": 0}, "Patch size: 0 is not possible"),
        ({"background_ratio": 1}, "Background ratio"),
        ({"background_ratio": np.nan}, "Background ratio"),
        ({"patch_size_px": 64, "jitter_px": 33}, "at most 32"),
        ({"split": "70/20/20"}, "add up to 100"),
        ({"split": "0/50/50"}, "some left for training"),
        ({"size": 3}, "size: is not a setting"),
    ],
)
def test_an_impossible_setting_is_named(values, message):
    with pytest.raises(pw.PatchwrightError, match=message):
        pw.SamplingSpec(**values)


def test_d_min_and_jitter_follow_the_patch_size_until_they_are_set():
    spec = pw.SamplingSpec()
    assert (spec.patch_size_px, spec.d_min, spec.jitter, spec.background_ratio) == (256, 32, 16, 0.2)
    spec = spec.changed(jitter_px=5).changed(patch_size_px=128)
    assert (spec.d_min, spec.jitter) == (16, 5)


def test_the_demo_is_marked_and_leaves_objects_unlabelled(tmp_path):
    demo = pw.create_demo(tmp_path / "demo")
    assert pw.Project(demo.folder).generated and [one.name for one in demo.classes] == ["roof", "pond"]
    with rasterio.open(demo.scenes[0].path) as file:
        assert "Generated" in file.tags()["TIFFTAG_IMAGEDESCRIPTION"]
    plan = pw.plan_patches(demo)
    assert min(plan.by_split.values()) > 20 and plan.summary()["merged_clusters"] > 20
    roofs = invent_landscape(2304, 1280, np.random.default_rng(0)).houses
    assert 0.7 < demo.labels.count(1) / len(roofs) < 0.9
