import numpy as np
import pytest
import rasterio
from affine import Affine

from makers import noise, write_scene
from patchwright.imagery.display import scene_stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import describe_scene

HOLE = np.zeros((40, 40), bool)
HOLE[5:15, 20:30] = True


def read(path, **options):
    with Reader() as reader:
        return reader.read(describe_scene(path, **options), 0, 0, 40, 40)


def test_nodata_needs_all_bands(tmp_path):
    pixels = noise(40)
    pixels[:, HOLE], pixels[0, 30:] = 0, 0
    assert np.array_equal(read(write_scene(tmp_path / "a.tif", pixels, nodata=0))[1], ~HOLE)
    assert np.array_equal(read(write_scene(tmp_path / "b.tif", pixels), nodata=0)[1], ~HOLE)
    assert read(tmp_path / "b.tif")[1].all()


def test_nan_in_any_band_is_nodata(tmp_path):
    pixels = noise(40, dtype="float32")
    pixels[1, HOLE] = np.nan
    assert np.array_equal(read(write_scene(tmp_path / "a.tif", pixels))[1], ~HOLE)


def test_a_mask_band_is_nodata(tmp_path):
    with rasterio.open(write_scene(tmp_path / "a.tif", noise(40)), "r+") as file:
        file.write_mask(~HOLE)
    assert np.array_equal(read(tmp_path / "a.tif")[1], ~HOLE)


def test_alpha_masks_unless_it_is_chosen_as_a_band(tmp_path):
    pixels = noise(40, bands=4)
    pixels[3] = 255 * ~HOLE
    path = write_scene(tmp_path / "a.tif", pixels, photometric="RGB", alpha="YES")
    image, valid = read(path)
    assert image.shape[2] == 3 and np.array_equal(valid, ~HOLE)
    image, valid = read(path, bands=(4, 1))
    assert np.array_equal(image.transpose(2, 0, 1), pixels[[3, 0]]) and valid.all()


def test_a_fourth_band_that_gdal_took_for_alpha_is_data(tmp_path):
    """GDAL marks the fourth of four 8-bit bands as alpha unless told otherwise, and much near infrared comes so."""
    pixels = noise(40, bands=4)
    pixels[3, HOLE] = 0
    image, valid = read(write_scene(tmp_path / "a.tif", pixels))
    assert image.shape[2] == 4 and valid.all()


def test_ground_pixel_size_corrects_web_mercator(tmp_path):
    at_60_north = Affine(1, 0, 0, 0, -1, 8_399_738)
    scene = describe_scene(write_scene(tmp_path / "a.tif", noise(40), crs="EPSG:3857", transform=at_60_north))
    assert scene.pixel_size_m == pytest.approx(0.5, abs=0.002)


def test_the_stretch_ignores_nodata(tmp_path):
    pixels = noise(40, bands=1, dtype="float32")
    pixels[:, HOLE] = -9999
    scene = describe_scene(write_scene(tmp_path / "a.tif", pixels, nodata=-9999))
    with Reader() as reader:
        rgba = scene_stretch(scene, reader).rgba(*reader.read(scene, 0, 0, 40, 40))
    assert not rgba[HOLE].any() and np.ptp(rgba[~HOLE, 0]) == 255 and 110 < rgba[~HOLE, 0].mean() < 145


@pytest.mark.parametrize("declared", [True, False])
def test_averaging_never_blends_nodata_in(tmp_path, declared):
    pixels = noise(40, dtype="float32")
    pixels[:, :, :18] = -9999
    path = write_scene(tmp_path / "a.tif", pixels, nodata=None if declared else -9999)
    with Reader() as reader:
        image, valid = reader.read(describe_scene(path, nodata=-9999 if declared else None).resampled(4), 2, 1, 8, 8)
    expected = np.ma.masked_equal(pixels[0], -9999).reshape(10, 4, 10, 4).mean(axis=(1, 3))[1:9, 2:]
    assert not valid[:, :2].any() and valid[:, 3:].all()
    assert np.allclose(image[..., 0][valid], expected.filled(np.nan)[valid], atol=1e-3)


def test_averaging_ignores_the_files_overviews(tmp_path):
    pixels = noise(40)
    with rasterio.open(write_scene(tmp_path / "a.tif", pixels), "r+") as file:
        file.build_overviews([2, 4])
    with Reader() as reader:
        image, _ = reader.read(describe_scene(tmp_path / "a.tif").resampled(4), 0, 0, 10, 10)
    assert np.abs(image[..., 0] - pixels[0].reshape(10, 4, 10, 4).mean(axis=(1, 3))).max() <= 0.5
