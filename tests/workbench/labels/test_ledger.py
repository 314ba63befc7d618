"""Edits from two sides at once."""

import pickle
import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

import patchwright as pw
from makers import (
    ROOT,
    edit_in_gis,
    editing_in_gis,
    full_disk,
    make_project,
    noise,
    squares,
    state,
    stored,
    to_world,
    write_scene,
)
from patchwright import edits
from patchwright.labels.table import LabelTable
from patchwright.sampling.stored import stored_split


def square(n):
    return to_world([box(4 * n, 2, 4 * n + 3, 5)])[0]


def add(project, n, name="object"):
    return project.apply(edits.add_labels(project.content, square(n), name)).labels.added.ids[0]


def move(project, fid, n):
    row = project.content.labels.table[project.labels.ids == fid]
    project.apply(project.content.edit("moving", removed=row, added=LabelTable.of(square(n), row.values, row.ids)))


def drawn(project):
    """The class name of each of the squares above, by its number, as the file has them."""
    frame, names = stored(project), {one.value: one.name for one in pw.Project(project.folder).classes}
    frame = frame[frame.bounds.maxy < 6]
    return sorted(zip((frame.bounds.minx / 4).round().astype(int), frame["class"].map(names), strict=True))


def apart(site):
    """Two views of a project, the second of which has not saved yet."""
    late = pw.Project(site.folder)
    late.saves_later = True
    return site, late


def test_new_labels_and_classes_that_take_the_same_numbers_are_all_kept(site):
    early, late = apart(site)
    add(early, 1, "tree")
    add(early, 2, "shed")
    move(late, add(late, 3, "pond"), 4)
    add(late, 5, "Shed")
    late.ledger.sync()
    assert drawn(site) == [(1, "tree"), (2, "shed"), (4, "pond"), (5, "shed")]
    assert late.ledger.take_news().conflicts == 0
    while late.undo():
        late.ledger.sync()
    assert drawn(site) == [(1, "tree"), (2, "shed")]


def test_a_label_that_both_sides_change_is_kept_twice_and_a_delete_yields_to_a_change(site):
    early, late = apart(site)
    move(early, 1, 1)
    move(late, 1, 2)
    move(early, 2, 3)
    late.apply(edits.delete_labels(late.content, [2]))
    early.apply(edits.delete_labels(early.content, [3]))
    move(late, 3, 4)
    late.ledger.sync()
    assert [n for n, _ in drawn(site)] == [1, 2, 3, 4] and late.ledger.take_news().conflicts == 3


def test_a_class_outlives_its_deletion_while_the_other_side_uses_it(site):
    for deleting_first in (True, False):
        site.apply(edits.add_class(site.content, name := f"class {deleting_first}"))
        early, late = apart(site)
        deleter, user = (early, late) if deleting_first else (late, early)
        deleter.apply(edits.delete_class(deleter.content, name))
        add(user, int(deleting_first), name)
        late.ledger.sync()
        site.reload()
    assert drawn(site) == [(0, "class False"), (1, "class True")]


def test_a_rename_and_a_new_colour_from_two_sides_both_stay(site):
    early, late = apart(site)
    early.apply(edits.rename_class(early.content, "object", "roof"))
    late.apply(edits.recolour_class(late.content, "object", "#123456"))
    add(late, 1)
    late.ledger.sync()
    assert [(one.name, one.colour) for one in pw.Project(site.folder).classes] == [("roof", "#123456")]


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("origin"), [box(50, 50, 60, 60)], size=128)


acts = st.sampled_from(["add", "add", "move", "undo", "merge", "sync"])


@given(st.lists(st.tuples(st.booleans(), acts, st.sampled_from("abc")), min_size=10, max_size=30))
def test_two_sides_end_up_alike_and_neither_loses_its_own_labels(origin, tmp_path_factory, steps):
    folder = shutil.copytree(origin.folder, tmp_path_factory.mktemp("copy") / "project")
    sides, histories = [pw.Project(folder), pw.Project(folder)], [[frozenset()], [frozenset()]]
    merged = False
    for n, (side, act, name) in enumerate(steps):
        project, history = sides[side], histories[side]
        project.saves_later = True
        if act == "add":
            add(project, n, name)
            history.append(history[-1] | {n})
        elif act == "move" and history[-1]:
            old = min(history[-1])
            move(project, project.labels.ids[shapely.equals(project.labels.shapes, square(old))][0], n)
            history.append(history[-1] - {old} | {n})
        elif act == "undo" and not merged and project.undo():
            history.pop()
        elif act == "merge" and name in [one.name for one in project.classes]:
            project.apply(edits.delete_class(project.content, name, into="object"))
            merged = True
        elif act == "sync":
            project.ledger.sync()
    for project in (*sides, sides[0]):
        project.ledger.sync()
    assert state(sides[0].content) == state(sides[1].content) == state(pw.Project(folder).content)
    found, wanted = [n for n, _ in drawn(sides[0])], histories[0][-1] | histories[1][-1]
    assert set(found) >= wanted and (merged or found == sorted(wanted))


def test_a_users_own_fields_survive_edits_and_undo(site):
    edit_in_gis(
        site, 'ALTER TABLE labels ADD COLUMN "my ""note""" TEXT', """UPDATE labels SET "my ""note\"\"\" = fid"""
    )
    move(site, 1, 1)
    site.apply(edits.delete_labels(site.content, [2]))
    site.undo()
    assert stored(site)['my "note"'].tolist() == [str(fid) for fid in range(1, 65)]


def test_a_layer_that_a_gis_has_written_anew_is_taken_in(site):
    frame = gpd.read_file(site.store_path, layer="labels")[:10]
    frame.to_file(site.store_path, layer="labels")
    add(site, 1)
    edit_in_gis(site, "DELETE FROM labels WHERE fid = 1")
    site.reload()
    assert site.labels.ids.tolist() == stored(site).index.tolist() and len(site.labels) == 10


def test_an_edit_that_cannot_be_stored_changes_nothing(site):
    before = state(site.content)
    with full_disk(), pytest.raises(pw.PatchwrightError, match="disk has space"):
        add(site, 1)
    add(site, 2)
    site.undo()
    assert state(site.content) == state(pw.Project(site.folder).content) == before
    assert [path.name for path in site.folder.glob("labels*")] == ["labels.gpkg"]
    assert site.store_path.read_bytes()[18:20] == b"\1\1"  # No write-ahead log, so it opens in a read-only folder.


def test_the_history_follows_the_labels_into_another_crs(site, tmp_path):
    add(site, 1)
    equator = Affine(0.5, 0, 500_000, 0, -0.5, 1000)
    far, other = (
        write_scene(tmp_path / "far.tif", noise(64), transform=equator, crs="EPSG:32648"),
        pw.Project(site.folder),
    )
    edit_in_gis(
        site, "ALTER TABLE labels ADD COLUMN note TEXT", "UPDATE labels SET note = fid", "CREATE TABLE mine (a)"
    )
    with editing_in_gis(site), pytest.raises(pw.PatchwrightError, match="locked by another program"):
        site.add_scenes(far)
    before = stored(site)
    site.add_scenes(far)
    assert stored(site).note.equals(before.note) and np.allclose(stored(site).bounds, before.bounds, atol=1e-3)
    assert len(gpd.read_file(site.store_path, layer="labels", bbox=site.labels.shapes[0].bounds)) == 1
    edit_in_gis(site, "SELECT * FROM mine")
    add(other, 2)
    assert site.crs == "EPSG:4326" and site.undo() and drawn(site) == [(2, "object")]


def test_a_class_that_takes_over_a_value_is_not_taken_for_the_old_one_renamed(site):
    site.apply(edits.add_class(site.content, "tree"))
    late = pw.Project(site.folder)
    site.apply(edits.delete_class(site.content, "tree"))
    add(site, 1, "car")
    add(late, 2, "tree")
    assert drawn(site) == [(1, "car"), (2, "tree")]


def test_a_folder_that_takes_no_new_file_leaves_the_store_readable(site, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(pw.PatchwrightError, match="Permission denied"):
        add(site, 1)
    assert site.store_path.read_bytes()[18:20] == b"\1\1"


def test_the_split_of_drawn_labels_waits_for_the_first_export(tmp_path):
    project = pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "s.tif", noise(768)))
    project.save_settings(sampling=pw.SamplingSpec(patch_size_px=64))
    shapes = to_world(squares(768, every=96))
    for some in (shapes[:12], shapes[12:]):
        project.apply(edits.add_labels(project.content, some, "roof"))
        plan = pw.plan_patches(pw.Project(project.folder))
        assert not len(stored_split(project))
    assert plan.layout.class_counts[1:].sum() >= 12
    pw.export_patches(plan, tmp_path / "out")
    assert stored_split(project).fingerprint == plan.layout.regions.fingerprint


def test_a_plan_can_be_sent_to_another_process(site):
    plan = pw.plan_patches(site)
    assert pickle.loads(pickle.dumps(plan)).summary() == plan.summary()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda content: edits.add_labels(content, shapely.Point(0, 0), "a"), "no area"),
        (lambda content: edits.add_labels(content, square(1), " "), "1 to 200 characters"),
        (lambda content: edits.delete_labels(content, [1, 99]), "none with the id 99"),
        (lambda content: edits.reclassify(content, [1], "tree"), "'tree' is not known"),
        (lambda content: edits.recolour_class(content, "object", "red"), "#rrggbb"),
        (lambda content: edits.delete_class(content, "object", into="OBJECT"), "into itself"),
    ],
)
def test_bad_edits_are_refused(origin, make, cause):
    with pytest.raises(pw.PatchwrightError, match=cause):
        make(origin.content)


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_project_of_an_earlier_format_opens_whole(tmp_path, version, writable):
    folder = shutil.copytree(ROOT / f"tests/stored/format-{version}", tmp_path / "old") / "project"
    before = {
        layer: gpd.read_file(folder / "labels.gpkg", layer=layer) for layer in ("labels", "complete_areas", "splits")
    }
    if writable:
        project = pw.Project(folder)
    else:
        with full_disk():
            project = pw.Project(folder)
    assert [(one.value, one.name) for one in project.content.painted] == [(1, "roof"), (2, "tree")]
    assert shapely.equals(project.labels.shapes, before["labels"].geometry.values).all()
    assert project.complete.area == 48 * 48 and project.settings.sampling.patch_size_px == 32
    assert pw.plan_patches(project).layout.placed[0].mask(15, 15, 1, 1)[0, 0] == 2
    add(project, 1, "roof")
    project.undo()
    assert (project.classes[1].colour == "#12ab34") == (project.view.label_opacity == 0.5) == (version >= 2)
    assert (project.prediction.threshold == 0.4) == (version == 3)
    assert (project.settings.training.architecture, project.settings.training.encoder) == ("unet", "resnet18")
    for layer, frame in before.items():
        assert gpd.read_file(project.store_path, layer=layer)[frame.columns].equals(frame)
    assert gpd.read_file(project.store_path, layer="reviewed").crs == before["labels"].crs
    assert not project.labels.from_model.any()
