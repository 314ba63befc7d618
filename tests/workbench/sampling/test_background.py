import numpy as np
import pytest
import shapely

import patchwright as pw
from makers import make_project, make_scenes, noise, replan, squares, windows
from patchwright.sampling.choices import undo_veto
from patchwright.sampling.spec import BACKGROUND_PATCH

ALL_TRAINING = {"split": "100/0/0", "patch_size_px": 64}


def background(plan):
    return plan.bounds[plan.patches.kind == BACKGROUND_PATCH]


@pytest.fixture
def village(tmp_path):
    return make_project(tmp_path, squares(320, every=40), size=1024, **ALL_TRAINING)


def test_the_ratio_is_of_the_final_set(village):
    counts = replan(village, background_ratio=0.2).summary()
    assert (counts["object_patches"], counts["background_patches"], counts["patches"]) == (64, 16, 80)


def test_rare_ground_gets_far_more_than_its_share(tmp_path):
    pixels = noise(1024)
    pixels[2, 760:, 760:] += 120  # A lake on 7% of the scene.
    plan = pw.plan_patches(make_project(tmp_path, squares(320, every=40), pixels=pixels, **ALL_TRAINING))
    assert (background(plan)[:, 2:] > 760).all(axis=1).mean() > 0.12


@pytest.mark.parametrize("value", [0, 130, 255])
def test_collars_and_featureless_ground_are_no_background(tmp_path, value):
    pixels = noise(1024)
    pixels[:, :, 512:] = value
    plan = pw.plan_patches(make_project(tmp_path, squares(320, every=40), pixels=pixels, **ALL_TRAINING))
    assert plan.candidates.origin[:, 0].max() == (480 if value == 130 else 448)


def test_nodata_is_no_background(tmp_path):
    pixels = noise(1024, dtype="float32")
    pixels[1, 700:720, 700:720] = np.nan
    plan = pw.plan_patches(make_project(tmp_path, squares(320, every=40), pixels=pixels, **ALL_TRAINING))
    assert len(plan.candidates) > 500
    assert not ((plan.candidates.origin > 700 - 64) & (plan.candidates.origin < 720)).all(axis=1).any()


def test_a_shortfall_is_reported_and_never_filled(tmp_path):
    plan = pw.plan_patches(make_project(tmp_path, squares(512, every=64), **ALL_TRAINING))
    assert (len(background(plan)), plan.background_shortfall) == (0, 16)
    assert "16 patches short" in pw.plan_notices(plan)[0]


def test_a_complete_area_needs_no_buffer(tmp_path):
    shapes, area = squares(512, every=128, side=60), shapely.box(0, 0, 256, 512)
    plan = pw.plan_patches(make_project(tmp_path, shapes, complete=[area], **ALL_TRAINING))
    chosen = shapely.box(*background(plan).T)
    assert len(chosen) == 4 and shapely.covers(area, chosen).all()
    assert shapely.distance(shapely.centroid(chosen), shapely.union_all(shapes)).min() < 45


def test_a_scene_with_no_labels_gives_no_background(tmp_path):
    plan = pw.plan_patches(make_scenes(tmp_path, [16, 0], split="100/0/0"))
    assert len(background(plan)) == 4 and not plan.patches.scene.any()
    assert any("1 scene without labels" in notice for notice in pw.plan_notices(plan))


def test_a_veto_is_replaced_remembered_and_can_be_undone(village):
    before = pw.plan_patches(village)
    index = int(np.flatnonzero(before.patches.kind == BACKGROUND_PATCH)[3])
    vetoed = shapely.box(*before.bounds[index]).buffer(-0.5)
    pw.veto_background(before, index)

    after = pw.plan_patches(pw.Project(village.folder))
    assert len(after) == len(before)
    assert len(windows(before) - windows(after)) == shapely.intersects(vetoed, shapely.box(*background(before).T)).sum()
    crowded = replan(village, background_ratio=0.9, seed=5, patch_size_px=96)
    assert not shapely.intersects(vetoed, shapely.box(*background(crowded).T)).any()

    undo_veto(village)
    assert windows(pw.plan_patches(village)) == windows(before)
    with pytest.raises(pw.PatchwrightError, match="not a background patch"):
        pw.veto_background(before, 0)


def test_background_from_a_mostly_unlabelled_scene_is_pointed_out(village):
    assert any("only a small part of scene" in notice for notice in pw.plan_notices(pw.plan_patches(village)))
    village.mark_scenes_complete()
    assert pw.plan_notices(pw.plan_patches(village)) == []
