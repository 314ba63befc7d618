import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine

import patchwright as pw
from makers import GRID, edit_in_gis, make_project, state, stored, to_world, write_scene
from patchwright import edits
from patchwright.arrays import BACKGROUND, UNVERIFIED
from patchwright.labels.new_store import reproject_store
from patchwright.review import decisions
from patchwright.review.listing import listed_entries
from patchwright.review.queue import NOT_FOUND, OTHER_CLASS, UNLABELLED
from predictors import PONDS, ROOFS, label_at, painted, stand_in

box = shapely.box
#: Unlabelled: a less sure one that touches a label, and one far from any. Then a label on nothing, and a wrong one.
BESIDE, FAR, GHOST, WRONG = box(42, 22, 62, 42), box(600, 240, 630, 270), box(54, 54, 74, 74), PONDS[0]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr("patchwright.imagery.strips._STRIP_PX", 1)
    pixels = painted((700, 512), [*(roof.buffer(1) for roof in ROOFS), FAR], PONDS)
    pixels[0, 22:42, 43:62] = 200
    names = ["roof"] * (len(ROOFS) + 2) + ["pond"] * (len(PONDS) - 1)
    project = make_project(
        tmp_path,
        [*ROOFS, GHOST, *PONDS],
        classes=names,
        pixels=pixels,
        patch_size_px=64,
        split="100/0/0",
        background_ratio=0,
    )
    pw.predict_scenes(project, stand_in(monkeypatch, tmp_path))
    return project


def queue_of(project):
    return pw.find_proposals(pw.plan_patches(project))


def row_of(queue, shape):
    (row,) = np.flatnonzero(shapely.intersects(queue.entries.shapes, to_world([shape])[0].centroid))
    return int(row)


def test_the_queue_holds_just_the_disagreements_with_those_that_harm_first(site):
    before, queue = state(site.content), queue_of(site)
    rows = [row_of(queue, shape) for shape in (BESIDE, FAR, GHOST, WRONG)]
    entries = queue.entries[np.array(rows)]
    assert len(queue) == 4 and entries.kind.tolist() == [UNLABELLED, UNLABELLED, NOT_FOUND, OTHER_CLASS]
    assert (
        rows[0] == 0
        and entries.confidence[0] < entries.confidence[1]
        and entries.in_patch.tolist()[:2] == [True, False]
    )
    assert (np.diff(queue.entries.confidence[1:]) <= 0).all()
    assert entries.label.tolist() == [-1, -1, label_at(site, GHOST), label_at(site, WRONG)]
    assert [listed_entries(queue, site.content)[row]["class"] for row in rows] == ["roof", "roof", "background", "pond"]
    assert entries.shapes[1].symmetric_difference(to_world([FAR])[0]).area < 0.05 * FAR.area / 4
    assert state(pw.Project(site.folder).content) == before
    assert listed_entries(pw.stored_queue(site), site.content) == listed_entries(queue, site.content)


@pytest.mark.parametrize("decide", [decisions.accept, decisions.reject])
@pytest.mark.parametrize("shape", [FAR, GHOST, WRONG], ids=["unlabelled", "not found", "other class"])
def test_a_decision_is_stored_never_raised_again_and_can_be_undone(site, decide, shape):
    before, queue = state(site.content), queue_of(site)
    row = row_of(queue, shape)
    site.apply(decide(site.content, queue, row))
    labels = stored(site)
    names = {one.value: one.name for one in site.classes}
    there = [
        (names[one["class"]], one.from_model == 1) for _, one in labels[labels.intersects(shape.centroid)].iterrows()
    ]
    outcomes = {
        FAR: ([("roof", True)], []),
        GHOST: ([("roof", False)], []),
        WRONG: ([("pond", True)], [("roof", False)]),
    }
    assert there == outcomes[shape][decide is decisions.reject]
    assert list(stored(site, "reviewed").verdict).count("rejected") == (not there)
    reopened = pw.Project(site.folder)
    assert np.flatnonzero(~queue.is_open(reopened.content)).tolist() == [row] and len(queue_of(reopened)) == 3
    site.undo()
    assert state(pw.Project(site.folder).content) == before and queue.is_open(pw.Project(site.folder).content).all()
    assert not stored(site).from_model.any()


def test_a_rejection_is_trusted_background_with_a_patch_of_its_own(site):
    before, queue = pw.plan_patches(site), queue_of(site)
    site.apply(decisions.reject(site.content, queue, row_of(queue, FAR)))
    plan = pw.plan_patches(site)
    (patch,) = np.flatnonzero(plan.patches.is_hard_negative)
    assert len(plan) == len(before) + 1 and plan.summary()["hard_negatives"] == 1 and not plan.background_shortfall
    assert box(*plan.bounds[patch]).contains(FAR)
    with pw.PatchReader(plan) as reader:
        one = reader[patch]
    assert set(np.unique(one.codes)) == {BACKGROUND, UNVERIFIED}
    assert ((one.codes == BACKGROUND) == (one.image[..., 0] > 200)).mean() > 0.99
    site.apply(edits.add_labels(site.content, to_world([FAR]), "roof"))
    assert not pw.plan_patches(site).patches.is_hard_negative.any()


def test_a_mended_outline_and_another_class_are_taken_and_the_rest_is_not_raised(site):
    queue, small = queue_of(site), to_world([box(610, 250, 620, 260)])[0]
    edit = site.apply(decisions.accept(site.content, queue, row_of(queue, FAR), shape=small, name="pond"))
    assert (
        edit.labels.added.shapes[0].equals(small)
        and edit.labels.added.values[0] == edits.find_class(site.content, "pond").value
    )
    assert len(queue_of(site)) == queue.is_open(site.content).sum() == 3


def test_ordinary_edits_close_entries_and_a_renamed_class_is_followed(site):
    queue = queue_of(site)
    site.apply(edits.add_labels(site.content, to_world([BESIDE]), "roof"))
    site.apply(edits.delete_labels(site.content, [label_at(site, GHOST)]))
    site.apply(edits.reclassify(site.content, [label_at(site, WRONG)], "pond"))
    site.apply(edits.rename_class(site.content, "roof", "house"))
    left = queue[queue.is_open(site.content)]
    assert left.class_names(site.content) == queue_of(site).class_names(site.content) == ["house"]


def test_accepting_many_leaves_held_out_ground_alone_for_good(site, tmp_path):
    away = GRID @ Affine.translation(5000, 0)
    site.add_scenes(write_scene(tmp_path / "new.tif", painted(512, ROOFS), transform=away))
    site.save_settings(sampling=site.settings.sampling.changed(split="50/30/20"))
    pw.assign_split(pw.plan_patches(site), to_world([FAR.buffer(70).envelope])[0], "val")
    pw.predict_scenes(site, tmp_path / "model.safetensors")
    plan, before = pw.plan_patches(site), state(site.content)
    queue = pw.find_proposals(plan)
    assert decisions.accept_above(plan, site.content, queue, 0.99).is_empty
    with pytest.raises(pw.PatchwrightError, match="other shares"):
        decisions.accept_above(pw.plan_patches(site, plan.spec.changed(split="100/0/0")), site.content, queue, 0.7)
    added = site.apply(decisions.accept_above(plan, site.content, queue, 0.7)).labels.added
    assert len(added) == len(ROOFS) and added.from_model.all() and label_at(site, FAR) is None
    layout = pw.plan_patches(site).layout
    assert not site.labels.from_model[layout.pieces.label[layout.ground_split[layout.pieces.ground] != 0]].any()
    site.undo()
    assert state(site.content) == before


def test_an_object_that_the_predicted_area_cuts_is_not_proposed(site, tmp_path):
    for right, count in ((650, 1), (615, 0)):
        area = to_world([box(560, 200, right, 300)])[0]
        pw.predict_scenes(site, tmp_path / "model.safetensors", pw.PredictSpec(flips=True), area=area)
        assert len(queue_of(site)) == count


def test_a_class_that_was_removed_does_not_come_back(trained):
    trained.apply(edits.delete_labels(trained.content, [label_at(trained, ROOFS[5])]))
    pw.predict_scenes(trained)
    queue = queue_of(trained)
    trained.apply(edits.delete_class(trained.content, "roof"))
    assert len(queue) == 1 and not queue.is_open(trained.content).any() and not len(queue_of(trained))


def test_saving_takes_one_models_scenes_under_the_present_names(site, tmp_path):
    site.add_scenes(write_scene(tmp_path / "new.tif", painted(64, ROOFS), transform=GRID @ Affine.translation(900, 0)))
    pw.predict_scenes(
        site, shutil.copy(tmp_path / "model.safetensors", tmp_path / "later.safetensors"), scenes=site.scenes[1:]
    )
    site.apply(edits.rename_class(site.content, "roof", "house"))
    result = pw.save_predictions(site, polygons=tmp_path / "all.gpkg")
    assert gpd.read_file(result.polygons)["class"].tolist() == ["house"] and "Left out scene" in result.warnings[0]
    pw.predict_scenes(site, tmp_path / "model.safetensors", scenes=site.scenes[:1])
    assert "Left out new" in pw.save_predictions(site, polygons=result.polygons).warnings[0]


def test_overlapping_scenes_raise_an_object_once(site, tmp_path):
    again = painted(128, [box(40, 40, 70, 70)])
    site.add_scenes(write_scene(tmp_path / "again.tif", again, transform=GRID @ Affine.translation(560, 200)))
    pw.predict_scenes(site, tmp_path / "model.safetensors")
    assert len(queue_of(site)) == 4


def test_the_origin_and_rejections_survive_a_gis_a_backup_and_another_crs(site):
    queue = queue_of(site)
    (new,) = site.apply(decisions.accept(site.content, queue, row_of(queue, FAR))).labels.added.ids
    site.apply(decisions.reject(site.content, queue, row_of(queue, BESIDE)))
    backup = pw.back_up(site.folder)
    edit_in_gis(site, "DELETE FROM reviewed", "UPDATE labels SET from_model = 1 WHERE fid = 1")
    site.reload()
    assert site.labels.ids[site.labels.from_model].tolist() == [1, new] and not len(site.content.rejected)
    pw.restore_backup(site.folder, backup.folder)
    reproject_store(site.store_path, "EPSG:4326")
    project = pw.Project(site.folder)
    assert project.labels.ids[project.labels.from_model].tolist() == [new]
    assert stored(project, "reviewed").geometry.iloc[0].contains(BESIDE.centroid)
    assert pw.stored_queue(project).is_open(project.content).sum() == 2
