import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

import patchwright as pw
from makers import DATA, UTM, fingerprint, needs_data, noise, squares, to_world, write_labels, write_scene

BOXES = [shapely.box(10 + 30 * n, 10, 30 + 30 * n, 30) for n in range(4)]


@pytest.fixture
def project(tmp_path):
    return pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "a.tif", noise(256)))


def classes(project):
    return [(one["value"], one["name"], one["objects"]) for one in project.info()["classes"]]


@pytest.mark.parametrize(
    ("name", "crs"), [("l.geojson", 4326), ("l.gpkg", 3857), ("l.shp", 3035), ("l.fgb", 32634), ("l.shp.zip", 4258)]
)
def test_any_crs_and_format_lands_on_the_same_pixels(project, tmp_path, name, crs):
    project.import_labels(write_labels(tmp_path / name, BOXES, to_crs=crs))
    bounds = pw.plan_patches(project).layout.placed[0].bounds
    assert np.allclose(bounds[np.argsort(bounds[:, 0])], shapely.bounds(BOXES), atol=0.01)
    assert classes(project) == [(1, "object", 4)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Roof", " Roof ", "pond", "roof"], [(1, "pond", 1), (2, "Roof", 3)]),
        (["Bâti", "Ba\u0302ti", None, ""], [(1, "Bâti", 2), (2, "unclassified", 2)]),
        ([7, 3, 3, None], [(1, "unclassified", 1), (3, "3", 2), (7, "7", 1)]),
        ([0, 10, 2, 2], [(1, "0", 1), (2, "2", 2), (3, "10", 1)]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_class_values_ignore_case_spaces_and_row_order(project, tmp_path, values, expected, order):
    project.import_labels(write_labels(tmp_path / "l.gpkg", BOXES[::order], kind=values[::order]), class_field="KIND")
    assert classes(project) == expected


def test_a_second_import_adds_keeps_values_and_skips_what_is_there(project, tmp_path):
    project.import_labels(write_labels(tmp_path / "a.gpkg", BOXES[:2], kind=["roof"] * 2), class_field="kind")
    account = project.import_labels(
        write_labels(tmp_path / "b.gpkg", BOXES, kind=["Roof"] * 3 + ["pond"]), class_field="kind"
    )
    assert classes(project) == [(1, "roof", 3), (2, "pond", 1)]
    assert account.added == 2 and "Skipped 2 polygons" in str(account)


def test_what_is_repaired_or_skipped_is_counted(project, tmp_path):
    shapes = [
        shapely.Polygon([(0, 0), (20, 20), (20, 0), (0, 20)]),
        shapely.MultiPolygon([shapely.box(50, 50, 70, 70), shapely.box(60, 60, 80, 80)]),
        shapely.Polygon([(0, 90), (9, 90), (20, 90)]),
        shapely.Point(5, 5),
        shapely.box(900, 900, 910, 910),
    ]
    text = str(project.import_labels(write_labels(tmp_path / "l.gpkg", shapes)))
    for phrase in ("Added 3", "repaired 2", "1 polygon with no area", "1 feature with no polygon", "1 polygon off the"):
        assert phrase in text
    assert (shapely.area(project.labels.shapes) * 4).tolist() == [200, 700, 100]


def test_a_file_with_no_crs_takes_the_scenes_and_says_so(project, tmp_path):
    write_labels(tmp_path / "l.shp", BOXES)
    (tmp_path / "l.prj").unlink()
    assert "EPSG:32633) was assumed" in str(project.import_labels(tmp_path / "l.shp"))


def two_layers(path):
    write_labels(path, BOXES[:1], layer="one")
    return write_labels(path, BOXES, layer="two")


def metres_as_degrees(path):
    path.write_text(json.dumps(to_world(BOXES)[0].__geo_interface__))
    return path


def test_a_named_layer_is_read(project, tmp_path):
    assert project.import_labels(two_layers(tmp_path / "l.gpkg"), layer="two").added == 4


@pytest.mark.parametrize(
    ("name", "make", "options", "message"),
    [
        (
            "l.gpkg",
            lambda path: write_labels(path, BOXES, crs="EPSG:32635"),
            {},
            "touches no scene: its polygons lie around lat",
        ),
        ("l.geojson", metres_as_degrees, {}, "touches no scene"),
        ("l.geojson", lambda path: path.touch(), {}, "is empty"),
        ("l.geojson", lambda path: path.write_text('{"type": "Feat'), {}, "cannot be read"),
        (
            "l.gpkg",
            lambda path: write_labels(path, shapely.centroid(BOXES), kind=[1] * 4),
            {},
            "no polygons, only 4 × point",
        ),
        ("l.gpkg", lambda path: gpd.GeoSeries([], crs=UTM).to_file(path), {}, "no rows"),
        ("l.gpkg", two_layers, {}, "several layers.*one, two"),
        (
            "l.gpkg",
            lambda path: write_labels(path, BOXES, sort=[1] * 4),
            {"class_field": "kind"},
            "no field 'kind'.*sort",
        ),
        (
            "l.gpkg",
            lambda path: write_labels(path, BOXES * 70, kind=range(280)),
            {"class_field": "kind"},
            "280 classes",
        ),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(project, tmp_path, name, make, options, message):
    make(tmp_path / name)
    good, before = write_labels(tmp_path / "z.gpkg", BOXES, kind=[1] * 4), fingerprint(project.folder)
    with pytest.raises(pw.PatchwrightError, match=message) as caught:
        project.import_labels([tmp_path / name, good], **options)
    assert caught.value.subject.endswith(name)
    assert fingerprint(project.folder) == before and not len(project.labels)


def test_complete_areas_make_ground_trusted_and_can_be_removed(project, tmp_path):
    project.import_labels(write_labels(tmp_path / "l.gpkg", BOXES[:1]))

    def codes():
        with pw.PatchReader(pw.plan_patches(project)) as reader:
            return reader[0].codes

    assert set(np.unique(codes())) == {1, 254}
    project.import_complete_areas(write_labels(tmp_path / "c.geojson", [shapely.box(0, 0, 100, 256)], to_crs=4326))
    assert 254 not in codes()[:, :100] and (codes()[:, 100:] == 254).all()
    project.mark_scenes_complete()
    assert set(np.unique(codes())) == {0, 1}
    assert project.remove_complete_areas(to_world([shapely.Point(200, 200)])[0]) == 1
    assert (codes()[:, 100:] == 254).all()


@needs_data
def test_the_real_buildings_are_all_imported(tmp_path):
    folder = DATA / "buildings-five-sites"
    project = pw.Project.create(tmp_path / "p", images=folder / "images")
    account = project.import_labels(folder / "labels")
    assert account.added == 798 and "kampala.geojson: repaired 1 invalid polygon." in account.notes


def test_a_folder_gives_each_polygon_once_and_no_complete_area_as_a_label(tmp_path):
    image = write_scene(tmp_path / "in/a.tif", noise(256))
    for name in ("a.gpkg", "a.shp"):
        write_labels(image.with_name(name), BOXES)
    area = write_labels(image.with_name("area.gpkg"), [shapely.box(0, 0, 200, 200)])
    project = pw.Project.create(tmp_path / "p", images=image.parent, labels=image.parent, complete=area)
    assert len(project.labels) == 4 and project.has_complete_areas


@pytest.mark.parametrize("shape", [shapely.box(13, 45, 14, 46), shapely.Polygon(), to_world([shapely.Point(9, 9)])])
def test_a_complete_area_must_be_a_polygon_on_the_imagery(project, shape):
    with pytest.raises(pw.PatchwrightError, match="touches no scene"):
        project.add_complete_areas(shape)


def test_paths_that_look_like_uris_are_just_paths(tmp_path):
    write_scene(tmp_path / "plain/a.tif", noise(256))
    write_labels(tmp_path / "plain/l.shp", BOXES)
    folder = (tmp_path / "plain").rename(tmp_path / "wow! a;b")
    plan = pw.plan_patches(pw.Project.create(folder / "p;3", images=folder / "a.tif", labels=folder / "l.shp"))
    for _ in range(2):
        assert pw.export_plan(plan, folder / "plan!;.gpkg").exists()
    assert plan.summary()["objects_whole"] == 4


def test_values_are_mapped_merged_and_skipped(tmp_path):
    project = pw.Project.create(tmp_path / "p", images=write_scene(tmp_path / "a.tif", noise(256)))
    kinds = ["Metal", "metl ", None, "tile", "grass", " TILE"]
    path = write_labels(tmp_path / "a.gpkg", squares(256, every=64)[:6], kind=kinds)
    account = project.import_labels(
        path, class_field="kind", class_map={"METL": "metal", "": "tile", "grass": None, "x": "y"}
    )
    assert [project.classes[value - 1].name.lower() for value in project.labels.values] == ["metal"] * 2 + ["tile"] * 3
    assert "Skipped 1 polygon with grass" in str(account) and "No polygon has the value 'x'" in str(account)


@pytest.mark.parametrize(("limit", "what"), [("MAX_POLYGONS", "4 polygons"), ("MAX_VERTICES", "5 vertices in one")])
def test_more_than_the_limits_is_refused_by_name(site, tmp_path, monkeypatch, limit, what):
    monkeypatch.setattr(f"patchwright.labels.vector.{limit}", 3)
    with pytest.raises(pw.PatchwrightError, match=rf"many\.gpkg: has {what}.* limit is 3"):
        site.import_labels(write_labels(tmp_path / "many.gpkg", squares(128, every=64)))
