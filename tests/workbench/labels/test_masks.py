import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

import patchwright as pw
from makers import DATA, GRID, needs_data, noise, read_manifest, state, to_world, write_picture, write_scene
from patchwright import edits
from predictors import read_band

PURPLE, YELLOW, GREY, BLACK = (60, 16, 152), (254, 221, 58), (155, 155, 155), (0, 0, 0)


def blobs(values, seed=0, dtype="uint8"):
    return np.random.default_rng(seed).choice(np.array(values, dtype), (24, 32)).repeat(4, 0).repeat(4, 1)


def coloured(mask, colours):
    return np.uint8(colours)[mask].transpose(2, 0, 1)


def exported(project, folder):
    """By scene: its mask, put together from an export whose images must be the scene's own."""
    spec = pw.SamplingSpec(strategy="grid", patch_size_px=32, split="100/0/0")
    pw.export_patches(pw.plan_patches(project, spec), folder)
    masks = {scene.path: np.full((scene.height, scene.width), -1) for scene in project.scenes}
    images = {str(path): read_band(path) for path in masks}
    for row in read_manifest(folder):
        place = np.s_[int(row["row"]) : int(row["row"]) + 32, int(row["col"]) : int(row["col"]) + 32]
        masks[Path(row["scene"])][place] = read_band(folder / row["mask"])
        assert np.array_equal(read_band(folder / row["image"]), images[row["scene"]][place])
    return list(masks.values())


@pytest.mark.parametrize(
    ("values", "dtype", "nodata", "expected"),
    [
        ((0, 3, 7, 255), "uint8", None, (0, 3, 7, 255)),
        ((0, 255), "uint8", None, (0, 1)),
        ((0, 1), "uint8", 0, (0, 1)),
        ((-1, 0, 1), "int16", None, (255, 0, 1)),
        ((9999, 2, 5), "uint16", 9999, (255, 2, 5)),
        ((np.nan, 0, 2), "float32", None, (255, 0, 2)),
        ((0, 300, 1000), "uint16", None, (0, 1, 2)),
    ],
)
def test_masks_of_values_export_back_pixel_for_pixel(tmp_path, values, dtype, nodata, expected):
    place = {"transform": Affine(1e-5, 2e-6, 13, 2e-6, -1e-5, 45), "crs": "EPSG:4326"}
    mask = write_scene(tmp_path / "truth.tif", blobs(values, dtype=dtype)[None], nodata=nodata, **place)
    project = pw.Project.create(
        tmp_path / "p", images=write_scene(tmp_path / "a.tif", noise((128, 96)), **place), masks=mask
    )
    assert project.has_complete_areas and np.array_equal(exported(project, tmp_path / "out")[0], blobs(expected))


def test_colours_decide_whatever_the_palettes_and_folders_pair_repeated_names(tmp_path):
    indices, colours = [blobs((0, 1, 2), seed) for seed in range(3)], (PURPLE, YELLOW, GREY)
    for tile in range(3):
        write_picture(tmp_path / f"in/tilé {tile}/images/part_01.jpg", noise((128, 96), seed=tile))
    strayed = coloured(indices[0], colours)
    strayed[:, 5, 5:8] = [[0, 90, 91]]
    write_picture(tmp_path / "in/tilé 0/masks/part_01.png", strayed)
    write_picture(tmp_path / "in/tilé 1/masks/part_01.png", indices[1][None], palette=colours)
    write_picture(tmp_path / "in/tilé 2/masks/Part_1_mask.png", 2 - indices[2][None], palette=colours[::-1])
    events = []
    project = pw.Project.create(
        tmp_path / "p", images=tmp_path / "in", masks=tmp_path / "in", ignore=["#9B9B9B"], on_event=events.append
    )
    expected = [np.array([1, 2, 255])[one] for one in indices]
    expected[0][5, 5:8] = 255
    assert [(one.name, one.colour) for one in project.classes] == [("#3c1098",) * 2, ("#fedd3a",) * 2]
    assert np.array_equal(exported(project, tmp_path / "out"), expected) and "3 pixels of stray" in events[-1].text

    project.apply(edits.rename_class(project.content, "#3c1098", "building"))
    before = state(project.content)
    assert project.import_masks(tmp_path / "in", ignore="9b9b9b").added == 0 and state(project.content) == before


@pytest.mark.parametrize("saved_as", ["palette", "grey colour"])
def test_values_stay_values_when_saved_with_colours_and_named(tmp_path, saved_as):
    mask, project = (
        blobs((0, 2, 3)),
        pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "x_RGB.tif", noise((128, 96)))),
    )
    pixels, palette = (
        (mask[None], (BLACK, GREY, YELLOW, PURPLE)) if saved_as == "palette" else (np.stack([mask] * 3), None)
    )
    project.import_masks(write_picture(tmp_path / "x_label.png", pixels, palette=palette), class_map={"3": "lake"})
    assert [(one.value, one.name) for one in project.classes] == [(2, "2"), (3, "lake")]
    assert np.array_equal(exported(project, tmp_path / "out")[0], mask)
    project.undo()
    assert not project.classes and not project.has_complete_areas


def test_smoothed_edges_transparency_and_hidden_ground(tmp_path):
    disc = cv2.resize(
        cv2.circle(np.zeros((192, 256), np.uint8), (99, 99), 60, 255, -1), (128, 96), interpolation=cv2.INTER_AREA
    )
    image, hidden = write_scene(tmp_path / "a.tif", noise((128, 96))), np.indices(disc.shape)[0] < 9
    smooth = write_picture(tmp_path / "smooth.png", disc[None])
    clear = write_picture(tmp_path / "clear.png", np.uint8([np.full_like(disc, 255), 255 * (disc >= 128)]))
    with rasterio.open(warped := write_scene(tmp_path / "warped.tif", np.uint8([disc >= 128])), "r+") as file:
        file.write_mask(~hidden)
    for mask in (smooth, clear, warped):
        project = pw.Project.create(tmp_path / mask.stem, images=image, masks=mask)
        expected = np.where(hidden & (mask == warped), 255, disc >= 128)
        assert np.array_equal(pw.plan_patches(project).layout.placed[0].mask(0, 0, 128, 96), expected)


def test_a_mask_never_lands_on_another_image_of_its_name(tmp_path):
    project = pw.Project.create(
        tmp_path / "p", images=[write_picture(tmp_path / f"train/images/{n}.png", noise((128, 96))) for n in "12"]
    )
    for folders, cause in ((["val/masks"], "no scene has its name"), (["m/roofs", "m/roads"], "would both go with")):
        with pytest.raises(pw.PatchwrightError, match=cause):
            project.import_masks(
                [write_picture(tmp_path / folder / "1.png", blobs((0, 1))[None]) for folder in folders]
            )


def test_a_mask_of_part_of_a_scene_completes_that_part_alone(tmp_path):
    project = pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "a.tif", noise(512)))
    mask, grid = blobs((0, 0, 0, 1, 9)), GRID @ Affine.translation(100, 50) @ Affine.scale(2)
    project.import_masks(write_scene(tmp_path / "m.tif", mask[None], transform=grid), ignore=[9])
    project.apply(edits.add_labels(project.content, to_world([shapely.box(100, 50, 356, 58)]), "1"))
    expected = np.full((512, 512), 254)
    expected[50:242, 100:356] = np.where(mask == 9, 255, mask).repeat(2, 0).repeat(2, 1)
    expected[50:58, 100:356] = 1
    assert np.array_equal(pw.plan_patches(project).layout.placed[0].mask(0, 0, 512, 512), expected)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("other.png", blobs((0, 1))[None], "no scene has its name"),
        ("a.png", blobs((0, 1))[None, :50], "has 128 × 50 px, but a.png has 128 × 96"),
        ("a.jpg", blobs((0, 255))[None], "compressed as JPEG"),
        ("a.png", noise((128, 96)), "limit is 253 classes"),
        ("a.png", blobs((0,))[None], "hold no class"),
        ("a.tif", blobs((0, 0.5), dtype="float32")[None], "fractions"),
    ],
)
def test_a_bad_mask_is_named_and_changes_nothing(tmp_path, name, pixels, cause):
    project = pw.Project.create(
        tmp_path / "p", images=[write_picture(tmp_path / n, noise((128, 96))) for n in ("a.png", "b.png")]
    )
    with pytest.raises(pw.PatchwrightError, match=f"masks.{name}: .*{cause}"):
        project.import_masks(write_picture(tmp_path / "masks" / name, pixels))
    assert not pw.Project(project.folder).has_complete_areas


def test_coco_counts_what_it_repairs_and_skips(tmp_path):
    square, bow = [[10, 10, 30, 10, 30, 20, 10, 20]], [[40, 40, 60, 60, 60, 40, 40, 60]]
    runs = {"size": [96, 128], "counts": [96 * 100 + 5, 3, 96 * 28 - 8]}
    entries = [(1, 5, square), (1, 2, bow), (1, 2, runs), (1, 5, []), (2, 5, square)]
    data = {
        "images": [
            {"id": 1, "file_name": "C:\\data\\b.jpg", "width": 128, "height": 96},
            {"id": 2, "file_name": "gone.jpg"},
        ],
        "categories": [{"id": 5, "name": " Roof"}, {"id": 2, "name": "car"}],
        "annotations": [
            {"image_id": image, "category_id": kind, "segmentation": outline} for image, kind, outline in entries
        ],
    }
    (path := tmp_path / "coco.json").write_text(json.dumps(data), "utf-8-sig")
    project = pw.Project.create(
        tmp_path / "p", images=[write_picture(tmp_path / n, noise((128, 96))) for n in ("a.png", "b.png")]
    )
    account = str(project.import_labels(path))
    assert all(
        text in account for text in ("Added 3", "repaired 1", "1 annotation with no outline", "1 annotation on images")
    )
    mask = pw.plan_patches(project).layout.placed[1].mask(0, 0, 128, 96)
    assert (mask[10:20, 10:30] == 2).all() and (mask == 2).sum() == 200 and (mask[5:8, 100] == 1).all()
    del data["annotations"][0]["image_id"]
    path.write_text(json.dumps(data))
    with pytest.raises(pw.PatchwrightError, match=r"not valid COCO .an entry lacks 'image_id'"):
        project.import_labels(path)


@needs_data
def test_dubai_and_the_flood_mask_export_back(tmp_path):
    tile, colours = DATA / "dubai/tile2", ["3c1098", "6ec1e4", "8429f6", "e2a929", "fedd3a"]
    project = pw.Project.create(tmp_path / "dubai", images=tile / "images", masks=tile / "masks", ignore=["#9B9B9B"])
    for labels, path in zip(pw.plan_patches(project).layout.placed, sorted(tile.glob("masks/*")), strict=True):
        with rasterio.open(path) as file:
            codes = [bytes(colour[:3]).hex() for colour in file.colormap(1).values()]
            expected = np.array([colours.index(code) + 1 if code in colours else 255 for code in codes])[file.read(1)]
        assert np.array_equal(labels.mask(0, 0, *expected.shape[::-1]), expected)
    image, mask = (DATA / f"flood-13-band/Spain_7370579_{name}Hand.tif" for name in ("S2", "Label"))
    project = pw.Project.create(tmp_path / "flood", images=image, masks=mask)
    assert np.array_equal(exported(project, tmp_path / "out")[0], read_band(mask) % 256)
