"""Packed polygons and their index, against shapely's own answers."""

import sqlite3

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import patchwright as pw
from makers import edit_in_gis, make_project, squares, state, to_world
from patchwright import edits
from patchwright.labels import packing
from patchwright.labels.box_tree import BoxTree

RING = shapely.Polygon([(0, 0), (9, 0), (9, 9), (0, 9)], [[(2, 2), (4, 2), (4, 4)]])
KINDS = [
    shapely.box(1, 2, 3, 4),
    shapely.Polygon([(0, 0), (256, 0), (0, 0.5)]),  # Its bytes end in zeros.
    shapely.Point(5, 5).buffer(3, quad_segs=700),
    RING,
    shapely.MultiPolygon([RING, shapely.box(20, 20, 21, 22)]),
]


@given(st.lists(st.sampled_from(KINDS), max_size=300))
def test_packing_keeps_every_bit(shapes):
    shapes = np.array(shapes, object)
    cells = packing.packed(shapes)
    assert packing.is_packed(cells).tolist() == [shape in KINDS[:3] for shape in shapes]
    assert shapely.equals_identical(packing.unpacked(cells), shapes).all()
    assert np.array_equal(packing.bounds_of(cells), shapely.bounds(shapes).reshape(-1, 4))
    assert np.array_equal(packing.identical(cells, shapes[::-1]), shapely.equals_identical(shapes, shapes[::-1]))
    assert np.array_equal(packing.identical(cells, cells[::-1]), shapely.equals_identical(shapes, shapes[::-1]))


@given(st.sampled_from([0, 1, 16, 17, 300, 5000]), st.integers(0, 2500), st.integers(0, 99))
def test_the_tree_finds_what_shapely_finds(count, asked, seed):
    rng = np.random.default_rng(seed)  # Whole numbers, so that many boxes only touch.
    corners = (rng.integers(-300, 300, (number, 2)) for number in (count, asked))
    own, others = (np.hstack([xy, xy + rng.integers(0, 12, xy.shape)]).astype(float) for xy in corners)
    expected = shapely.STRtree(shapely.box(*own.T)).query(shapely.box(*others.T))
    assert sorted(BoxTree(own).near(others).T.tolist()) == sorted(expected.T.tolist())


def test_every_kind_of_shape_comes_back_from_the_store(site):
    site.apply(edits.add_labels(site.content, to_world(KINDS), "object"))
    again = pw.Project(site.folder)
    assert state(again.content) == state(site.content)
    assert np.array_equal(again.labels.bounds, gpd.read_file(site.store_path, layer="labels").bounds)


def test_a_ring_that_is_not_closed_is_damage(site):
    edit_in_gis(
        site, "UPDATE labels SET geom = CAST(substr(geom, 1, length(geom) - 8) || zeroblob(8) AS BLOB) WHERE fid = 3"
    )
    with pytest.raises(pw.PatchwrightError, match="is damaged"):
        pw.Project(site.folder)


def test_a_bulk_import_leaves_the_file_as_its_triggers_would(tmp_path, monkeypatch):
    def facts(name):
        (tmp_path / name).mkdir()
        project = make_project(tmp_path / name, squares(256, every=32), size=256)
        other = pw.Project(project.folder)
        project.apply(edits.add_labels(project.content, to_world(squares(256, every=16, side=4)), "object"))
        other.reload()
        assert state(other.content) == state(project.content)
        with sqlite3.connect(project.store_path) as connection:
            tables = "rtree_labels_geom", "gpkg_ogr_contents", "(SELECT name, sql FROM sqlite_master)"
            rows = [sorted(connection.execute(f"SELECT * FROM {table}"), key=str) for table in tables]
        connection.close()
        return rows

    usual = facts("usual")
    monkeypatch.setattr("patchwright.labels.store._BULK", 50)
    assert facts("bulk") == usual
