from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine

import patchwright as pw
from makers import (
    DATA,
    GRID,
    make_project,
    make_scenes,
    needs_data,
    noise,
    replan,
    squares,
    to_world,
    windows,
    write_labels,
    write_scene,
)
from patchwright.labels.schema import SPLITS_LAYER
from patchwright.labels.store import transaction
from patchwright.learning.snapshot import begin_run
from patchwright.sampling.choices import region_at, runs_affected
from patchwright.sampling.coverage import CUT
from patchwright.sampling.spec import BACKGROUND_PATCH, TRAIN
from patchwright.sampling.stored import stored_split


def grounds(plan):
    return [(ground.scene, ground.split, ground.shape.normalize().wkt) for ground in plan.grounds]


def test_enough_scenes_are_split_whole(tmp_path):
    plan = pw.plan_patches(make_scenes(tmp_path, [10] * 10))
    assert len(plan.grounds) == 10
    assert np.bincount(plan.layout.ground_split).tolist() == [7, 2, 1]


def test_one_scene_is_split_into_few_regions_a_patch_wide(site):
    plan = pw.plan_patches(site)
    assert sorted(plan.layout.ground_split) == [0, 1, 2]
    assert np.allclose(plan.layout.class_counts.sum(axis=1) / 64, [0.7, 0.2, 0.1], atol=0.03)
    with pw.PatchReader(plan) as reader:
        assert all(patch.valid.all() for patch in reader)


def test_a_rare_class_reaches_every_split(tmp_path):
    shapes = squares(960, every=48)
    classes = [
        "rare" if index % 20 in (0, 19) and index // 20 in (0, 3, 9, 16, 19) else "common" for index in range(400)
    ]
    plan = pw.plan_patches(make_project(tmp_path, shapes, size=960, classes=classes, patch_size_px=64))
    assert (plan.layout.class_counts[:, 1:3] > 0).all()


def test_a_class_missing_from_a_split_is_named(tmp_path):
    project = make_project(
        tmp_path, squares(768, every=96), size=768, classes=["lone"] + ["many"] * 63, patch_size_px=64
    )
    assert "The validation split has no object of class lone." in pw.plan_notices(pw.plan_patches(project))


def test_labels_seeds_strategies_and_sizes_never_move_ground(site, tmp_path):
    before = grounds(pw.plan_patches(site))
    site.import_labels(write_labels(tmp_path / "more.gpkg", squares(300, every=25, side=8)))
    reopened = pw.Project(site.folder)
    for changes in ({}, {"seed": 7}, {"strategy": "grid"}, {"patch_size_px": 256}):
        assert grounds(replan(reopened, **changes)) == before


def test_new_scenes_join_without_moving_the_others(tmp_path):
    project = make_scenes(tmp_path, [10] * 10)
    before = pw.plan_patches(project)
    held = int(before.layout.ground_scene[before.layout.ground_split == 1][0])
    project.add_scenes(
        write_scene(tmp_path / "beside.tif", noise(256), transform=GRID @ Affine.translation(held * 1024 + 99, 50))
    )
    after = pw.plan_patches(project)
    assert grounds(after)[:10] == grounds(before)
    assert [(ground.split, ground.shape.area) for ground in after.grounds[10:]] == [(1, 256 * 256)]


def test_other_shares_apply_to_one_call(site):
    before = windows(pw.plan_patches(site))
    assert replan(site, split="100/0/0").by_split["train"] == len(replan(site, split="100/0/0"))
    assert windows(pw.plan_patches(site)) == before


@pytest.mark.parametrize(("count", "splits", "notice"), [(5, [0, 1], "no test ground"), (2, [0], "reports no score")])
def test_too_little_ground_drops_test_first(tmp_path, count, splits, notice):
    shapes = [shapely.box(20 + 90 * n, 20, 40 + 90 * n, 40) for n in range(count)]
    plan = pw.plan_patches(make_project(tmp_path, shapes, patch_size_px=64))
    assert sorted(set(plan.layout.ground_split)) == splits
    assert any(notice in text for text in pw.plan_notices(plan))


def test_a_split_that_holds_nothing_out_is_stored_only_once_it_is_used(tmp_path):
    project = make_project(tmp_path, squares(100, every=64), patch_size_px=64)
    plan = pw.plan_patches(project)
    assert not len(stored_split(project))
    pw.export_patches(plan, tmp_path / "out")
    assert stored_split(project).splits.tolist() == [TRAIN]


def test_the_user_can_move_ground_and_learns_which_runs_that_affects(site):
    plan = pw.plan_patches(site)
    run = begin_run(plan, site.settings)
    inside_test = next(ground for ground in plan.grounds if ground.split == 2).shape.representative_point()
    region, split = region_at(plan, to_world([inside_test])[0])
    assert (split, runs_affected(site, region, "test"), runs_affected(site, region, "train")) == ("test", [], [run])

    pw.assign_split(plan, region, "train")
    moved = pw.plan_patches(pw.Project(site.folder))
    assert sorted(moved.layout.ground_split) == [0, 1]

    pw.assign_split(moved, to_world([shapely.box(288, 288, 480, 480)])[0], "test")
    final = pw.plan_patches(site)
    assert [ground.box.tolist() for ground in final.grounds if ground.split == 2] == [[288, 288, 480, 480]]
    assert sum(ground.shape.area for ground in final.grounds) == 768 * 768
    assert final.layout.shared_pixels == 0


def test_ground_that_two_splits_claim_is_never_shared(site):
    """As after a careless edit of the layer `splits` in a GIS."""

    train = next(ground for ground in pw.plan_patches(site).grounds if ground.split == TRAIN)
    claim = train.shape.representative_point().buffer(40).envelope
    with transaction(site.store_path, write=True) as store:
        store.add(SPLITS_LAYER, ["val"], np.array(to_world([claim])))
    plan = pw.plan_patches(site)
    assert plan.layout.shared_pixels == 0
    assert not any(g.shape.intersection(claim).area > 1 for g in plan.grounds if g.split == TRAIN)


def test_shared_pixels_would_be_counted(site):

    layout = pw.plan_patches(site).layout
    train = next(ground for ground in layout.grounds if ground.split == TRAIN)
    assert replace(layout, grounds=(*layout.grounds, replace(train, split=2))).shared_pixels == pytest.approx(
        train.shape.area, rel=1e-3
    )


@needs_data
def test_banepa_keeps_background_and_held_out_ground_in_its_labelled_area(tmp_path):
    folder = DATA / "banepa"
    project = pw.Project.create(
        tmp_path / "p",
        images=folder / "banepa_wide.tif",
        labels=folder / "buildings.geojson",
        complete=folder / "labelled_area.geojson",
    )
    area = gpd.read_file(folder / "labelled_area.geojson").to_crs(3857).union_all().buffer(0.01)
    for size in (256, 64):
        plan = replan(project, patch_size_px=size)
        footprints = np.array(to_world(shapely.box(*plan.bounds.T), plan.scenes[0].transform))
        assert min(plan.by_split.values()) > 0
        assert shapely.covers(
            area, footprints[(plan.patches.kind == BACKGROUND_PATCH) | (plan.patches.split > 0)]
        ).all()
        held_out = to_world([g.shape for g in plan.grounds if g.split != TRAIN], plan.scenes[0].transform)
        assert shapely.covers(area, held_out).all()
    assert plan.summary()["background_patches"] > 50


@needs_data
def test_dense_banepa_reports_its_shortfall_and_fills_all_splits(tmp_path):
    folder = DATA / "banepa"
    plan = pw.plan_patches(
        pw.Project.create(tmp_path / "p", images=folder / "banepa_labelled.tif", labels=folder / "buildings.geojson")
    )
    assert plan.background_shortfall > 300 and "short" in pw.plan_notices(plan)[0]
    assert min(plan.by_split.values()) > 100


def mosaic(folder, shapes, *, tiles=4, side=192):
    for row, col in np.ndindex(tiles, tiles):
        grid = GRID @ Affine.translation(col * side, row * side)
        write_scene(folder / f"tiles/{row}_{col}.tif", noise(side, seed=row * tiles + col), transform=grid)
    return pw.Project.create(folder / "p", images=folder / "tiles", labels=write_labels(folder / "l.gpkg", shapes))


def test_tiles_that_share_objects_are_split_by_region_and_own_up_to_the_cuts(tmp_path):
    shapes = squares(768, every=45, side=34)
    plan = replan(mosaic(tmp_path, shapes), patch_size_px=64)
    assert [len(shapely.get_parts(shape)) for shape in plan.layout.regions.shapes[1:]] == [1, 1]
    assert min((ground.box[2:] - ground.box[:2]).min() for ground in plan.grounds) >= 64
    bounds = shapely.bounds(shapes)
    across = (bounds[:, :2] // 192 != (bounds[:, 2:] - 0.5) // 192).any(axis=1)
    assert across.sum() > 50 and (plan.coverage.status[across] == CUT).all()


def test_a_label_that_reaches_into_a_tile_does_not_make_it_labelled(tmp_path):
    shapes = [*squares(192, every=48), shapely.box(170, 20, 192, 40), shapely.box(20, 170, 40, 196)]
    plan = replan(mosaic(tmp_path, shapes, tiles=2), patch_size_px=64, split="100/0/0")
    assert not len(plan.candidates) and "3 scenes without labels" in pw.plan_notices(plan)[-1]


@pytest.mark.parametrize(
    "shapes",
    [[shapely.MultiPolygon(squares(768, every=96))], [shapely.box(0, 0, 768, 300), shapely.box(0, 300, 768, 768)]],
    ids=["dissolved", "wall to wall"],
)
def test_a_few_huge_labels_still_give_held_out_ground(tmp_path, shapes):
    plan = pw.plan_patches(make_project(tmp_path, shapes, size=768, patch_size_px=64))
    areas = np.bincount(plan.layout.ground_split, [ground.shape.area for ground in plan.grounds]) / 768**2
    assert np.allclose(areas, [0.7, 0.2, 0.1], atol=0.07)


def test_a_large_new_scene_is_not_held_out_for_touching_a_test_scene(tmp_path):
    project = make_scenes(tmp_path, [10] * 10)
    layout = pw.plan_patches(project).layout
    shift = Affine.translation(int(layout.ground_scene[layout.ground_split == 2][0]) * 1024, 246)
    project.add_scenes(write_scene(tmp_path / "large.tif", noise(700), transform=GRID @ shift))
    project.import_labels(write_labels(tmp_path / "more.gpkg", squares(700, every=50), transform=GRID @ shift))
    layout = pw.plan_patches(project).layout
    assert layout.class_counts[1:].sum() <= 0.31 * layout.class_counts.sum() and layout.shared_pixels == 0


def test_one_calls_huge_patches_do_not_cost_the_project_its_held_out_ground(site, tmp_path):
    pw.export_patches(replan(site, patch_size_px=768), tmp_path / "out")
    assert min(pw.plan_patches(site).by_split.values()) > 0


def test_labels_that_a_later_complete_area_puts_out_of_use_are_counted(site):
    val = next(ground for ground in pw.plan_patches(site).grounds if ground.split == 1)
    site.add_complete_areas(to_world([val.shape])[0])
    plan = pw.plan_patches(site)
    missed = plan.summary()["objects_missed"]
    assert missed > 3 and any(f"has {missed} labels" in notice for notice in pw.plan_notices(plan))


def test_a_split_that_leaves_no_ground_is_refused_until_it_is_remade(tmp_path):
    project = make_scenes(tmp_path, [20, 20])
    complete, other = project.scenes
    project.mark_scenes_complete([complete])
    pw.assign_split(pw.plan_patches(project), other.footprint(project.crs), "test")
    project.remove_scene(complete.path)
    with pytest.raises(pw.PatchwrightError, match=r"all its ground is held out.*remake the split"):
        pw.plan_patches(project)
    project.clear_split()
    assert len(pw.plan_patches(project).training_rows)
