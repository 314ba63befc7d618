import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

import patchwright as pw
from learners import QUICK
from makers import make_project, squares, state, stored
from patchwright.comparing.setting_up import set_up
from patchwright.learning.data import PlanData
from patchwright.progress import ignore, never


def copies(project, **spec):
    project.save_settings(training=QUICK)
    variants = pw.vary(strategy=["grid", "object"])
    comparison = set_up(project, variants, pw.CompareSpec(seeds=2, **spec), project.settings, ignore, never)
    return [pw.Project(comparison.copy_for(seed)) for seed in (0, 1)]


def scored_pixels(project):
    """How many of each class value, in each held-out split."""
    with pw.PatchReader(pw.plan_patches(project)) as reader:
        data = PlanData(reader)
        codes = [np.concatenate([data.tile(row).mask.ravel() for row in data.tiles(split)]) for split in (1, 2)]
    return [[np.count_nonzero(own == 1), np.count_nonzero((own == 0) | (own == 254))] for own in codes]


@pytest.mark.parametrize("hiding", ["random", "clumps"])
def test_only_training_labels_are_hidden_and_each_seed_hides_others(tmp_path, hiding):
    project = make_project(tmp_path, squares(768, every=48), size=768, patch_size_px=64)
    before, (first, second) = state(project.content), copies(project, hide=0.7, hiding=hiding)
    labels, splits = stored(project).geometry, stored(project, "splits")
    training = labels[~labels.intersects(splits[splits["split"] != "train"].union_all().buffer(-0.01))]
    hidden = labels.index.difference(stored(first).index)
    assert set(hidden) <= set(training.index) and len(hidden) == round(0.7 * len(training))
    assert set(stored(first).index) != set(stored(second).index)
    assert state(pw.Project(project.folder).content) == before

    kept = shapely.get_coordinates(training.drop(hidden).centroid)
    neighbours = (cdist(kept, kept) < 50).sum(axis=1).mean() - 1
    assert neighbours > 2.3 if hiding == "clumps" else neighbours < 1.7


def test_hidden_objects_become_unverified_and_the_scored_ground_stays_the_same(tmp_path):
    complete = [shapely.box(0, 0, 768, 500)]
    project = make_project(tmp_path, squares(768, every=96), size=768, complete=complete, patch_size_px=64)
    hidden, _ = copies(project, hide=0.5)
    assert scored_pixels(hidden) == scored_pixels(project)
    plan = pw.plan_patches(hidden)
    with pw.PatchReader(plan) as reader:
        assert all(0 not in reader.codes(row) for row in plan.training_rows)
    assert 2 * plan.summary()["background_patches"] > plan.background_wanted
