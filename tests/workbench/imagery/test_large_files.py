"""Files without overviews that are too large to decode for a view. The limits are lowered, so that small ones count."""

import os

import numpy as np
import pytest
import rasterio

import patchwright as pw
from makers import noise, write_scene
from patchwright.files import cache_folder
from patchwright.imagery.cache import Shelf
from patchwright.imagery.picking import FileLayout
from patchwright.imagery.pyramid import Pyramid
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import describe_scene
from patchwright.imagery.survey import glance, survey

LAYOUTS = {
    "tiled": {"tiled": True, "blockxsize": 64, "blockysize": 48},
    "striped": {"blockysize": 1},
    "deep strips": {"blockysize": 37},
}


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch, tmp_path):
    monkeypatch.setattr("patchwright.imagery.picking._QUICK_BYTES", 400_000)
    monkeypatch.setattr("patchwright.imagery.picking._PART_BYTES", 100_000)
    monkeypatch.setattr("patchwright.imagery.pyramid._LEAST_PX", 100)
    monkeypatch.setenv("PATCHWRIGHT_CACHE", str(tmp_path / "cache"))


def scene_file(folder, **profile):
    pixels = noise((1203, 911), bands=5, dtype="uint16")
    pixels[:, 100:300, 700:] = 0
    return write_scene(folder / "a.tif", pixels, nodata=0, compress="deflate", **profile), pixels.transpose(1, 2, 0)


def every(pixels, step):
    return pixels[step // 2 :: step, step // 2 :: step][: len(pixels) // step, : pixels.shape[1] // step]


def pyramid_of(path):
    with Reader() as reader:
        return Pyramid(FileLayout.of(describe_scene(path), reader))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_survey_in_parts_has_the_same_pixels(tmp_path, layout):
    path, pixels = scene_file(tmp_path, **LAYOUTS[layout])
    events = []
    with Reader() as reader:
        found = survey(describe_scene(path), reader, on_event=events.append)
    assert len(events) > 4 and events[-1].done == events[-1].total
    assert np.array_equal(found.samples, every(pixels, found.step))
    assert np.array_equal(found.valid, every(pixels, found.step).any(axis=2))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_pyramid_shows_the_files_pixels_and_its_nodata(tmp_path, layout):
    path, pixels = scene_file(tmp_path, **LAYOUTS[layout])
    assert not pyramid_of(path).load()
    pyramid_of(path).build()
    pyramid = pyramid_of(path)
    assert pyramid.load()
    finest = every(pixels, 4)
    with Reader() as reader:
        for step, expected in ((4, finest), (8, every(finest, 2)), (16, every(finest, 4))):
            image, valid = pyramid.read(reader, step, 3, 2, 60, 40)
            assert np.array_equal(image, expected[2:42, 3:63])
            assert np.array_equal(valid, image.any(axis=2))
    assert not valid.all()
    assert [file.name for file in tmp_path.glob("*.*")] == ["a.tif"]


def test_a_pyramid_that_is_cancelled_cut_short_or_outdated_is_not_used(tmp_path):
    path, _ = scene_file(tmp_path)
    parts = []
    with pytest.raises(pw.Cancelled):
        pyramid_of(path).build(on_part=parts.append, cancel=lambda: len(parts) > 2)
    assert not list((cache_folder() / "pyramids").iterdir())
    pyramid_of(path).build()
    os.truncate(next(cache_folder().glob("pyramids/*/4.tif")), 9000)
    assert not pyramid_of(path).load()
    pyramid_of(path).build()
    assert pyramid_of(path).load()
    write_scene(path, noise((1203, 911), bands=5, dtype="uint16", seed=1))
    assert not pyramid_of(path).load()


def test_overviews_make_a_file_quick(tmp_path):
    path, _ = scene_file(tmp_path, **LAYOUTS["tiled"])
    with Reader() as reader:
        assert FileLayout.of(describe_scene(path), reader).is_slow
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4, 8])
    with Reader() as reader:
        assert glance(describe_scene(path), reader) is survey(describe_scene(path), reader)


def test_adding_in_a_hurry_still_refuses_a_file_that_is_cut_short(tmp_path):
    path, _ = scene_file(tmp_path, **LAYOUTS["tiled"])
    project = pw.Project.create(tmp_path / "project")
    os.truncate(path, path.stat().st_size - 2000)
    with pytest.raises(pw.PatchwrightError, match="cut short"):
        project.add_scenes(path, hurry=True)


def test_a_glance_that_meets_only_nodata_looks_closer(tmp_path):
    pixels = np.zeros((3, 900, 900), np.uint8)
    pixels[:, 100:140, 100:140] = 7
    path = write_scene(tmp_path / "a.tif", pixels, nodata=0, **LAYOUTS["tiled"])
    with Reader() as reader:
        assert glance(describe_scene(path), reader).value_range.tolist() == [[7] * 3] * 2


def test_the_cache_drops_what_was_used_least_recently():
    shelf = Shelf("things", version=1, most_bytes=250)
    for age, name in enumerate(("new", "folder/inner", "old")):
        (path := shelf.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(100))
        os.utime(shelf.folder / name.partition("/")[0], (1000 - age,) * 2)
    shelf.trim(100)
    assert sorted(path.name for path in shelf.folder.iterdir()) == ["folder", "new"]


def test_what_a_killed_build_leaves_counts_against_the_cache():
    shelf = Shelf("leftovers", version=1, most_bytes=100_000)
    (whole := shelf.folder / ".partial-killed" / "whole").mkdir(parents=True)
    (whole / "4.tif").write_bytes(bytes(200_000))
    os.utime(whole.parent, (0, 0))
    (shelf.folder / "new").write_bytes(bytes(100))
    shelf.trim(100)
    assert [path.name for path in shelf.folder.iterdir()] == ["new"]
