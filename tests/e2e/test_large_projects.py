"""What the window does differently when there is a lot. The limits are lowered, so that a little counts as a lot."""

import threading

import numpy as np
import pytest
import shapely
from affine import Affine
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import patchwright as pw
from driver import CTRL, MIDDLE, PLAIN, Key
from makers import GRID, make_project, noise, squares, state, to_world, write_labels, write_scene
from patchwright import edits
from patchwright.imagery import pyramid
from patchwright_ui.qt.dialogs.import_labels import ImportLabelsDialog


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """Red, with a green spot that a few samples miss."""
    monkeypatch.setattr("patchwright.imagery.picking._QUICK_BYTES", 400_000)
    monkeypatch.setenv("PATCHWRIGHT_CACHE", str(tmp_path / "cache"))
    pixels = np.zeros((3, 3000, 3000), np.uint8)
    pixels[0], pixels[:2, 400:600, 400:600] = 200, [[[0]], [[200]]]
    return write_scene(tmp_path / "bare.tif", pixels, tiled=True, compress="deflate")


def test_a_scene_without_overviews_shows_before_its_pyramid_is_built(ui, bare, tmp_path, monkeypatch):
    go_on, picked = threading.Event(), pyramid.picked
    monkeypatch.setattr(pyramid, "picked", lambda *a, **k: go_on.wait(60) and picked(*a, **k))
    ui.open(pw.Project.create(tmp_path / "project").folder)
    ui.drop(bare)
    ui.until(lambda: ui.map.imagery.has_picture)
    assert ui.colour_at(500, 500) == (200, 0, 0)
    ui.map.zoom_to((350, 350, 650, 650))  # A close view needs no pyramid.
    ui.until(lambda: ui.colour_at(500, 500) == (0, 200, 0))
    ui.map.fit()
    go_on.set()
    ui.settle()
    assert ui.map.imagery.far.pyramid.is_ready
    assert (ui.colour_at(500, 500), ui.colour_at(2000, 700)) == ((0, 200, 0), (200, 0, 0))


def test_far_views_come_from_the_file_if_the_cache_cannot_be_written(ui, bare, tmp_path):
    project = pw.Project.create(tmp_path / "project", images=bare)
    (tmp_path / "cache" / "pyramids").touch()
    ui.open(project.folder)
    assert "Far views of this scene stay slow" in ui.told
    assert ui.colour_at(500, 500) == (0, 200, 0)


def test_a_drag_ends_in_the_picture_that_a_jump_gives(ui, tmp_path):
    ui.open(make_project(tmp_path, squares(1500, every=60), size=1500, pixels=noise(1500) // 40 + 60).folder)
    ui.map.zoom_to((600, 600, 800, 800))
    ui.settle()
    viewport, start = ui.map.viewport(), QPoint(700, 400)
    QTest.mousePress(viewport, MIDDLE, PLAIN, start)
    for step in range(1, 30):
        ui.move(viewport, start - QPoint(20 * step, 9 * step), MIDDLE)
        ui.until(lambda: True)
    QTest.mouseRelease(viewport, MIDDLE, PLAIN, start)
    ui.settle()
    dragged, scene = ui.picture(), ui.session.scene
    view = ui.map.box.viewRect()
    ui.session.show_scene(None)
    ui.session.show_scene(scene)
    ui.map.box.setRange(view, padding=0)
    ui.settle()
    jumped = ui.picture()
    first, second = (np.frombuffer(image.constBits(), np.uint8).astype(int) for image in (dragged, jumped))
    assert np.mean(np.abs(first - second) > 8) < 0.001


def test_a_large_label_file_is_read_by_another_process(ui, site, tmp_path, monkeypatch):
    monkeypatch.setattr("patchwright_services.apart._LEAST_BYTES", 0)
    monkeypatch.setattr("patchwright.labels.adding.read_polygons", None)  # Only a new process still has it.
    ui.open(site.folder)
    ui.drop(write_labels(tmp_path / "more.geojson", squares(768, every=200, side=6), kind=["shed"] * 16))
    ui.click(ui.find(ImportLabelsDialog).go)
    ui.settle()
    assert len(pw.Project(site.folder).labels) == 64 + 16
    (tmp_path / "broken.geojson").write_text("no polygons")
    ui.drop(tmp_path / "broken.geojson")
    assert "broken.geojson: cannot be read as polygons" in ui.answer()


def test_the_gallery_lists_more_as_it_is_scrolled(ui, tmp_path, monkeypatch):
    monkeypatch.setattr("patchwright_ui.qt.panels.background._BATCH", 30)
    shapes = [shape for shape in squares(1500, every=40, side=8) if shape.bounds[0] < 500]
    ui.open(make_project(tmp_path, shapes, size=1500, patch_size_px=64).folder)
    gallery, bar = ui.space.background, ui.space.background.list.verticalScrollBar()
    assert gallery.model.rowCount() < len(gallery.model.rows)
    ui.until(lambda: bar.setValue(bar.maximum()) or gallery.model.rowCount() == len(gallery.model.rows), 20)


def test_closing_while_a_project_opens_leaves_nothing_running(ui, site):
    ui.window.open_project(site.folder)
    ui.until(lambda: ui.window._rising)
    ui.window.close()
    assert ui.space is None and not [thread for thread in threading.enumerate() if thread.name.startswith("lane")]


def test_edits_of_many_shapes_run_in_the_background_and_in_order(ui, site, monkeypatch):
    monkeypatch.setattr("patchwright_ui.qt.session._MOST_AT_ONCE", 10)
    ui.open(site.folder)
    ui.press(Key.Key_M)
    ui.press(Key.Key_A, CTRL)
    ui.settle()
    assert "64 shapes" in ui.space.status._selected.text()
    go_on = threading.Event()
    ui.session.change(lambda _: go_on.wait(60))
    ui.press(Key.Key_Delete)
    ui.press(Key.Key_Escape)
    ui.click_map(48, 48)  # Another selection, which must not be what is deleted.
    go_on.set()
    assert "changed before its turn" in ui.answer() and len(ui.session.project.content.labels) == 64
    ui.press(Key.Key_A, CTRL)
    ui.settle()
    ui.press(Key.Key_Delete)
    ui.settle()
    assert not len(pw.Project(site.folder).labels) and not len(ui.session.plan)
    ui.press(Key.Key_Z, CTRL)
    ui.settle()
    assert state(pw.Project(site.folder).content) == state(site.content)


def test_a_scene_far_down_the_list_shows_its_labels_once_it_is_in_view(ui, tmp_path):
    for number in range(60):
        write_scene(
            tmp_path / f"images/{number:02}.tif", noise(64), transform=GRID @ Affine.translation(64 * number, 0)
        )
    project = pw.Project.create(tmp_path / "project", images=tmp_path / "images")
    last = [shapely.box(64 * 59 + left, 10, 64 * 59 + left + 9, 19) for left in (5, 25)]
    project.apply(edits.add_labels(project.content, to_world(last), "roof"))
    ui.open(project.folder)
    scenes = ui.space.scenes.list
    scenes.setFocus()
    ui.press(Key.Key_End)
    ui.settle()
    assert [scenes.topLevelItem(row).text(1) for row in (58, 59)] == ["0", "2"]
    assert "59.tif" in scenes.topLevelItem(59).toolTip(0)
