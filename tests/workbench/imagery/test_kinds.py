import shutil

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.features import rasterize

import patchwright as pw
from learners import QUICK
from makers import DATA, GRID, UTM, needs_data, noise, squares, write_labels, write_picture, write_scene
from patchwright import edits
from patchwright.imagery.display import scene_stretch
from patchwright.imagery.reader import Reader
from predictors import read_band

SHAPES = squares(128, every=64)


def pixels_of(scene):
    with Reader() as reader:
        return reader.read(scene, 0, 0, scene.width, scene.height)


def labelled(project):
    """For each scene, whether it has just the squares."""
    expected = rasterize(SHAPES, (128, 128))
    return [np.array_equal(one.mask(0, 0, 128, 128) == 1, expected) for one in pw.plan_patches(project).layout.placed]


@pytest.mark.parametrize("down", [1, -1])
def test_plain_images_take_labels_in_pixels_and_keep_their_place(tmp_path, down):
    images = [write_picture(tmp_path / f"{name}.png", noise(128)) for name in "abc"]
    labels = write_labels(tmp_path / "b.geojson", SHAPES, transform=Affine.scale(1, down), crs="EPSG:4326")
    project = pw.Project.create(tmp_path / "p", images=images[:2], labels=labels)
    assert labelled(project) == [False, True]
    project.remove_scene(images[1])
    project.add_scenes(images[:0:-1])
    assert labelled(pw.Project(project.folder)) == [False, False, True]


def test_plain_images_train_fine_tune_predict_and_review(tmp_path):
    for name in "abcd":
        write_picture(tmp_path / f"in/{name}.png", noise(128, bright=SHAPES))
        write_picture(tmp_path / f"in/{name}_mask.png", 255 * rasterize(SHAPES, (128, 128), dtype="uint8")[None])
    project = pw.Project.create(tmp_path / "p", images=tmp_path / "in", masks=tmp_path / "in", nodata=0)
    project.save_settings(sampling=pw.SamplingSpec(patch_size_px=32, pixel_size_m=2))
    first = pw.train(pw.plan_patches(project), QUICK)
    assert pw.train(pw.plan_patches(project), QUICK.changed(start_from=first.run.name)).metrics.val
    spec = pw.PredictSpec(threshold=0.01)
    result = pw.predict(first.model, tmp_path / "in/c.png", tmp_path / "out.tif", spec, polygons=tmp_path / "out.gpkg")
    with rasterio.open(result.rasters[0]) as file:
        assert file.crs is None and file.transform.is_identity and file.shape == (128, 128)
        frame = gpd.read_file(result.polygons)
        assert np.array_equal(rasterize(frame.geometry, file.shape), file.read(1))
    pw.predict_scenes(project, first.model)
    assert np.array_equal(
        read_band(pw.save_predictions(project, tmp_path / "all", spec).rasters[2]), read_band(result.rasters[0])
    )
    queue = pw.find_proposals(pw.plan_patches(project), threshold=0.99)
    assert len(queue) == len(project.labels) == 16


@pytest.mark.parametrize("crs", [None, UTM, "from another scene"])
def test_a_world_file_is_honoured(tmp_path, crs):
    images = [write_picture(tmp_path / "a.jpg", noise(128), world=GRID)]
    if crs == "from another scene":
        images.append(write_scene(tmp_path / "b.tif", noise(128), transform=GRID @ Affine.translation(999, 0)))
    labels = write_labels(tmp_path / "a.gpkg", SHAPES, to_crs=crs and "EPSG:4326")
    project = pw.Project.create(tmp_path / "p", images=images, labels=labels, crs=UTM if crs == UTM else None)
    assert (
        labelled(project)[0] and project.scenes[0].transform == GRID and bool(project.scenes[0].file_crs) == bool(crs)
    )


def test_a_sentinel_folder_is_one_scene_that_moves_with_the_project(tmp_path):
    root, bands = tmp_path / "all/S2.SAFE/GRANULE", {"B02": 10, "B03": 10, "B8A": 20, "B08": 10, "B11": 20}

    def write(name, metres, value, count=1):
        write_scene(
            root / name,
            np.full((count, 640 // metres, 640 // metres), value, "uint16"),
            transform=GRID @ Affine.scale(2 * metres),
        )

    for value, (band, metres) in enumerate(bands.items(), 1):
        write(f"IMG_DATA/R{metres}m/T33_2024_{band}_{metres}m.tif", metres, value)
        write(f"QI_DATA/MSK_DETFOO_{band}.tif", metres, 77)
    write("IMG_DATA/R20m/T33_2024_B02_20m.tif", 20, 99)
    write("IMG_DATA/R10m/T33_2024_TCI_10m.tif", 10, 99, 3)
    account = pw.Project.create(tmp_path / "all/p").add_scenes(tmp_path / "all/S2.SAFE")
    (scene,) = pw.Project(shutil.move(tmp_path / "all", tmp_path / "moved") / "p").scenes
    assert (scene.name, scene.width) == ("T33_2024", 64) and "Skipped 7 files" in str(account)
    assert (pixels_of(scene)[0] == [1, 2, 4, 3, 5]).all()


def test_any_bands_stack_in_the_order_given_and_tiles_do_not(tmp_path):
    files = [
        write_scene(tmp_path / f"{name}.tif", np.full((1, 9, 9), n, "uint8"))
        for n, name in enumerate(("red", "nir"), 1)
    ]
    assert (pixels_of(pw.Project.create(tmp_path / "p", images=files, stack=True).scenes[0])[0] == [1, 2]).all()
    tiles = [
        write_scene(tmp_path / f"t_B{n}.tif", noise(9, bands=1), transform=GRID @ Affine.translation(9 * n, 0))
        for n in (1, 2)
    ]
    assert len(pw.Project.create(tmp_path / "q", images=tiles).scenes) == 2
    with pytest.raises(pw.PatchwrightError, match="covers other ground"):
        pw.Project.create(tmp_path / "r", images=tiles, stack=True)
    assert not (tmp_path / "r").exists()


def test_a_folders_previews_and_empty_tiles_are_skipped_and_counted(tmp_path):
    write_scene(tmp_path / "in/a.tif", noise(64))
    write_scene(tmp_path / "in/empty.tif", 0 * noise(64), nodata=0)
    write_picture(tmp_path / "in/preview.png", noise(8))
    account = pw.Project.create(tmp_path / "p").add_scenes(tmp_path / "in")
    assert (
        account.added == 1
        and "no georeferencing: preview.png" in str(account)
        and "no valid pixel: empty.tif" in str(account)
    )


def test_bands_and_nodata_are_chosen_later_and_apply_to_new_scenes(tmp_path):
    pixels = noise(64, bands=5)
    pixels[:, :9] = 255
    first, second = (write_scene(tmp_path / name, pixels, photometric="minisblack") for name in ("a.tif", "b.tif"))
    project = pw.Project.create(tmp_path / "p", images=first)
    project.choose_bands([5, 2], 255)
    project.add_scenes(second)
    for image, valid in map(pixels_of, pw.Project(project.folder).scenes):
        assert np.array_equal(image, pixels[[4, 1]].transpose(1, 2, 0)) and np.array_equal(valid, pixels[0] < 255)


def test_scenes_whose_values_mean_different_things_are_refused(tmp_path):
    for name, offset in (("a.tif", 0), ("b.tif", -0.1)):
        with rasterio.open(write_scene(tmp_path / "in" / name, noise(9, bands=1)), "r+") as file:
            file.scales, file.offsets = [1e-4], [offset]
    with pytest.raises(pw.PatchwrightError, match=r"b\.tif: has another scale or offset"):
        pw.Project.create(tmp_path / "p", images=tmp_path / "in")


def test_a_palette_is_shown_in_its_colours(tmp_path):
    image = write_picture(tmp_path / "a.png", np.uint8([[[0, 1]]]), palette=[(9, 8, 7), (200, 0, 50)])
    (scene,) = pw.Project.create(tmp_path / "p", images=image).scenes
    with Reader() as reader:
        assert scene_stretch(scene, reader).rgba(*pixels_of(scene)).tolist() == [[[9, 8, 7, 255], [200, 0, 50, 255]]]


@needs_data
@pytest.mark.parametrize(
    ("pattern", "outcome"),
    [
        *(
            (name, 3)
            for name in ("RGB.byte.tif", "RGB2.byte.tif", "RGBA.uint16.tif", "*_alpha.tif", "389*.jpg", "Miriam*.jpg")
        ),
        *((name, 1) for name in ("float_nan.tif", "float_raster*", "test_esri*", "rotated.tif", "s2_band.jp2")),
        ("chico*.tif", 4),
        ("cog_scale.tif", 2),
        *((name, "no valid pixel") for name in ("all-nodata.tif", "inverted_lat.tif")),
        *((name, "Warp it first") for name in ("RGB*.vrt", "white*.vrt")),
    ],
)
def test_awkward_real_images(tmp_path, pattern, outcome):
    (path,) = DATA.glob(f"formats/*/{pattern}")
    if isinstance(outcome, str):
        with pytest.raises(pw.PatchwrightError, match=outcome):
            pw.Project.create(tmp_path / "p", images=path)
        return
    project = pw.Project.create(tmp_path / "p", images=path)
    (scene,) = project.scenes
    project.apply(edits.add_labels(project.content, scene.footprint(project.crs), "all"))
    plan = pw.plan_patches(project, pw.SamplingSpec(patch_size_px=1024, min_object_px=0, split="100/0/0"))
    item = pw.PatchDataset(plan)[0]
    with rasterio.open(path) as file:
        valid = (file.dataset_mask() > 0 if outcome < 4 else True) & np.isfinite(file.read(1))
    assert item["image"].shape[0] == outcome and item["image"].isfinite().all()
    assert (
        np.array_equal(item["mask"][: scene.height, : scene.width] == 1, valid)
        and (item["mask"] != 255).sum() == valid.sum()
    )
