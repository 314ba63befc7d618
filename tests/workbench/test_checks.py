import geopandas as gpd
import numpy as np
import pytest
import shapely
from shapely import box

import patchwright as pw
from makers import cli, cli_json, edit_in_gis, make_project, noise, to_world, write_scene
from patchwright.checks import KINDS

FAULTY = [
    ("roof", box(10, 10, 50, 50)),
    ("roof", box(10, 10, 50, 50)),
    ("roof", box(10, 10, 50, 50)),
    ("tree", box(40, 40, 70, 70)),
    ("roof", box(100, 10, 140, 50)),
    ("tree", box(101, 10, 140, 50)),
    ("roof", box(10, 100, 11, 100.2)),
    ("roof", box(10, 110, 90, 110.3)),
    ("roof", box(300, 0, 320, 20)),
    ("roof", box(150, 150, 160, 160)),
    ("tree", box(145, 145, 190, 190)),
    # None of these is at fault: touching, overlapping within a class, one pixel, and across the scene's edge.
    ("tree", box(70, 40, 90, 70)),
    ("roof", box(90, 60, 120, 90)),
    ("roof", box(110, 60, 140, 90)),
    ("roof", box(10, 130, 11, 131)),
    ("roof", box(190, 10, 230, 30)),
]


@pytest.fixture
def faulty(tmp_path):
    names, shapes = zip(*FAULTY, strict=True)
    project = make_project(tmp_path, shapes, size=200, classes=names, split="100/0/0")
    bowtie = shapely.MultiPolygon(to_world([shapely.Polygon([(10, 150), (40, 180), (40, 150), (10, 180)])]))
    gpd.GeoDataFrame({"class": [1]}, geometry=[bowtie], crs=project.crs).to_file(
        project.store_path, layer="labels", mode="a"
    )
    return pw.Project(project.folder)


def rows(findings):
    columns = (findings.kind, findings.label, findings.other, findings.safe)
    return [(KINDS[kind], *rest) for kind, *rest in zip(*(column.tolist() for column in columns), strict=True)]


def test_each_fault_is_found_and_the_safe_fixes_leave_the_masks_alone(faulty):
    def mask():
        return pw.plan_patches(faulty).layout.placed[0].mask(0, 0, 200, 140)

    findings, before = pw.check_labels(faulty), mask()
    unsafe = [("duplicate", 5, 6), ("sliver", 8, -1), ("overlap", 10, 11), ("off_imagery", 9, -1)]
    safe = [("invalid", 17, -1), *(("duplicate", *pair) for pair in ((2, 1), (3, 1), (3, 2))), ("sliver", 7, -1)]
    safe += [("overlap", label, 4) for label in (1, 2, 3)]
    assert sorted(rows(findings)) == sorted([(*row, False) for row in unsafe] + [(*row, True) for row in safe])
    faulty.apply(pw.fix_findings(faulty.content, findings[findings.safe]))
    assert rows(pw.check_labels(faulty)) == [(*row, False) for row in unsafe]
    assert np.array_equal(mask(), before) and faulty.labels.shapes[-1].area * 4 == 450


def test_a_label_on_nodata_is_off_the_imagery(tmp_path):
    pixels = noise(200)
    pixels[:, :, 100:] = 0
    project = make_project(tmp_path, [box(80, 10, 120, 50), box(150, 10, 190, 50)], size=200)
    project.remove_scene(tmp_path / "scene.tif")
    project.add_scenes(write_scene(tmp_path / "collar.tif", pixels, nodata=0))
    assert rows(pw.check_labels(project)) == [("off_imagery", 2, -1, False)]


def test_the_command_lists_and_fixes(faulty):
    assert "Overlap, label 10: roof lies under label 11, tree" in cli("check", faulty.folder).stdout
    result = cli_json("check", faulty.folder, "--fix")
    assert (result["fixed"], len(result["faults"])) == (8, 4)
    assert [backup.labels for backup in pw.list_backups(faulty.folder)] == [17]


def test_no_safe_fix_takes_a_whole_label_or_the_users_own_notes(tmp_path):
    shapes = [box(10, 10, 30, 30), box(0, 0, 20, 40), box(20, 0, 40, 40), *[box(60, 60, 80, 80)] * 3]
    project = make_project(tmp_path, shapes, size=200, classes=["shed"] + ["tree"] * 5)
    edit_in_gis(project, "ALTER TABLE labels ADD COLUMN note TEXT", "UPDATE labels SET note = 'oak' WHERE fid = 5")
    findings = pw.check_labels(project)
    assert set(findings.label) == {1, 5, 6} and set(findings.label[findings.safe]) == {6}
