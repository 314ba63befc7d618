import numpy as np
import pytest
import shapely
from affine import Affine

import patchwright as pw
from makers import GRID, make_project, noise, replan, squares, windows, write_labels, write_scene
from patchwright.sampling.planner import Planner


def test_the_last_sliding_window_is_flush_with_the_edge(tmp_path):
    project = make_project(tmp_path, squares(100, every=50), size=(300, 128), split="100/0/0", patch_size_px=128)
    assert replan(project, strategy="grid").patches.col.tolist() == [0, 128, 172]
    assert replan(project, strategy="grid", stride_px=64).patches.col.tolist() == [0, 64, 128, 172]


def test_random_sampling_matches_the_object_centric_count_unless_told(site):
    assert replan(site, strategy="random").by_split == replan(site).by_split
    assert replan(site, strategy="random", random_count=50).by_split == {"train": 35, "val": 10, "test": 5}


def test_random_windows_are_distinct_even_on_little_ground(tmp_path):
    project = make_project(tmp_path, squares(80, every=40), size=80, split="100/0/0", patch_size_px=64)
    assert len(replan(project, strategy="random", random_count=150)) == 150


def test_too_many_windows_are_refused(tmp_path):
    project = make_project(tmp_path, squares(100, every=50), pixels=noise(2400, bands=1), patch_size_px=32)
    with pytest.raises(pw.PatchwrightError, match="the limit is 5,000,000"):
        replan(project, strategy="grid", stride_px=1)


def test_a_planner_that_reuses_stages_gives_the_same_plans(site, tmp_path):
    planner, spec = Planner(), site.settings.sampling
    for changes in (
        {},
        {"seed": 3},
        {"jitter_px": 20},
        {"d_min_px": 64},
        {"patch_size_px": 128},
        {"d_min_px": 120},
        {"keep_whole": False},
        {"background_ratio": 0.5},
        {"strategy": "random"},
        {"pixel_size_m": 1},
        {"strategy": "object"},
        {"split": "100/0/0"},
        {"min_object_px": 101},
        {"min_object_px": 0},
        {"patch_size_px": 32, "d_min_px": 0, "jitter_px": 0},
    ):
        spec = spec.changed(**changes)
        assert windows(planner.plan(site, spec)) == windows(pw.plan_patches(site, spec))
    site.import_labels(write_labels(tmp_path / "more.gpkg", [shapely.box(80, 80, 110, 110)]))
    assert windows(planner.plan(site, spec)) == windows(pw.plan_patches(site, spec))


def test_the_comparison_agrees_with_the_masks(tmp_path):
    shapes = squares(256, every=40, side=16)
    project = make_project(
        tmp_path,
        shapes,
        classes=["a", "b"] * 18,
        complete=[shapely.box(0, 0, 512, 128)],
        split="100/0/0",
        patch_size_px=64,
    )
    profiles = pw.compare_strategies(pw.plan_patches(project))
    assert [profile.strategy for profile in profiles] == ["object", "grid", "random"]
    for profile in profiles:
        plan = replan(project, strategy=profile.strategy)
        with pw.PatchReader(plan) as reader:
            masks = np.array([patch.codes for patch in reader])
        footprints = shapely.box(*plan.bounds.T)
        assert profile.patches == len(plan)
        assert profile.empty_share == pytest.approx(1 - np.isin(masks, (1, 2)).any(axis=(1, 2)).mean())
        assert profile.class_shares == pytest.approx({"a": (masks == 1).mean(), "b": (masks == 2).mean()})
        assert profile.unverified_share == pytest.approx((masks == 254).mean())
        assert profile.objects_whole == np.mean([shapely.covers(footprints, shape).any() for shape in shapes])
        assert profile.objects_seen == np.mean(
            [shapely.area(shapely.intersection(footprints, s)).any() for s in shapes]
        )
        assert profile.redundancy == pytest.approx(masks.size / shapely.union_all(footprints).area, rel=0.02)


def test_a_coarser_pixel_size_averages_pixels_and_keeps_labels_in_place(tmp_path):
    shapes = [shapely.box(200, 120, 280, 240)]
    pixels = noise(512, bright=shapes)
    project = make_project(tmp_path, shapes, pixels=pixels, patch_size_px=128, pixel_size_m=2, background_ratio=0)
    with pw.PatchReader(pw.plan_patches(project)) as reader:
        (patch,) = reader
    assert np.abs(patch.image - pixels.reshape(3, 128, 4, 128, 4).mean(axis=(2, 4)).transpose(1, 2, 0)).max() <= 0.5
    assert np.array_equal(patch.mask == 1, patch.image[..., 0] > 130)


@pytest.mark.parametrize(("other", "scales"), [(1.1, [1, 1]), (2, [2, 1])])
def test_scenes_keep_their_pixels_where_they_agree(tmp_path, other, scales):
    write_scene(tmp_path / "in/a.tif", noise(256))
    write_scene(tmp_path / "in/b.tif", noise(256), transform=GRID @ Affine.translation(999, 0) @ Affine.scale(other))
    plan = pw.plan_patches(pw.Project.create(tmp_path / "p", images=tmp_path / "in"))
    assert [scene.scale for scene in plan.scenes] == scales
    assert any("differ in resolution" in notice for notice in pw.plan_notices(plan)) == (other == 2)


@pytest.mark.parametrize(("side", "pixel_size_m", "patch"), [(20, None, 128), (140, 2, 128), (400, 4, 128)])
def test_suggested_sizes_hold_the_objects(tmp_path, side, pixel_size_m, patch):
    project = make_project(tmp_path, squares(2100, every=700, side=side), pixels=noise(2100, bands=1), split="100/0/0")
    suggestion = pw.suggest_sizes(pw.plan_patches(project))
    assert (suggestion.pixel_size_m, suggestion.patch_size_px) == (pixel_size_m, patch)
    assert replan(project, pixel_size_m=pixel_size_m, patch_size_px=patch).summary()["objects_whole"] == 9
