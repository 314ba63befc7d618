"""Each tool, through mouse and key events. Results are read back from the file with GDAL."""

import numpy as np
import pytest
import shapely
from affine import Affine
from PySide6.QtTest import QTest
from shapely import affinity, box

import patchwright as pw
from driver import CTRL, LEFT, MIDDLE, PLAIN, RIGHT, SHIFT, Key
from makers import GRID, make_project, noise, stored, windows, write_scene

A, B, C = box(40, 40, 100, 100), box(140, 40, 200, 100), box(40, 160, 100, 220)


@pytest.fixture
def project(ui, tmp_path):
    """Two roofs and a tree on a rotated grid, at about two screen points per pixel."""
    project = make_project(
        tmp_path,
        [A, B, C],
        size=300,
        transform=GRID @ Affine.rotation(20),
        classes=["roof", "roof", "tree"],
        patch_size_px=96,
        split="100/0/0",
    )
    ui.open(project.folder)
    return project


@pytest.fixture
def saved(ui, project):
    def read(layer="labels"):
        ui.settle()
        assert ui.space.status.saved.text() == "✓ Saved"
        return stored(project, layer)

    return read


def near(shape, expected, pixels=1.0):
    return shape.is_valid and shapely.hausdorff_distance(shape, expected, densify=0.1) < pixels


def corners(shape):
    return len(shapely.get_coordinates(shape)) - len(shapely.get_rings(shapely.get_parts(shape)))


TRIANGLE = [(150, 150), (250, 150), (200, 250)]


@pytest.mark.parametrize("finish", ["enter", "right click", "double click", "first vertex"])
def test_a_polygon_is_finished_in_four_ways(ui, saved, finish):
    ui.press(Key.Key_P)
    for place in [*TRIANGLE[:2], (280, 280)]:
        ui.click_map(*place)
    ui.press(Key.Key_Backspace)
    ui.click_map(*TRIANGLE[2])
    assert len(saved()) == 3
    {
        "enter": lambda: ui.press(Key.Key_Return),
        "right click": lambda: ui.click_map(20, 280, RIGHT),
        "double click": lambda: QTest.mouseDClick(ui.map.viewport(), LEFT, PLAIN, ui.map.to_screen(*TRIANGLE[2])),
        "first vertex": lambda: ui.click_map(151, 151),
    }[finish]()
    drawn = saved().geometry[4]
    assert near(drawn, shapely.Polygon(TRIANGLE)) and corners(drawn) == 3


def test_escape_cancels_and_undo_takes_back_a_corner_first(ui, saved):
    ui.trace(Key.Key_P, *TRIANGLE)
    for place in ((230, 20), (280, 20), (280, 70)):
        ui.click_map(*place)
    ui.press(Key.Key_Z, CTRL)
    assert len(saved()) == 4 and len(ui.map.feedback.shown.corners) == 2
    ui.press(Key.Key_Escape)
    ui.trace(Key.Key_P, (230, 70))
    assert len(saved()) == 4


def test_the_map_pans_and_zooms_in_mid_polygon(ui, saved):
    ui.press(Key.Key_P)
    ui.click_map(*TRIANGLE[0])
    before = np.array(ui.map.view)
    ui.drag_map((200, 200), (180, 200), button=MIDDLE)
    ui.click_map(*TRIANGLE[1])
    QTest.keyPress(ui.map, Key.Key_Space)
    ui.drag_map((200, 200), (200, 170))
    QTest.keyRelease(ui.map, Key.Key_Space)
    assert np.allclose(ui.map.view - before, (20, 30, 20, 30), atol=1)
    ui.wheel(ui.map.to_screen(200, 240), 2)
    ui.click_map(*TRIANGLE[2])
    ui.press(Key.Key_Return)
    assert near(saved().geometry[4], shapely.Polygon(TRIANGLE))


def test_freehand_joins_clicked_corners(ui, saved):
    arc = [(200 + 50 * np.cos(turn), 200 + 50 * np.sin(turn)) for turn in np.linspace(0, np.pi, 90)]
    ui.press(Key.Key_P)
    ui.click_map(200, 130)
    ui.drag_map(*arc, held=SHIFT)
    ui.press(Key.Key_Return)
    drawn = saved().geometry[4]
    assert near(drawn, shapely.Polygon([(200, 130), *arc]), 1.3) and 8 < corners(drawn) < 45


def test_rectangles_are_upright_by_a_drag_and_at_any_angle_by_three_clicks(ui, saved):
    ui.press(Key.Key_R)
    ui.drag_map((230, 20), (250, 40), (280, 60))
    for place in ((150, 200), (210, 140), (200, 210)):
        ui.click_map(*place)
    shapes = saved().geometry
    assert near(shapes[4], box(230, 20, 280, 60))
    assert near(shapes[5], shapely.Polygon([(150, 200), (210, 140), (240, 170), (180, 230)]))
    assert shapes[5].area == pytest.approx(shapes[5].minimum_rotated_rectangle.area)


def test_the_brush_makes_and_extends_polygons(ui, saved):
    ui.press(Key.Key_B)
    ui.press(Key.Key_Period)
    radius = 15 / ui.map.lens.zoom[0]
    ui.drag_map((150, 200), (200, 200), (200, 250))
    assert near(saved().geometry[4], shapely.LineString([(150, 200), (200, 200), (200, 250)]).buffer(radius))
    ui.drag_map((90, 70), (150, 70))
    shapes = saved().geometry
    assert near(shapes[1], A.union(shapely.LineString([(90, 70), (150, 70)]).buffer(radius)))
    assert near(shapes[2], B, 1e-6) and len(shapes) == 4


def test_the_eraser_cuts_holes_and_parts_and_keeps_to_the_selection(ui, saved):
    radius = 12 / ui.map.lens.zoom[0]
    ui.press(Key.Key_E)
    ui.click_map(70, 190)
    assert saved().geometry[3].area == pytest.approx(3600 - np.pi * radius**2, abs=8)
    ui.trace(Key.Key_M, (170, 50))
    ui.press(Key.Key_E)
    ui.drag_map((20, 60), (220, 60))
    shapes = saved().geometry
    assert near(shapes[1], A, 1e-6)
    assert near(shapes[2], box(140, 60 + radius, 200, 100)) and near(shapes[4], box(140, 40, 200, 60 - radius))


def test_selecting_moving_and_deleting(ui, saved):
    def selected():
        return ui.session.desk.selected.ids.tolist()

    ui.press(Key.Key_M)
    ui.click_map(70, 70)
    ui.click_map(70, 190, held=SHIFT)
    assert selected() == [1, 3]
    ui.click_map(70, 70, held=SHIFT)
    assert selected() == [3]
    ui.drag_map((70, 70), (100, 80), (150, 90))
    assert selected() == [1, 2] and near(saved().geometry[1], A, 1e-6)
    ui.drag_map((70, 70), (80, 80), (100, 90))
    shapes = saved().geometry
    assert all(near(shapes[fid], affinity.translate(old, 30, 20)) for fid, old in ((1, A), (2, B)))
    ui.press(Key.Key_Delete)
    assert saved().index.tolist() == [3]
    ui.press(Key.Key_Z, CTRL)
    assert saved().geometry.equals(shapes)
    ui.press(Key.Key_Z, CTRL | SHIFT)
    assert saved().index.tolist() == [3]


def test_vertices_are_moved_added_and_deleted(ui, saved):
    ui.trace(Key.Key_M, (70, 190))
    ui.drag_map((100, 220), (110, 230), (130, 250))
    ui.drag_map((40, 190), (30, 190), (15, 190))
    ui.click_map(100, 160)
    ui.press(Key.Key_Delete)
    edited = saved().geometry[3]
    assert near(edited, shapely.Polygon([(40, 160), (130, 250), (40, 220), (15, 190)])) and corners(edited) == 4
    for corner in ((15, 190), (40, 220)):
        ui.click_map(*corner)
        ui.press(Key.Key_Delete)
    assert corners(saved().geometry[3]) == 3 and "Keep three corners" in ui.told


def test_the_knob_rotates_the_selection(ui, saved):
    ui.trace(Key.Key_M, (70, 190))
    ui.drag_map((70, 160 - 26 / ui.map.lens.zoom[1]), (100, 150), (130, 130))
    assert near(saved().geometry[3], affinity.rotate(C, 45))


def test_reshape_adds_and_takes_away(ui, saved):
    ui.trace(Key.Key_W, (90, 180), (130, 180), (130, 200), (90, 200))
    ui.trace(Key.Key_W, (30, 190), (70, 150))
    expected = C.union(box(100, 180, 130, 200)).difference(shapely.Polygon([(40, 180), (60, 160), (40, 160)]))
    assert near(saved().geometry[3], expected)
    ui.trace(Key.Key_W, (70, 70), (70, 130))
    assert "crosses no outline twice" in ui.told and near(saved().geometry[1], A, 1e-6)


def test_a_hole_is_cut_and_filled(ui, saved):
    ring = [(55, 55), (85, 55), (70, 85)]
    ui.trace(Key.Key_U, *ring)
    assert near(saved().geometry[1], shapely.Polygon(A.exterior, [ring]))
    ui.press(Key.Key_M)
    ui.click_map(45, 90, RIGHT)
    ui.pick("Fill holes")
    assert near(saved().geometry[1], A, 1e-6)


def test_split_and_merge(ui, saved):
    ui.trace(Key.Key_X, (20, 60), (220, 60))
    shapes = saved().geometry
    expected = {1: box(40, 60, 100, 100), 2: box(140, 60, 200, 100), 4: box(40, 40, 100, 60), 5: box(140, 40, 200, 60)}
    assert all(near(shapes[fid], shape) for fid, shape in expected.items())
    ui.press(Key.Key_M)
    ui.drag_map((20, 20), (70, 120))
    ui.press(Key.Key_J)
    shapes = saved().geometry
    assert near(shapes[1], A, 1e-3) and corners(shapes[1]) == 4 and 4 not in shapes


def test_simplify_previews_before_it_applies(ui, saved):
    ui.trace(Key.Key_P, (150, 150), (200, 153), (250, 150), (250, 250), (150, 250))
    ui.press(Key.Key_Y)
    ui.click_map(200, 200)
    assert corners(ui.map.feedback.shown.shapes[0]) == 5
    slider = ui.map.tool.tolerance
    for _ in range(4):
        ui.click(slider, slider.rect().adjusted(110, 0, 0, 0).center())
    assert corners(ui.map.feedback.shown.shapes[0]) == 4 and corners(saved().geometry[4]) == 5
    ui.press(Key.Key_Return)
    assert near(saved().geometry[4], box(150, 150, 250, 250)) and corners(saved().geometry[4]) == 4


def test_snapping_is_exact_and_can_be_suspended_or_switched_off(ui, project, saved):
    ui.press(Key.Key_P)
    ui.click_map(102, 102)
    ui.click_map(138, 70)
    ui.click_map(138, 102, held=CTRL)
    ui.press(Key.Key_S)
    ui.click_map(102, 158)
    ui.press(Key.Key_Return)
    assert near(saved().geometry[4], shapely.Polygon([(100, 100), (140, 70), (138, 102), (102, 158)]), 0.7)
    first, *_, drawn = pw.Project(project.folder).labels.shapes
    assert len(set(first.exterior.coords) & set(drawn.exterior.coords)) == 1
    assert saved().geometry[4].distance(saved().geometry[2]) < 1e-6


def test_avoid_overlap_trims_a_new_shape(ui, saved):
    ui.press(Key.Key_N)
    assert ui.space.map.toolbar.widgetForAction(ui.space.map.commands.avoid_overlap).isChecked()
    ui.press(Key.Key_R)
    ui.drag_map((70, 60), (170, 130))
    assert near(saved().geometry[4], box(70, 60, 170, 130).difference(A).difference(B))
    ui.drag_map((55, 175), (85, 205))
    assert len(saved()) == 4 and "Avoid overlap" in ui.told


def test_copy_cut_and_paste(ui, saved):
    ui.trace(Key.Key_M, (70, 190))
    ui.press(Key.Key_C, CTRL)
    ui.move(ui.map.viewport(), ui.map.to_screen(230, 200))
    ui.press(Key.Key_V, CTRL)
    assert near(saved().geometry[4], box(200, 170, 260, 230)) and saved()["class"][4] == 2
    before = saved().geometry[4]
    ui.press(Key.Key_X, CTRL)
    assert len(saved()) == 3
    ui.press(Key.Key_V, CTRL | SHIFT)
    assert saved().geometry[5].equals(before)


def test_number_keys_set_the_class_of_the_next_shape_or_of_the_selection(ui, saved):
    ui.trace(Key.Key_P, *TRIANGLE)
    ui.press(Key.Key_2)
    ui.trace(Key.Key_P, (230, 20), (280, 20), (280, 70))
    ui.trace(Key.Key_M, (70, 70))
    ui.press(Key.Key_2)
    assert saved()["class"].tolist() == [2, 1, 2, 1, 2]


def test_the_same_tools_draw_complete_areas(ui, saved):
    ui.press(Key.Key_C)
    ui.press(Key.Key_R)
    ui.drag_map((10, 10), (290, 290))
    ui.trace(Key.Key_X, (120, 2), (120, 298))
    ui.trace(Key.Key_M, (70, 70))
    ui.press(Key.Key_Delete)
    (area,) = saved("complete_areas").geometry
    assert near(area, box(120, 10, 290, 290)) and len(saved()) == 3
    assert near(ui.session.plan.layout.placed[0].complete, area, 1e-3)


def test_an_edit_shows_before_it_is_planned_and_the_overlays_follow(ui, project):
    ui.toggle_layer("footprints")
    ui.tab("Label")
    ui.set("label_opacity", 100)
    before = ui.session.plan
    ui.trace(Key.Key_P, *TRIANGLE)
    assert ui.session.plan is before and ui.colour_at(180, 165) == (0xFF, 0xD2, 0x3F)
    ui.settle()
    assert ui.session.counts["objects"] == 4 and len(ui.session.plan) > len(before)
    assert windows(ui.session.plan) == windows(pw.plan_patches(pw.Project(project.folder)))
    ui.press(Key.Key_H)
    ui.settle()
    assert max(ui.colour_at(180, 165)) < 120


def test_drawing_on_a_scene_of_another_crs_from_an_empty_project(ui, tmp_path):
    first = write_scene(tmp_path / "a.tif", noise(64))
    grid = Affine(1e-5, 0, 14, 0, -1e-5, 60)
    second = write_scene(tmp_path / "b.tif", noise(300), transform=grid, crs="EPSG:4326")
    project = pw.Project.create(tmp_path / "p", images=[first, second])
    ui.open(project.folder)
    ui.press(Key.Key_BracketRight)
    ui.settle()
    ui.trace(Key.Key_P, *TRIANGLE)
    ui.settle()
    drawn = stored(project).affine_transform(GRID.to_shapely()).set_crs(project.crs, allow_override=True).to_crs(4326)
    assert near(drawn.affine_transform((~grid).to_shapely())[1], shapely.Polygon(TRIANGLE), 1.5)
    assert [one.name for one in pw.Project(project.folder).classes] == ["object"]


def test_click_to_outline(ui, tmp_path):
    roof = affinity.rotate(box(150, 160, 230, 210), 25)
    pixels = np.clip(noise(300, bright=[A, B, roof]) // 120 * 130 + noise(300) // 4, 0, 255).astype(np.uint8)
    project = make_project(tmp_path, [A], pixels=pixels)
    ui.open(project.folder)
    ui.press(Key.Key_O)
    ui.click_map(190, 185)
    ui.click_map(70, 250, held=SHIFT)
    ui.settle()
    assert len(ui.map.feedback.shown.shapes) == 1 and len(stored(project)) == 1
    ui.press(Key.Key_Return)
    ui.tick(ui.map.tool.squared)
    ui.drag_map((135, 35), (205, 105))
    ui.settle()
    ui.press(Key.Key_Return)
    ui.settle()
    shapes = stored(project).geometry
    assert near(shapes[2], roof, 3) and near(shapes[3], B, 3) and corners(shapes[3]) == 4
    assert shapes[3].area == pytest.approx(shapes[3].minimum_rotated_rectangle.area, rel=1e-3)


def test_without_weights_the_outline_tool_says_how_to_get_them(ui, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    ui.press(Key.Key_O)
    assert "huggingface.co" in ui.until(lambda: ui.told)
    ui.click_map(190, 185)
    assert not ui.told, "a new try takes the message down"
    assert "huggingface.co" in ui.until(lambda: ui.told)
    ui.trace(Key.Key_P, *TRIANGLE)
    assert len(saved()) == 4


def test_a_new_shape_lets_go_of_a_pasted_one_and_survives_its_own_key(ui, saved):
    ui.press(Key.Key_M)
    ui.click_map(70, 70)
    for key, held in ((Key.Key_C, CTRL), (Key.Key_P, PLAIN), (Key.Key_V, CTRL)):
        ui.press(key, held)
    ui.click_map(220, 220)
    for key in (Key.Key_2, Key.Key_Backspace, Key.Key_Backspace):
        ui.press(key)
    ui.click_map(220, 220)
    ui.trace(Key.Key_P, (260, 220), (260, 260))
    assert saved()["class"].tolist() == [1, 1, 2, 1, 2]


def test_undo_goes_to_the_scene_that_it_changes(ui, project, tmp_path):
    ui.drop(write_scene(tmp_path / "east.tif", noise(100), transform=GRID @ Affine.translation(2000, 0)))
    ui.settle()
    ui.trace(Key.Key_P, (220, 220), (260, 220), (260, 260))
    ui.press(Key.Key_BracketRight)
    assert ui.session.scene.name == "east"
    ui.press(Key.Key_Z, CTRL)
    assert ui.session.scene.name == "scene" and len(ui.session.project.labels) == 3
