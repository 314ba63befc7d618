import math

import numpy as np
import pytest
import shapely
from affine import Affine

import patchwright as pw
from makers import GRID, make_project, noise, replan, squares, windows, write_labels, write_scene
from patchwright.sampling.coverage import REASONS, STATUSES
from patchwright.sampling.merge import merge_leaders

PLAIN = {"split": "100/0/0", "background_ratio": 0, "jitter_px": 0}


def shoelace_centroid(ring):
    (x, y), (next_x, next_y) = np.array(ring).T, np.roll(ring, -1, axis=0).T
    cross = x * next_y - next_x * y
    area = cross.sum() / 2
    return ((x + next_x) * cross).sum() / (6 * area), ((y + next_y) * cross).sum() / (6 * area)


def test_centroids_follow_the_shoelace_formulas(tmp_path):
    rng = np.random.default_rng(1)
    rings = []
    for centre in rng.uniform(60, 450, (30, 2)):
        angles = (np.arange(7) + rng.uniform(0, 0.8, 7)) * 2 * math.pi / 7
        rings.append(centre + rng.uniform(15, 40, (7, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]))
    project = make_project(tmp_path, list(map(shapely.Polygon, rings)), transform=GRID @ Affine.rotation(30), **PLAIN)
    assert np.allclose(pw.plan_patches(project).anchors.xy, [shoelace_centroid(ring) for ring in rings], atol=1e-5)


def test_an_oxbow_is_anchored_on_itself(tmp_path):
    oxbow = shapely.Point(256, 256).buffer(90).difference(shapely.Point(276, 256).buffer(85))
    assert not oxbow.contains(oxbow.centroid)
    plan = pw.plan_patches(make_project(tmp_path, [oxbow], **PLAIN))
    assert oxbow.contains(shapely.Point(plan.anchors.xy[0]))


def test_windows_are_centred_and_then_clamped_as_in_equations_1_and_2(tmp_path):
    centres = [(10, 10), (500, 200), (250, 506), (200, 300)]
    shapes = [shapely.box(x - 5, y - 5, x + 5, y + 5) for x, y in centres]
    plan = pw.plan_patches(make_project(tmp_path, shapes, patch_size_px=128, **PLAIN))
    expected = {tuple(min(max(value, 64), 512 - 64) - 64 for value in centre) for centre in centres}
    assert set(map(tuple, plan.patches.origin.tolist())) == expected


def test_merging_does_not_chain_along_a_street(tmp_path):
    street = [shapely.box(200 + 25 * n, 140, 216 + 25 * n, 156) for n in range(100)]
    plan = pw.plan_patches(make_project(tmp_path, street, size=(3000, 300), **PLAIN))
    assert plan.clusters.members.tolist() == [2] * 50
    assert plan.clusters.xy[0].tolist() == [220.5, 148]
    assert plan.summary()["objects_whole"] == 100


@pytest.mark.parametrize("d_min", [0, 3, 10, 40])
def test_merging_equals_the_plain_greedy_rule(d_min):
    rng = np.random.default_rng(d_min)
    xy, groups = rng.integers(0, 200, (3000, 2)).astype(float), rng.integers(0, 2, 3000)
    expected = np.full(len(xy), -1)
    for index in range(len(xy)):
        if expected[index] < 0:
            near = (np.hypot(*(xy - xy[index]).T) < d_min) & (groups == groups[index])
            expected[near & (expected < 0)] = expected[index] = index
    assert merge_leaders(xy, groups, d_min).tolist() == expected.tolist()


def test_classes_are_anchored_in_turn_and_identical_windows_count_once(tmp_path):
    shapes = [shapely.box(240, 240, 250, 250), shapely.box(252, 240, 262, 250), shapely.box(238, 238, 252, 252)]
    plan = pw.plan_patches(make_project(tmp_path, shapes, classes=["a", "b", "c"], **PLAIN))
    assert (len(plan.clusters), len(plan)) == (3, 2)


def test_a_patch_shifts_by_the_least_that_holds_its_object(tmp_path):
    flag = shapely.box(200, 200, 230, 240).union(shapely.box(230, 200, 260, 202))
    project = make_project(tmp_path, [flag], patch_size_px=64, **PLAIN)
    assert replan(project, keep_whole=False).summary()["objects_cut"] == 1
    assert replan(project).patches.col.tolist() == [260 - 64]


def test_objects_that_cannot_share_a_patch_are_unmerged(tmp_path):
    pair = [shapely.box(200, 200, 260, 206), shapely.box(215, 210, 275, 216)]
    plan = pw.plan_patches(make_project(tmp_path, pair, patch_size_px=64, d_min_px=30, **PLAIN))
    assert (len(plan), plan.summary()["objects_whole"]) == (2, 2)


def test_jitter_is_bounded_follows_the_seed_and_ignores_other_labels(tmp_path):
    project = make_project(tmp_path, squares(768, every=96), size=768, patch_size_px=64, **PLAIN)
    plan = replan(project, jitter_px=6)
    offsets = (plan.patches.origin + 32) % 96 - 48
    assert offsets.min() == -6 and offsets.max() == 6
    assert windows(replan(project, jitter_px=6, seed=1)) != windows(plan)
    project.import_labels(write_labels(tmp_path / "more.gpkg", [shapely.box(90, 90, 100, 100)]))
    assert windows(replan(project, jitter_px=6)) > windows(plan)


def test_patches_cover_the_outline_of_a_large_object(tmp_path):
    lake = shapely.Point(256, 256).buffer(190)
    project = make_project(tmp_path, [lake], patch_size_px=64, split="100/0/0", background_ratio=0)
    assert len(replan(project, boundary_anchors=False)) == 1
    assert shapely.union_all(shapely.box(*replan(project).bounds.T)).covers(lake.exterior)


def test_wall_to_wall_classes_are_anchored_where_they_meet(tmp_path):
    halves = [shapely.box(-9, -9, 200, 521), shapely.box(200, -9, 521, 521)]
    plan = pw.plan_patches(make_project(tmp_path, halves, classes=["a", "b"], patch_size_px=64, **PLAIN))
    along = plan.anchors.xy[plan.anchors.number > 0]
    assert len(along) > 16 and np.allclose(along[:, 0], 200)


def test_each_object_gets_its_reason(tmp_path):
    pixels = noise(512)
    pixels[:, 400:, :100] = 0
    shapes = {
        "One patch holds": shapely.box(30, 30, 50, 50),
        "larger than a patch": shapely.box(200, 20, 400, 60),
        "smallest object size": shapely.box(300, 300, 302, 302),
        "no pixel that has imagery": shapely.box(20, 450, 40, 470),
        "off the imagery": shapely.box(900, 900, 920, 920),
    }
    image, labels = (
        write_scene(tmp_path / "a.tif", pixels, nodata=0),
        write_labels(tmp_path / "l.gpkg", shapes.values()),
    )
    plan = replan(pw.Project.create(tmp_path / "p", images=image, labels=labels), patch_size_px=64, **PLAIN)
    assert [STATUSES[status] for status in plan.coverage.status] == ["whole", "too large", "missed", "missed", "missed"]
    for phrase, reason in zip(shapes, plan.coverage.reason, strict=True):
        assert phrase in REASONS[reason][1]
    assert plan.layout.pieces.label[plan.anchors.piece].max() == 1


def test_an_object_half_on_nodata_is_anchored_on_its_imagery(tmp_path):
    pixels = noise(512)
    pixels[:, :, :380] = 0
    image = write_scene(tmp_path / "a.tif", pixels, nodata=0)
    project = pw.Project.create(
        tmp_path / "p", images=image, labels=write_labels(tmp_path / "l.gpkg", [shapely.box(10, 200, 400, 240)])
    )
    with pw.PatchReader(replan(project, patch_size_px=64, **PLAIN)) as reader:
        assert len(reader) and all((patch.mask == 1).any() for patch in reader)


def test_a_d_min_too_long_for_whole_objects_still_merges(tmp_path):
    project = make_project(tmp_path, squares(512, every=24, side=16), patch_size_px=96, **PLAIN)
    plan = replan(project, d_min_px=96)
    assert len(plan) < len(project.labels) / 2 and plan.summary()["objects_whole"] == len(project.labels)
