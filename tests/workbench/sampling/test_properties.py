"""What must hold for any scene, any polygons and any settings."""

import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.features
import shapely
from affine import Affine
from hypothesis import assume, given
from hypothesis import strategies as st
from rasterio.features import rasterize
from shapely import affinity

import patchwright as pw
from makers import GRID, make_project, noise, replan, to_world, windows, write_labels, write_scene
from patchwright.sampling.coverage import MISSED, WHOLE
from patchwright.sampling.spec import BACKGROUND_PATCH, OBJECT, TRAIN

KINDS = ("star", "holed", "crescent", "multipart", "sliver", "large")


def random_polygon(kind, centre, rng):
    radius = rng.uniform(60, 140) if kind == "large" else rng.uniform(3, 24)
    disc = shapely.Point(centre).buffer(radius, 4)
    if kind == "holed":
        return disc.difference(shapely.Point(centre).buffer(0.6 * radius, 3))
    if kind == "crescent":
        return disc.difference(affinity.translate(disc, 0.35 * radius, 0.1))
    if kind == "multipart":
        return disc.union(affinity.translate(disc, 2.1 * radius + rng.uniform(0, 30), rng.uniform(-9, 9)))
    if kind == "sliver":
        return shapely.LineString([centre, centre + rng.uniform(-50, 50, 2)]).buffer(rng.uniform(0.05, 0.7))
    angles = np.linspace(0, 2 * math.pi, 9, endpoint=False) + rng.random()
    reach = radius * rng.uniform(0.3, 1, (9, 1))
    return shapely.Polygon(centre + reach * np.column_stack([np.cos(angles), np.sin(angles)]))


@st.composite
def worlds(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**30)))
    size = tuple(rng.integers(40, 640, 2).tolist())
    kinds = rng.choice(KINDS, rng.choice([1, 4, 12, 40]), p=[0.35, 0.15, 0.15, 0.15, 0.15, 0.05])
    shapes = [random_polygon(kind, rng.uniform(-10, np.array(size) + 10), rng) for kind in kinds]
    assume(shapely.intersects(shapely.box(1, 1, size[0] - 1, size[1] - 1), shapes).any())
    patch = draw(st.sampled_from([64, 32, 48, 97]))
    return {
        "shapes": shapes,
        "size": size,
        "transform": GRID
        @ Affine.rotation(draw(st.sampled_from([0, 17, 90])))
        @ Affine.scale(1, rng.choice([1, -1, 1.5])),
        "classes": rng.choice(["a", "b"], len(shapes)),
        "complete": [shapely.Point(np.array(size) / 2).buffer(0.45 * max(size), 2)] if rng.random() < 0.3 else None,
        "patch_size_px": patch,
        "d_min_px": int(rng.integers(patch + 1)),
        "jitter_px": int(rng.integers(patch // 2 + 1)),
        "background_ratio": float(rng.choice([0, 0.2, 0.5])),
        "min_object_px": 0,
        "seed": int(rng.integers(99)),
    }


def planned(world, **changes):
    with tempfile.TemporaryDirectory() as folder:
        plan = replan(make_project(Path(folder), **world), **changes)
        with pw.PatchReader(plan) as reader:
            return plan, [reader[index].mask for index in range(len(plan))]


def footprints(plan):
    return shapely.box(*plan.bounds.T)


@given(worlds(), st.booleans())
def test_every_object_patch_holds_target_pixels(world, paper):
    plan, masks = planned(world, keep_whole=not paper, boundary_anchors=not paper)
    for index in np.flatnonzero(plan.patches.kind == OBJECT):
        assert np.isin(masks[index], (1, 2)).any()


@given(worlds(), st.sampled_from(["object", "grid", "random"]))
def test_windows_stay_on_their_scene_and_splits_share_no_pixel(world, strategy):
    plan, masks = planned(world, strategy=strategy)
    patch = world["patch_size_px"]
    width, height = (max(side, patch) for side in world["size"])
    assert (plan.bounds >= 0).all() and (plan.bounds[:, 2:] <= (width, height)).all()
    seen = np.zeros((3, height, width), bool)
    for (col, row), split, mask in zip(plan.patches.origin, plan.patches.split, masks, strict=True):
        seen[split, row : row + patch, col : col + patch] |= mask != 255
    assert seen.sum(axis=0).max() <= 1
    assert plan.summary()["shared_pixels"] == 0
    if world["complete"]:
        inside = rasterize(world["complete"], (height, width), transform=Affine.translation(1e-9, 0)) > 0
        assert not (seen[1:] & ~inside).any()
    elif strategy == "grid":
        assert seen.any(axis=0)[: world["size"][1], : world["size"][0]].all()


@given(worlds())
def test_an_object_that_fits_and_lies_in_one_split_is_whole_in_a_patch(world):
    plan, _ = planned(world)
    scene = shapely.box(0, 0, *world["size"])
    for row, shape in enumerate(world["shapes"]):
        shape = shape.intersection(scene)
        has_pixel = shape.area and rasterize([shape], world["size"][::-1], transform=Affine.translation(1e-9, 0)).any()
        if not has_pixel:
            continue
        left, top, right, bottom = shape.bounds
        fits = max(math.ceil(right) - math.floor(left), math.ceil(bottom) - math.floor(top)) <= world["patch_size_px"]
        homes = [ground.split for ground in plan.grounds if ground.shape.covers(shape.buffer(1.5).intersection(scene))]
        held = shapely.covers(shapely.buffer(footprints(plan), 1e-3), shape)
        if fits and homes:
            assert held[plan.patches.split == homes[0]].any()
            assert plan.coverage.status[row] == WHOLE
        if plan.coverage.status[row] == WHOLE:
            assert held.any()
        if plan.coverage.status[row] == MISSED:
            assert not homes


@given(worlds())
def test_background_keeps_its_buffer_and_its_ratio(world):
    plan, masks = planned(world)
    rows = np.flatnonzero(plan.patches.kind == BACKGROUND_PATCH)
    labels = shapely.union_all(world["shapes"])
    for footprint, index in zip(footprints(plan)[rows], rows, strict=True):
        assert not masks[index].any()
        if world["complete"]:
            assert world["complete"][0].buffer(0.02).covers(footprint)
        else:
            assert footprint.centroid.distance(labels) > math.sqrt(2) * world["patch_size_px"] / 2
    ratio, objects = world["background_ratio"], len(plan) - len(rows)
    assert plan.background_shortfall >= 0
    assert len(rows) + plan.background_shortfall == pytest.approx(objects * ratio / (1 - ratio), abs=0.5001)
    if plan.background_shortfall:
        assert any("short" in notice for notice in pw.plan_notices(plan))


@given(worlds(), st.sampled_from(["object", "random"]))
def test_a_seed_fixes_the_plan(world, strategy):
    first, second = (planned(world, strategy=strategy)[0] for _ in range(2))
    assert {window[1:] for window in windows(first)} == {window[1:] for window in windows(second)}


@given(worlds())
def test_at_most_30_percent_of_the_labels_are_held_out(world):
    limit = 2 * world["patch_size_px"]  # Larger polygons count by their extent, and multipolygons by their parts.
    parts = shapely.get_parts(world["shapes"])
    parts = parts[(shapely.minimum_bounding_radius(parts) < limit / 2)]
    assume(shapely.intersects(shapely.box(1, 1, *np.array(world["size"]) - 1), parts).any())
    world = world | {"shapes": list(parts), "classes": None}
    plan, _ = planned(world)
    centres = [shape.envelope.centroid for shape in to_world(world["shapes"], world["transform"])]
    regions = plan.layout.regions
    counts = [shapely.contains(shape, centres).sum() for shape in regions.shapes]
    assert np.sum(counts, where=regions.splits != TRAIN) <= 0.3 * sum(counts) + 1e-6


@given(st.integers(0, 2**30))
def test_overlapping_scenes_of_any_grid_share_no_ground_between_splits(seed):
    rng = np.random.default_rng(seed)
    shapes = [random_polygon("star", rng.uniform(0, 500, 2), rng) for _ in range(40)]
    other = GRID @ Affine.translation(*rng.uniform(-100, 300, 2)) @ Affine.rotation(rng.choice([0, 25]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scene(folder / "images/a.tif", noise(500))
        write_scene(folder / "images/b.tif", noise(300), transform=other @ Affine.scale(rng.choice([1, 1.17, 2])))
        project = pw.Project.create(
            folder / "p", images=folder / "images", labels=write_labels(folder / "l.gpkg", shapes)
        )
        plan = replan(project, patch_size_px=48, strategy="grid")
        ground = [[], [], []]
        with pw.PatchReader(plan) as reader:
            for index, (col, row) in enumerate(plan.patches.origin.tolist()):
                grid = plan.scenes[plan.patches.scene[index]].transform @ Affine.translation(col, row)
                valid = reader[index].valid
                outlines = rasterio.features.shapes(valid.astype("uint8"), valid, transform=grid)
                ground[plan.patches.split[index]] += [shapely.geometry.shape(outline) for outline, _ in outlines]
    train, val, test = (shapely.union_all(parts).buffer(-0.02) for parts in ground)
    assert not val.is_empty
    assert not (train.intersects(val) or train.intersects(test) or val.intersects(test))
