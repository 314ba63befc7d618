import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from rasterio.features import rasterize
from scipy import ndimage
from shapely import affinity

import patchwright as pw
from makers import GRID, write_scene
from patchwright.outlining import Objects, whole_objects
from predictors import burnt_back, painted, read_band, stand_in


@pytest.fixture
def polygons(tmp_path, monkeypatch):
    monkeypatch.setattr("patchwright.imagery.strips._STRIP_PX", 1)
    model = stand_in(monkeypatch, tmp_path, ("=Bâtiment", "pond"))

    def predict(pixels, name="out.gpkg", place=None, **settings):
        image, spec = write_scene(tmp_path / "a.tif", pixels, **place or {}), pw.PredictSpec(window_px=128, **settings)
        return gpd.read_file(pw.predict(model, image, tmp_path / "out.tif", spec, polygons=tmp_path / name).polygons)

    return predict


@given(st.integers(0, 999), st.integers(1, 9), st.floats(0.1, 0.9))
def test_objects_are_whole_whatever_the_strips(seed, rows, share):
    rng = np.random.default_rng(seed)
    classes = rng.choice(np.uint8([0, 1, 200]), (23, 17), p=[0.8 * (1 - share), share, 0.2 * (1 - share)])
    confidence = rng.integers(0, 256, classes.shape, np.uint8)
    found = Objects.joined(
        list(whole_objects((classes[n : n + rows], confidence[n : n + rows]) for n in range(0, 23, rows)))
    )
    assert len(found) == sum(ndimage.label(classes == value)[1] for value in (1, 200))
    assert shapely.is_valid(found.shapes).all() and (shapely.get_type_id(found.shapes) == 3).all()
    assert np.array_equal(rasterize(zip(found.shapes, found.values, strict=True), classes.shape), classes)
    numbers = rasterize(zip(found.shapes, range(1, len(found) + 1), strict=True), classes.shape)
    assert np.allclose(found.confidence * 255, ndimage.mean(confidence, numbers, range(1, len(found) + 1)))


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.shp"])
def test_polygons_burn_back_exactly(tmp_path, polygons, name):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(601, 333)), 2)
    pixels = np.uint8(5 + 235 * np.stack([field > -0.02, field < -0.1, 0 * field]))
    pixels[:, 300:320, 50:99] = 0
    frame = polygons(pixels, name, {"transform": GRID @ Affine.rotation(-31), "nodata": 0})
    path = tmp_path / name
    raster = read_band(tmp_path / "out.tif")
    assert np.array_equal(burnt_back(path, tmp_path / "out.tif"), raster % 255)
    assert len(frame) == sum(ndimage.label(raster == value)[1] for value in (1, 2))
    assert frame.count_interior_rings().max() > 10 and set(frame["class"]) == {"=Bâtiment", "pond"}
    assert np.allclose(frame.confidence, 240 / 255, atol=0.01)
    assert frame.area_m2.sum() == pytest.approx(np.count_nonzero(raster % 255) / 4, rel=0.002)


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.shp"])
def test_nothing_found_gives_an_empty_file_that_the_next_replaces(polygons, name):
    assert len(polygons(painted(64), name)) == 0
    assert len(polygons(painted(64, [shapely.box(5, 5, 20, 20)]), name)) == 1


def test_areas_are_on_the_ground_and_small_ones_can_go(polygons):
    pixels = painted(128, [shapely.box(10, 10, 50, 50), shapely.box(70, 70, 74, 74)])
    at_60_north = {"crs": "EPSG:3857", "transform": Affine(1, 0, 0, 0, -1, 8_399_738)}
    assert sorted(polygons(pixels, place=at_60_north).area_m2) == pytest.approx([4, 400], rel=0.01)
    assert len(polygons(pixels, place=at_60_north, min_area_m2=5)) == 1


def test_outlines_are_simplified_and_squared(polygons):
    kite = affinity.rotate(shapely.Polygon([(30, 40), (100, 40), (94, 80), (30, 80)]), 25)
    for settings, square in (({"simplify_px": 1.5}, False), ({"squared": True}, True)):
        (shape,) = polygons(painted(128, [kite]), **settings).affine_transform((~GRID).to_shapely()).explode()
        sides = np.diff(shapely.get_coordinates(shape) @ [1, 1j])
        assert len(sides) == 4 and shape.intersection(kite).area / shape.union(kite).area > 0.94
        assert np.allclose(np.cos(np.angle(sides / np.roll(sides, 1))), 0, atol=1e-3) == square


@pytest.mark.parametrize("settings", [{"simplify_px": 1}, {"squared": True}])
def test_ragged_outlines_stay_valid(polygons, settings):
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(300, 300)), 1.5)
    assert polygons(
        np.uint8(5 + 235 * np.stack([field > 0.05, 0 * field, 0 * field])), "out.geojson", **settings
    ).is_valid.all()


def test_touching_objects_part_at_necks_and_doubtful_seams_and_nowhere_else(tmp_path, polygons):
    discs = shapely.Point(40, 250).buffer(20) | shapely.Point(78, 256).buffer(20)
    long = affinity.rotate(shapely.box(20, 100, 280, 122), 9)
    pixels = painted(300, [discs, long, shapely.box(150, 20, 250, 60)])
    pixels[0, 20:60, 199:202] = 150
    assert len(polygons(pixels)) == 3
    frame = polygons(pixels, separate=True)
    assert sorted(frame.area * 4) == pytest.approx([discs.area / 2] * 2 + [2000] * 2 + [long.area], rel=0.04)
    assert np.array_equal(burnt_back(tmp_path / "out.gpkg", tmp_path / "out.tif"), read_band(tmp_path / "out.tif"))
