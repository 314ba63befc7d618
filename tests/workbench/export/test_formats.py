import csv
import json

import cv2
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
import yaml
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from rasterio.features import rasterize, shapes

import patchwright as pw
from makers import GRID, make_project, noise, read_manifest, squares, write_scene
from patchwright.export.yolo import _one_ring
from predictors import read_band

NAMES = ("=1+1: é", "no")
RINGS = [
    shapely.Point(x, 60).buffer(22) - shapely.Point(x - 8, 60).buffer(6) - shapely.Point(x + 9, 55).buffer(5)
    for x in (60, 200, 330)
]
TWINS = [shapely.box(x, 150, x + 20, 170) for x in (100, 120)]
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


@pytest.fixture
def plan(tmp_path):
    others = squares(384, every=64)[18:]
    return pw.plan_patches(
        make_project(
            tmp_path,
            RINGS + TWINS + others,
            size=384,
            classes=[NAMES[0]] * 5 + [NAMES[1]] * len(others),
            patch_size_px=64,
        )
    )


def export(plan, folder, **spec):
    result = pw.export_patches(plan, folder, pw.ExportSpec(**spec))
    return result, read_manifest(folder), json.loads((folder / "dataset.json").read_bytes())


def truths(plan):
    with pw.PatchReader(plan) as reader:
        return [reader[index] for index in range(len(plan))]


def test_coco_loads_in_pycocotools_and_gives_back_the_masks(plan, tmp_path):
    _, rows, _ = export(plan, out := tmp_path / "out", format="coco", copies=1)
    expected, kinds = {row["image"]: patch.mask % 255 for row, patch in zip(rows, truths(plan), strict=True)}, set()
    for split in ("train", "val", "test", "augmented"):
        coco = COCO(out / "annotations" / f"instances_{split}.json")
        assert [one["name"] for one in coco.cats.values()] == list(NAMES)
        for number, image in coco.imgs.items():
            found, name = np.zeros((64, 64), int), f"{split}/images/{image['file_name']}"
            for one in coco.imgToAnns[number]:
                found += (inside := coco.annToMask(one)) * one["category_id"]
                assert one["area"] == inside.sum() and one["bbox"] == list(
                    cv2.boundingRect(np.ascontiguousarray(inside))
                )
                assert split == "augmented" or one["area"] != 800  # Touching labels stay two objects.
                kinds.add(type(one["segmentation"]))
            assert np.array_equal(
                found,
                expected.pop(name) if split != "augmented" else read_band(out / name.replace("images", "masks")) % 255,
            )
    assert not expected and kinds == {list, dict}


def test_a_coco_export_imports_again(plan, tmp_path):
    export(plan, out := tmp_path / "out", format="coco")
    again = pw.Project.create(
        tmp_path / "again", images=out / "train/images", labels=out / "annotations/instances_train.json"
    )
    assert [one.name for one in again.classes] == list(NAMES)
    for labels in pw.plan_patches(again).layout.placed:
        assert np.array_equal(
            labels.mask(0, 0, 64, 64) % 254, read_band(out / "train/masks" / labels.scene.path.name) % 255
        )


def test_yolo_polygons_burn_back_with_their_holes(plan, tmp_path):
    _, rows, _ = export(plan, out := tmp_path / "out", format="yolo", copies=1)
    data = yaml.safe_load((out / "data.yaml").read_bytes())
    assert data == {
        "train": ["images/train", "images/augmented"],
        "val": "images/val",
        "test": "images/test",
        "names": dict(enumerate(NAMES)),
    }
    for row, patch in zip(rows, truths(plan), strict=True):
        found = np.zeros((64, 64), np.uint8)
        for line in (out / row["image"].replace("images", "labels")).with_suffix(".txt").read_text().splitlines():
            index, *xy = map(float, line.split())
            assert 0 <= min(xy) <= max(xy) <= 1
            cv2.fillPoly(found, [(np.reshape(xy, (-1, 2)) * 64).astype(np.int32)], index + 1)
        assert np.array_equal(found, patch.mask % 255)
        assert np.array_equal(cv2.imread(str(out / row["image"]), cv2.IMREAD_COLOR_RGB), patch.image)


@given(st.integers(0, 999))
def test_any_holes_join_one_ring_that_both_kinds_of_reader_fill_alike(seed):
    mask = (np.random.default_rng(seed).random((20, 20)) < 0.8).astype(np.uint8)
    polygon = max((shapely.geometry.shape(one) for one, _ in shapes(mask, mask > 0)), key=lambda one: one.area)
    ring, expected = _one_ring(polygon), rasterize([polygon], mask.shape)
    assert np.array_equal(rasterize([shapely.Polygon(ring)], mask.shape), expected)
    # Whole coordinates cannot part two holes that meet at a corner.
    a, b, c, d = expected[:-1, :-1], expected[:-1, 1:], expected[1:, :-1], expected[1:, 1:]
    at_corners = cv2.dilate(np.pad((a == d) & (b == c) & (a != b), (0, 1)).view(np.uint8), np.ones((2, 2))) > 0
    assert (cv2.fillPoly(np.zeros_like(mask), [ring.astype(np.int32)], 1) == expected)[~at_corners].all()


@pytest.mark.parametrize(
    ("kind", "bands", "narrowed"), [("png", 3, False), ("png", 4, False), ("png", 13, True), ("yolo", 3, True)]
)
def test_png_keeps_sixteen_bits_or_says_how_it_narrows(tmp_path, kind, bands, narrowed):
    pixels = noise(256, bands=bands, dtype="uint16") * 90
    plan = pw.plan_patches(make_project(tmp_path, squares(256, every=64), pixels=pixels, patch_size_px=32))
    result, rows, about = export(plan, out := tmp_path / "out", format=kind)
    with rasterio.open(out / rows[0]["image"]) as file:
        found, source = file.read(), truths(plan)[0].image.transpose(2, 0, 1)
    assert ("stretch" in about) == any("stretched linearly" in text for text in result.notices) == narrowed
    if narrowed:
        low, high = np.transpose(about["stretch"]["limits"])[..., None, None]
        source = (255 * (source[np.subtract(about["stretch"]["bands"], 1)] - low) / (high - low)).clip(0, 255)
    assert np.abs(found - source.astype(float)).max() <= narrowed


def test_arcgis_gets_a_whole_data_set_for_each_split(tmp_path):
    pixels = noise(512, bands=4, dtype="uint16")
    pixels[:, :40] = 0
    project = make_project(tmp_path, squares(512, every=64), classes=[7, 30] * 32, pixels=pixels, patch_size_px=64)
    project.choose_bands(None, 0)
    plan = pw.plan_patches(project)
    _, rows, _ = export(plan, out := tmp_path / "out", format="arcgis")
    for row, patch in zip(rows, truths(plan), strict=True):
        assert np.array_equal(read_band(out / row["mask"]), (patch.mask == 7) + 2 * (patch.mask == 30))
    for split, count in plan.by_split.items():
        pairs = [line.split() for line in (out / split / "map.txt").read_text().splitlines()]
        masks = np.array([read_band(out / split / mask) for _, mask in pairs])
        counts, definition = (
            json.loads((out / split / name).read_bytes())
            for name in ("esri_accumulated_stats.json", "esri_model_definition.emd")
        )
        assert len(pairs) == counts["NumTiles"] == count and all((out / split / image).exists() for image, _ in pairs)
        assert counts["ClassPixelStats"]["NumPixelsPerClass"] == [(masks == n).sum() for n in (1, 2)]
        assert [one["Value"] for one in definition["Classes"]] == [1, 2] and definition["AllTilesStats"][3]["Min"] == 20


def test_copies_statistics_trust_and_settings(plan, tmp_path):
    result, rows, about = export(plan, out := tmp_path / "out", copies=2, trust=True)
    with (out / "augmented.csv").open(encoding="utf-8") as file:
        copies = list(csv.DictReader(file))
    training = [row["image"] for row in rows if row["split"] == "train"]
    assert sorted(row["source"] for row in copies) == sorted(2 * training) and result.copies == len(copies)
    with rasterio.open(out / copies[0]["image"]) as file:
        assert file.crs is None and file.transform.is_identity
    pixels = np.concatenate(
        [one.image[one.valid] for one, row in zip(truths(plan), rows, strict=True) if row["split"] == "train"]
    )
    expected = np.transpose([function(pixels, axis=0) for function in (np.mean, np.std, np.min, np.max)])
    assert np.allclose([list(band.values()) for band in about["band_statistics"]], expected)
    assert np.array_equal(
        read_band(out / rows[0]["mask"].replace("masks", "trust")), read_band(out / rows[0]["mask"]) % 255 > 0
    )
    assert cv2.imread(str(out / "contact-sheet.png")).std() > 10

    replanned = pw.plan_patches(plan.project, pw.SamplingSpec(**about["sampling"]))
    pw.export_patches(
        replanned, tmp_path / "again", pw.ExportSpec(**about["export"]), pw.AugmentSpec(**about["augment"])
    )
    assert all(
        (out / row["image"]).read_bytes() == (tmp_path / "again" / row["image"]).read_bytes() for row in rows + copies
    )


@pytest.mark.parametrize("grid", [GRID @ Affine.scale(1, -1), GRID @ Affine.scale(1, 3), GRID @ Affine.rotation(30)])
def test_geotiffs_keep_any_grid_and_a_crs_with_no_code(tmp_path, grid):
    crs = "+proj=laea +lat_0=45 +lon_0=13 +y_0=5000000 +ellps=GRS80"
    image = write_scene(tmp_path / "a.tif", noise(128, bands=2, dtype="float32"), transform=grid, crs=crs, nodata=-1.5)
    with rasterio.open(image, "r+") as file:
        file.scales, file.offsets = (0.5, 2), (0, -7)
    mask = write_scene(
        tmp_path / "m.tif", rasterize(squares(128, every=64), (128, 128), dtype="uint8")[None], transform=grid, crs=crs
    )
    plan = pw.plan_patches(
        pw.Project.create(tmp_path / "p", images=image, masks=mask), pw.SamplingSpec(patch_size_px=32)
    )
    row = export(plan, tmp_path / "out")[1][0]
    with rasterio.open(image) as source, rasterio.open(tmp_path / "out" / row["image"]) as file:
        assert (file.crs, file.nodata, file.scales, file.offsets) == (source.crs, -1.5, (0.5, 2), (0, -7))
        assert file.transform == grid @ Affine.translation(int(row["col"]), int(row["row"]))


@pytest.mark.parametrize("kind", ["png", "coco", "yolo", "arcgis"])
def test_a_cancelled_export_leaves_nothing_and_none_mixes_with_other_files(plan, tmp_path, kind):
    with pytest.raises(pw.Cancelled):
        pw.export_patches(plan, tmp_path / "out", pw.ExportSpec(format=kind), cancel=lambda: True)
    assert not (tmp_path / "out").exists()
    with pytest.raises(pw.PatchwrightError, match="not empty"):
        pw.export_patches(plan, tmp_path, pw.ExportSpec(format=kind))


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp"])
def test_labels_and_plans_as_vector_files(plan, tmp_path, suffix):
    project = plan.project
    frame = gpd.read_file(pw.export_labels(project, tmp_path / f"out{suffix}")).to_crs(project.crs)
    assert (
        frame["class"].tolist()[4:6] == list(NAMES)
        and frame.symmetric_difference(gpd.GeoSeries(project.labels.shapes, crs=project.crs)).area.max() < 0.01
    )
    patches = gpd.read_file(pw.export_plan(plan, tmp_path / f"plan{suffix}"), layer=0).to_crs(project.crs)
    assert patches.split.value_counts().to_dict() == plan.by_split and np.allclose(patches.area, 32**2)
    with pytest.raises(pw.PatchwrightError, match="already exists"):
        pw.export_labels(project, project.store_path)
    patches.assign(checked=True).to_file(pw.export_plan(plan, tmp_path / f"plan{suffix}"), layer="patches")
    with pytest.raises(pw.PatchwrightError, match="already exists"):
        pw.export_plan(plan, tmp_path / f"plan{suffix}")
