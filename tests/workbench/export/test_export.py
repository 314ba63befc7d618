import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

import patchwright as pw
from makers import (
    DATA,
    GRID,
    UTM,
    assert_export_is_exact,
    fingerprint,
    make_project,
    manifest_windows,
    needs_data,
    noise,
    read_manifest,
    replan,
    squares,
    to_world,
    windows,
    write_labels,
    write_scene,
)

SHAPES = [
    shapely.Point(100, 100).buffer(30).difference(shapely.Point(100, 100).buffer(12)),
    shapely.box(110, 90, 150, 120),
    shapely.box(200.5, 40.5, 230.5, 70.5),  # Its edges pass through pixel centres.
    shapely.MultiPolygon([shapely.box(-10, 200, 20, 230), shapely.box(30, 210, 45, 222)]),
    shapely.Polygon([(150, 150), (290, 170), (160, 280)]),
]
VALUES = [2, 1, 1, 2, 5]


@pytest.mark.parametrize(
    ("bands", "dtype", "transform"),
    [
        (3, "uint8", GRID),
        (13, "int16", GRID @ Affine.rotation(20)),
        (1, "float32", GRID @ Affine.scale(0.6, -0.8)),
        (4, "uint8", GRID),
    ],
)
@pytest.mark.parametrize("strategy", ["object", "grid"])
def test_pixels_and_masks_are_exact(tmp_path, bands, dtype, transform, strategy):
    pixels = noise(300, bands=bands, dtype=dtype)
    project = make_project(tmp_path, SHAPES, pixels=pixels, transform=transform, classes=VALUES, patch_size_px=64)
    plan = replan(project, split="100/0/0", strategy=strategy)
    result = pw.export_patches(plan, tmp_path / "out")
    assert manifest_windows(result.folder) == windows(plan) and result.patches == len(plan)
    assert_export_is_exact(
        result.folder, gpd.GeoDataFrame({"value": VALUES}, geometry=to_world(SHAPES, transform), crs=UTM)
    )


def test_the_layout_is_by_split(site, tmp_path):
    result = pw.export_patches(pw.plan_patches(site), tmp_path / "out")
    assert sorted(path.name for path in result.folder.iterdir()) == [
        "contact-sheet.png",
        "dataset.json",
        "manifest.csv",
        "test",
        "train",
        "val",
    ]
    for split, count in result.by_split.items():
        images, masks = (
            sorted(p.name for p in (result.folder / split / kind).iterdir()) for kind in ("images", "masks")
        )
        assert images == masks and len(images) == count > 0
    assert json.loads((result.folder / "dataset.json").read_text())["sampling"]["patch_size_px"] == 64


def test_nodata_and_padding_are_ignore(tmp_path):
    pixels = noise((50, 40))
    pixels[:, :5] = 0
    image, labels = (
        write_scene(tmp_path / "a.tif", pixels, nodata=0),
        write_labels(tmp_path / "l.gpkg", [shapely.box(0, 0, 20, 20)]),
    )
    pw.export_patches(
        replan(pw.Project.create(tmp_path / "p", images=image, labels=labels), patch_size_px=64), tmp_path / "out"
    )
    (row,) = read_manifest(tmp_path / "out")
    expected = np.full((64, 64), 255)
    expected[5:40, :50], expected[5:20, :20] = 0, 1
    with rasterio.open(tmp_path / "out" / row["mask"]) as mask, rasterio.open(tmp_path / "out" / row["image"]) as patch:
        assert np.array_equal(mask.read(1), expected)
        assert np.array_equal(patch.dataset_mask() == 0, expected == 255)
        assert np.array_equal(patch.read()[:, :40, :50], pixels)


def test_odd_and_repeated_scene_names_give_safe_distinct_files(tmp_path):
    for index, folder in enumerate("ab"):
        write_scene(tmp_path / folder / "=2+2, é.tif", noise(64), transform=GRID @ Affine.translation(200 * index, 0))
    labels = write_labels(tmp_path / "l.gpkg", [shapely.box(9, 9, 30, 30), shapely.box(209, 9, 230, 30)])
    project = pw.Project.create(tmp_path / "p", images=[tmp_path / "a", tmp_path / "b"], labels=labels)
    rows = read_manifest(pw.export_patches(replan(project, patch_size_px=64), tmp_path / "out").folder)
    assert len({row["image"] for row in rows}) == 2
    assert not any(value[0] in "=+-@" for row in rows for value in row.values())


def test_existing_files_are_never_touched(site, tmp_path):
    before = fingerprint(tmp_path)
    with pytest.raises(pw.PatchwrightError, match="not empty"):
        pw.export_patches(replan(site, split="100/0/0"), tmp_path)
    for path in (site.store_path, tmp_path / "labels.gpkg"):
        with pytest.raises(pw.PatchwrightError, match="other data"):
            pw.export_plan(replan(site, split="100/0/0"), path)
    assert fingerprint(tmp_path) == before


def test_a_cancelled_export_leaves_nothing(site, tmp_path):
    with pytest.raises(pw.Cancelled):
        pw.export_patches(pw.plan_patches(site), tmp_path / "deep" / "out", cancel=lambda: True)
    assert not (tmp_path / "deep").exists()


def test_the_plan_file_holds_the_plan(tmp_path):
    project = make_project(tmp_path, squares(512, every=40), patch_size_px=128, d_min_px=45)
    plan = pw.plan_patches(project)
    for _ in range(2):
        path = pw.export_plan(plan, tmp_path / "plan.gpkg")
    patches, centroids, clusters = (gpd.read_file(path, layer=name) for name in ("patches", "centroids", "clusters"))
    assert set(patches[["scene", "row", "col", "kind", "split"]].itertuples(index=False, name=None)) == windows(plan)
    assert shapely.equals(patches.geometry, to_world(shapely.box(*plan.bounds.T))).all()
    assert clusters.members.max() > 1
    assert centroids.dissolve("cluster").centroid.distance(clusters.set_index("cluster").geometry).max() < 1e-6


@needs_data
def test_the_real_buildings_export_exactly(tmp_path):
    folder = DATA / "buildings-five-sites"
    files = [folder / "labels" / "kampala.geojson", folder / "labels" / "nepal.geojson"]
    project = pw.Project.create(tmp_path / "p", images=sorted(folder.glob("images/[kn][ae]*.tif")), labels=files)
    pw.export_patches(replan(project, split="100/0/0"), tmp_path / "out")
    assert_export_is_exact(
        tmp_path / "out", pd.concat(map(gpd.read_file, files), ignore_index=True).assign(value=1), every=5
    )
