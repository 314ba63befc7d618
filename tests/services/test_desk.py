"""Any sequence of edits can be undone exactly, and is stored exactly."""

import shutil
from contextlib import suppress

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import patchwright as pw
from makers import GRID, make_project, squares, state, stored, to_world
from patchwright import edits
from patchwright.labels import layered
from patchwright.labels.vertices import Vertices
from patchwright_services import operations
from patchwright_services.desk import Desk
from patchwright_services.lens import Lens

places = st.tuples(*[st.integers(0, 32).map(lambda n: n * 4.0)] * 2).map(lambda xy: GRID @ xy)
lines = st.lists(places, min_size=3, max_size=6, unique=True).map(np.array)
names = st.sampled_from(["roof", "tree", "pond", "Roof"])


def stroke(line):
    return shapely.LineString(line).buffer(1.5)


def move_vertex(desk, line, _):
    rows = desk.require_selection("Move")[:1]
    vertices = Vertices.of(rows.shapes[0])
    operations.alter(desk, "moving", rows, [vertices.moved(vertices.at(vertices.xy[0]), line[0]).shape])


def simplify(desk, *_):
    rows = desk.require_selection("Simplify")
    lens = Lens(desk.scene, desk.content.crs, (1, 1))
    operations.alter(desk, "simplifying", rows, operations.simplified(lens, rows.shapes, 5))


def with_content(make):
    return lambda desk, _, name: desk.apply(make(desk.content, name))


ACTS = {
    "draw": lambda desk, line, name: desk.add([shapely.Polygon(line)], names=[name]),
    "paint": lambda desk, line, _: operations.paint(desk, stroke(line), shapely.Point(line[0]).buffer(1.5)),
    "erase": lambda desk, line, _: operations.erase(desk, stroke(line)),
    "hole": lambda desk, line, _: operations.cut_hole(desk, shapely.Polygon(line)),
    "split": lambda desk, line, _: operations.split(desk, line),
    "reshape": lambda desk, line, _: operations.reshape(desk, line),
    "move a vertex": move_vertex,
    "simplify": simplify,
    "merge": lambda desk, *_: operations.merge(desk),
    "fill": lambda desk, *_: operations.fill_holes(desk),
    "delete": lambda desk, *_: operations.delete(desk),
    "paste": lambda desk, line, _: operations.paste(desk, operations.copied(desk), lambda _: line[0]),
    "reclassify": lambda desk, _, name: operations.choose_class(desk, edits.find_class(desk.content, name)),
    "add a class": with_content(edits.add_class),
    "rename": with_content(lambda content, name: edits.rename_class(content, "tree", name)),
    "reorder": with_content(lambda content, _: edits.reorder_classes(content, [c.name for c in content.painted[::-1]])),
    "delete a class": with_content(edits.delete_class),
    "merge classes": with_content(lambda content, name: edits.delete_class(content, name, into="tree")),
    "switch layer": lambda desk, *_: desk.draw_as(None, "areas" if desk.layer == "labels" else "labels"),
    "avoid overlap": lambda desk, *_: setattr(desk, "avoid_overlap", not desk.avoid_overlap),
    "save": lambda desk, *_: desk.ledger.sync(),
}
steps = st.lists(st.tuples(st.sampled_from(list(ACTS)), lines, names, st.booleans()), min_size=8, max_size=25)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder, shapes = tmp_path_factory.mktemp("origin"), squares(128, every=32, side=24)
    return make_project(folder, shapes, size=128, classes=["roof", "tree"] * 8, complete=[shapely.box(0, 0, 64, 128)])


@given(steps, st.sampled_from([3, 20_000]))
def test_any_edits_undone_restore_the_labels_exactly(origin, tmp_path_factory, steps, most_differences):
    project = pw.Project(shutil.copytree(origin.folder, tmp_path_factory.mktemp("copy") / "project"))
    desk, states = Desk(project.ledger), [state(project.content)]
    desk.scene = project.scenes[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layered, "_MOST_DIFFERENCES", most_differences)
        for act, line, name, selecting in steps:
            before = desk.content
            desk.select(desk.reachable(shapely.LineString(line)).ids[: 99 * selecting])
            with suppress(pw.PatchwrightError):
                ACTS[act](desk, line, name)
            if desk.content is not before:
                states.append(state(desk.content))
        project.ledger.sync()
        labels, probe = project.labels, shapely.LineString(steps[0][1])
        assert shapely.is_valid(labels.shapes).all() and (shapely.area(labels.shapes) > 0).all()
        assert sorted(labels.tree.near(np.array([probe.bounds]))[1]) == sorted(
            shapely.STRtree(labels.shapes).query(probe)
        )
        assert state(pw.Project(project.folder).content) == states[-1]
        assert stored(project).index.tolist() == labels.ids.tolist()
        for expected in states[-2::-1]:
            assert desk.step(back=True) and state(desk.content) == expected
        assert not project.undo() and state(pw.Project(project.folder).content) == states[0]
        for expected in states[1:]:
            assert desk.step(back=False) and state(desk.content) == expected


@pytest.fixture
def desk(site):
    desk = Desk(site.ledger)
    desk.scene = site.scenes[0]
    return desk


def line(*places):
    return np.array([GRID @ place for place in places])


def test_a_reshape_that_bulges_through_a_neighbour_changes_the_shape_that_it_starts_in(desk):
    operations.reshape(desk, line((50, 42), (160, 42), (160, 54), (50, 54)))
    assert (shapely.area(desk.content.labels.table.shapes[:2]) * 4).round(1).tolist() == [400 + 102 * 12, 400]


def test_a_line_that_ends_on_the_outline_splits_it(desk):
    operations.split(desk, line((38 + 1e-7, 41), (58 - 1e-7, 47)))
    assert shapely.area(desk.content.labels.table.shapes[[0, -1]]) * 4 == pytest.approx([280, 120])


def test_a_label_that_crosses_itself_can_be_edited(desk):
    (bowtie,) = to_world([shapely.Polygon([(0, 0), (20, 20), (20, 0), (0, 20)])])
    desk.apply(desk.content.edit("", added=type(desk.selected).of(bowtie, 1)))
    operations.erase(desk, *to_world([shapely.box(10, -5, 30, 30)]))
    assert desk.content.labels.table.shapes[-1].area * 4 == pytest.approx(100)
