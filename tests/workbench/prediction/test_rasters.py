import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
import torch
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

import patchwright as pw
from learners import model_card
from makers import GRID, fingerprint, noise, write_labels, write_scene
from patchwright.learning.freezing import frozen
from patchwright.learning.model import Segmenter, load_model
from patchwright.prediction.blending import Blender, Tiling
from predictors import PONDS, ROOFS, painted, read_band, stand_in

SMALL = pw.PredictSpec(window_px=96, overlap_px=32)


@pytest.fixture
def model(tmp_path, monkeypatch):
    return stand_in(monkeypatch, tmp_path, values=(3, 7))


def expected(pixels):
    shares = np.stack([255 - pixels[0].astype(int) - pixels[1], pixels[0], pixels[1]])
    return np.array([0, 3, 7])[shares.argmax(axis=0)]


def speckled(size, seed=0):
    """No two of a pixel's three probabilities are equal."""
    return np.random.default_rng(seed).choice(np.array([10, 60, 122], np.uint8), (3, *size[::-1])) + np.uint8(
        [[[0]], [[4]], [[0]]]
    )


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([(64, 32), (96, 32), (128, 64)]))
def test_blended_windows_cover_each_pixel_once_and_show_no_seam(width, height, sizes):
    tiling, covered, result = (
        Tiling((0, 0, width, height), *sizes),
        np.zeros((height, width)),
        np.zeros((height, width)),
    )
    blender = Blender(tiling)
    for y, row in enumerate(tiling.rows):
        for x, (left, top, right, bottom) in enumerate(row):
            block = blender.finished(
                (left, top, right, bottom), np.full((1, bottom - top, right - left), (x + y) % 2, "f4")
            )
            place = np.s_[top : top + block.shape[1], left : left + block.shape[2]]
            covered[place] += 1
            result[place] = block[0]
    assert (covered == 1).all()
    assert max(np.abs(np.diff(result, axis=axis)).max(initial=0) for axis in (0, 1)) < 0.06


@pytest.mark.parametrize("size", [(333, 205), (97, 64), (5, 3)])
def test_the_raster_is_on_the_images_grid_and_nodata_stays(tmp_path, model, size):
    pixels, grid = speckled(size), GRID @ Affine.rotation(20)
    pixels[:, 1:200, 2:130] = 0
    image = write_scene(tmp_path / "a.tif", pixels, transform=grid, nodata=0)
    result = pw.predict(model, image, tmp_path / "out.tif", SMALL.changed(probabilities=True))
    with rasterio.open(result.rasters[0]) as file:
        assert np.array_equal(file.read(1), np.where(pixels[0], expected(pixels), 255))
        assert (file.transform, file.count, file.nodata, file.crs.to_epsg()) == (grid, 1, 255, 32633)
        assert file.profile["tiled"] and file.compression and file.overviews(1)
        assert file.colormap(1)[7] == (0, 255, 0, 255)
    with rasterio.open(result.probabilities[0]) as file:
        assert file.descriptions == ("background", "roof", "pond")
        assert np.array_equal(file.read(3), np.where(pixels[0], np.rint(pixels[1] / 2.55), 255))


@pytest.mark.parametrize("size", [(1100, 1061), (517, 1301)])
def test_tiles_agree_with_the_network_on_the_whole_image(tmp_path, trained, size):
    path, (width, height) = pw.list_runs(trained.folder)[0].best_model, size
    with rasterio.open(trained.scenes[0].path) as file:
        pixels = np.tile(file.read(), (1, 3, 3))[:, :height, :width]
    padded = np.pad(pixels, ((0, 0), (0, -height % 32), (0, -width % 32)), "reflect")
    with torch.no_grad():
        whole = load_model(path)(torch.tensor(padded).permute(1, 2, 0)[None])[0].argmax(0).numpy()[:height, :width]
    assert 0.05 < (whole > 0).mean() < 0.2
    image = write_scene(tmp_path / "a.tif", pixels)
    for spec in (None, pw.PredictSpec(window_px=384)):
        assert (read_band(pw.predict(path, image, tmp_path / "out.tif", spec).rasters[0]) == whole).mean() >= 0.995


def test_flips_make_the_answer_independent_of_mirroring(tmp_path, trained):
    with rasterio.open(trained.scenes[0].path) as file:
        pixels = file.read()[:, :128, :160]

    def mirrored_difference(flips):
        spec, both = pw.PredictSpec(flips=flips, probabilities=True), []
        for step in (1, -1):
            image = write_scene(tmp_path / "a.tif", pixels[..., ::step])
            both.append(
                read_band(pw.predict(trained.folder, image, tmp_path / "o.tif", spec).probabilities[0])[:, ::step]
            )
        return np.abs(both[0].astype(int) - both[1]).max()

    assert mirrored_difference(True) <= 1 < mirrored_difference(False)


@pytest.mark.parametrize(
    "network",
    [
        ("light_unet", "convnext_atto"),
        ("unet", "resnet18"),
        ("deeplabv3plus", "mobilenetv2_100"),
        ("segformer", "resnet18"),
    ],
)
def test_freezing_drops_the_normalisations_and_keeps_the_result(network):
    torch.manual_seed(0)
    model, images = (
        Segmenter(model_card(architecture=network[0], encoder=network[1]), pretrained=False),
        255 * torch.rand(4, 64, 96, 3),
    )
    model.train()(images)
    fused = frozen(model)
    norms = [sum(isinstance(layer, torch.nn.BatchNorm2d) for layer in one.modules()) for one in (model, fused)]
    assert norms[1] < norms[0] / 4
    with torch.no_grad():
        for _ in range(2):  # The second time with the kernels that it has kept.
            assert torch.allclose(fused(images), model(images), atol=1e-4)


@pytest.mark.parametrize("pixel_m", [0.125, 0.19, 1.0])
def test_other_pixel_sizes_are_resampled_and_come_back_in_place(tmp_path, model, pixel_m):
    width, height, grid = round(101.3 / pixel_m), round(87.7 / pixel_m), GRID @ Affine.scale(pixel_m / 0.5)
    y, x = (np.indices((height, width)) + 0.5) * pixel_m
    pixels = np.stack([127 + 120 * np.sin(x / 5) * np.cos(y / 4), 0 * x + 1, 0 * x + 1]).astype(np.float32)
    pixels[:, 11:14, 20:31] = np.nan
    events, image = [], write_scene(tmp_path / "a.tif", pixels, transform=grid)
    result = pw.predict(model, image, tmp_path / "out.tif", SMALL.changed(probabilities=True), on_event=events.append)
    assert any(event.kind == "notice" and "resampled" in event.text for event in events)
    assert np.array_equal(read_band(result.rasters[0]) == 255, np.isnan(pixels[0]))
    with rasterio.open(result.probabilities[0]) as file:
        away = (y > 15 * pixel_m + 2) & (x > 1) & (x < 100) & (y < 86.5)
        # A shift by half of the model's pixel would be off by 2.4.
        assert file.transform == grid and np.abs(file.read(2) - pixels[0] / 2.55)[away].max() < 1.2


def test_an_area_is_predicted_alone(tmp_path, model):
    pixels, area = speckled((700, 600)), shapely.Polygon([(300, 250), (520, 250), (300, 470)])
    image = write_scene(tmp_path / "a.tif", pixels)
    result = pw.predict(model, image, tmp_path / "out.tif", SMALL, area=write_labels(tmp_path / "area.gpkg", [area]))
    with rasterio.open(result.rasters[0]) as file:
        assert file.transform == GRID @ Affine.translation(300, 250) and file.shape == (220, 220)
        found, diagonal = file.read(1), np.add(*np.indices(file.shape))
    assert (found == expected(pixels)[250:470, 300:520])[diagonal < 219].all() and (found[diagonal > 219] == 255).all()
    with pytest.raises(pw.PatchwrightError, match=r"far\.gpkg: touches no scene"):
        pw.predict(
            model, image, tmp_path / "out.tif", area=write_labels(tmp_path / "far.gpkg", [shapely.box(900, 0, 950, 9)])
        )


def test_a_folder_is_mirrored_and_its_own_results_are_no_input(tmp_path, model):
    for year, shapes in (("2019", ROOFS[:3]), ("año 2020", ROOFS[:5])):
        write_scene(tmp_path / "in" / year / "a.tif", painted(512, shapes))
    for _ in range(2):
        result = pw.predict(model, tmp_path / "in", tmp_path / "in/maps", polygons=tmp_path / "all.gpkg")
        assert [path.relative_to(tmp_path / "in/maps").as_posix() for path in result.rasters] == [
            "2019/a.tif",
            "año 2020/a.tif",
        ]
        assert gpd.read_file(tmp_path / "all.gpkg").scene.tolist() == ["2019/a.tif"] * 3 + ["año 2020/a.tif"] * 5


@pytest.mark.parametrize(
    ("card", "count", "bands", "outcome"),
    [
        ({"file_bands": 3}, 4, None, "has 4 bands, and the model takes 3"),
        ({}, 1, None, "has 1 band, and the model takes 3"),
        ({"file_bands": 3}, 5, (1, 2), "is read with 2 bands, and the model takes 3"),
        ({"file_bands": 3}, 5, (5, 1, 2), 5),
        ({"file_bands": 5, "bands": (4, 3, 2)}, 5, None, 4),
        ({"file_bands": 5, "bands": (4, 3, 2)}, 3, None, "bands 4, 3, 2 of 5"),
        ({"file_bands": 5, "bands": (3, 2, 1)}, 3, None, "bands 3, 2, 1 of 5"),
        ({"bands": (4, 3, 2)}, 5, None, 4),
    ],
)
def test_bands_are_those_of_training_or_are_refused(tmp_path, monkeypatch, card, count, bands, outcome):
    model, pixels = stand_in(monkeypatch, tmp_path, **card), np.full((count, 8, 8), 5, np.uint8)
    pixels[np.arange(count), 0, np.arange(count)] = 240
    image = write_scene(tmp_path / "a.tif", pixels, photometric="minisblack")
    if isinstance(outcome, str):
        with pytest.raises(pw.PatchwrightError, match=rf"a\.tif: .*{outcome}"):
            pw.predict(model, image, tmp_path / "out.tif", bands=bands)
    else:
        found = read_band(pw.predict(model, image, tmp_path / "out.tif", bands=bands).rasters[0])
        assert np.flatnonzero(found == 1).tolist() == [outcome - 1]


def test_the_nodata_value_of_training_applies(tmp_path, monkeypatch):
    pixels = painted(64, ROOFS).astype("uint16")
    pixels[:, :9] = 255
    result = pw.predict(
        stand_in(monkeypatch, tmp_path, nodata=255), write_scene(tmp_path / "a.tif", pixels), tmp_path / "o.tif"
    )
    assert np.array_equal(read_band(result.rasters[0]) == 255, pixels[2] == 255)


@pytest.mark.parametrize(("factor", "warned"), [(1, False), (256, True), (1 / 255, True)])
def test_unlike_values_get_a_warning(tmp_path, monkeypatch, factor, warned):
    model = stand_in(monkeypatch, tmp_path, band_mean=(65,) * 3, band_std=(30,) * 3)
    image = write_scene(tmp_path / "a.tif", noise(128).astype("f4") * np.float32(factor))
    assert ["a.tif has very different" in text for text in pw.predict(model, image, tmp_path / "o.tif").warnings] == [
        True
    ] * warned


def test_what_would_give_a_meaningless_map_is_named(tmp_path, model, monkeypatch):
    pixels, out = painted(64, ROOFS).astype("f4"), tmp_path / "o.tif"
    empty = write_scene(tmp_path / "empty.tif", 0 * pixels, nodata=0)
    assert "has no valid pixel" in pw.predict(model, empty, out).warnings[0] and (read_band(out) == 255).all()
    clean = write_scene(tmp_path / "clean.tif", pixels)
    pixels[:, 3, 3] = np.finfo("f4").min
    with pytest.raises(pw.PatchwrightError, match=r"a\.tif: .* can only stand for nodata"):
        pw.predict(model, write_scene(tmp_path / "a.tif", pixels), out)
    monkeypatch.setattr("predictors.Colours.__call__", lambda _, image: np.full((3, *image.shape[:2]), np.nan, "f4"))
    with pytest.raises(pw.PatchwrightError, match=r"model\.safetensors: gives no numbers"):
        pw.predict(model, clean, out)


def test_no_other_file_is_overwritten(tmp_path, model):
    image, other = (write_scene(tmp_path / name, painted(64, ROOFS)) for name in ("a.tif", "b.tif"))
    labels = pw.predict(model, image, tmp_path / "first.tif", polygons=tmp_path / "mine.gpkg").polygons
    gpd.read_file(labels).assign(confidence=1.0).to_file(labels, layer="predictions")
    before = fingerprint(tmp_path)
    for out, polygons in ((image, None), (other, None), (tmp_path, None), (tmp_path / "o.tif", labels)):
        with pytest.raises(pw.PatchwrightError, match="already exists"):
            pw.predict(model, image, out, polygons=polygons)
    assert fingerprint(tmp_path) == before


@pytest.mark.parametrize("during", ["Predicting", "Outlining", "Writing"])
def test_cancelling_leaves_the_earlier_files(tmp_path, model, monkeypatch, during):
    monkeypatch.setattr("patchwright.imagery.strips._STRIP_PX", 1)
    image, tasks = write_scene(tmp_path / "a.tif", painted(512, ROOFS, PONDS)), []
    pw.predict(model, image, tmp_path / "out.tif", polygons=tmp_path / "out.shp")
    before, names = fingerprint(tmp_path), set(tmp_path.iterdir())
    watching = {
        "on_event": lambda event: tasks.append(getattr(event, "task", "")),
        "cancel": lambda: during in "".join(tasks),
    }
    with pytest.raises(pw.Cancelled):
        pw.predict(
            model, image, tmp_path / "out.tif", SMALL.changed(threshold=0.99), polygons=tmp_path / "out.shp", **watching
        )
    assert fingerprint(tmp_path) == before and set(tmp_path.iterdir()) == names


def test_a_disk_that_fills_at_any_point_leaves_a_whole_file_or_none(tmp_path, model):
    resource = pytest.importorskip("resource")
    pixels, out, limits = speckled((600, 500)), tmp_path / "out.tif", resource.getrlimit(resource.RLIMIT_FSIZE)
    image, outcomes = write_scene(tmp_path / "a.tif", pixels), set()
    for room in np.geomspace(2e3, 2e6, 25).astype(int).tolist():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            pw.predict(model, image, out)
        except pw.PatchwrightError as error:
            assert "out.tif: cannot be written" in str(error) and not out.exists()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        outcomes.add(out.exists())
        assert not out.exists() or np.array_equal(read_band(out), expected(pixels))
    assert outcomes == {True, False} and not list(tmp_path.glob(".*"))


def test_a_stored_prediction_is_saved_at_any_threshold_and_follows_a_move(site, tmp_path, monkeypatch):
    model, scene = stand_in(monkeypatch, tmp_path, ("object",), (1,)), site.scenes[0]
    assert pw.predict_scenes(site, model).device and not pw.predict_scenes(site, model).device
    (tmp_path / "moved").mkdir()
    moved = scene.path.rename(tmp_path / "moved" / scene.path.name)
    site.relink_scenes(moved)
    for threshold in (0.25, 0.75):
        result = pw.save_predictions(site, tmp_path / "out.tif", pw.PredictSpec(threshold=threshold))
        assert np.array_equal(read_band(result.rasters[0]), read_band(moved) / 255 >= threshold)
