import numpy as np
import pytest
import shapely
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QDialogButtonBox
from shapely import box

import patchwright as pw
from driver import CTRL, Key
from makers import edit_in_gis, make_project, make_scenes, state, stored, to_world
from patchwright import edits
from patchwright_ui.qt.dialogs.classes import ClassNameDialog, RemoveClassDialog
from patchwright_ui.qt.dialogs.keys import KeysDialog
from patchwright_ui.qt.panels.classes import COUNT, HIDDEN, LOCKED, NAME


@pytest.fixture
def project(ui, tmp_path):
    shapes = [box(40, 40, 100, 100), box(140, 40, 200, 100), box(80, 80, 130, 130)]
    pixels = np.zeros((3, 300, 300), np.uint8)
    project = make_project(tmp_path, shapes, pixels=pixels, classes=["roof", "roof", "tree"], split="100/0/0")
    ui.open(project.folder)
    ui.tab("Label")
    return project


def listed(ui):
    ui.settle()
    items = map(ui.space.classes.list.topLevelItem, range(ui.space.classes.list.topLevelItemCount()))
    return [(item.text(NAME), item.text(COUNT)) for item in items]


def click_class(ui, row, column=NAME):
    tree = ui.space.classes.list
    ui.click(tree.viewport(), tree.visualRect(tree.model().index(row, column)).center())
    ui.settle()


def test_classes_are_added_renamed_and_recoloured_and_all_of_it_is_undone(ui, project):
    before, panel = state(project.content), ui.space.classes
    ui.click(panel.add)
    dialog = ui.find(ClassNameDialog)
    ui.type(dialog.name, " ROOF")
    assert "'roof' exists already" in dialog.note.text()
    ui.type(dialog.name, "<b>pond")
    ui.trace(Key.Key_P, (150, 150), (250, 150), (200, 250))
    assert listed(ui) == [("roof", "2"), ("tree", "1"), ("<b>pond", "1")]
    ui.click(panel.buttons["Rename"])
    ui.type(ui.find(ClassNameDialog).name, "lake")
    ui.click(panel.buttons["Change the colour"])
    colours = ui.find(QColorDialog)
    colours.setCurrentColor(QColor("#0000ff"))
    ui.click(colours.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok))
    ui.settle()
    lake = pw.Project(project.folder).classes[2]
    assert (lake.name, lake.colour) == ("lake", "#0000ff") and ui.colour_at(190, 160)[:2] == (0, 0)
    for _ in range(4):
        ui.press(Key.Key_Z, CTRL)
    ui.settle()
    assert state(pw.Project(project.folder).content) == before


def test_reordering_changes_what_masks_hold_and_not_the_values(ui, project):
    def overlap():
        return pw.plan_patches(pw.Project(project.folder)).layout.placed[0].mask(90, 90, 1, 1)[0, 0]

    assert overlap() == 2
    ui.click(ui.space.classes.buttons["Move down"])
    assert listed(ui) == [("tree", "1"), ("roof", "2")]
    assert overlap() == ui.session.plan.layout.placed[0].mask(90, 90, 1, 1)[0, 0] == 1
    assert stored(project)["class"].tolist() == [1, 1, 2]


def test_hidden_and_locked_classes_are_out_of_reach(ui, project):
    shown = ui.colour_at(120, 120)
    click_class(ui, 1, HIDDEN)
    click_class(ui, 0, LOCKED)
    assert shown != ui.colour_at(120, 120) == (0, 0, 0)
    before = state(project.content)
    ui.press(Key.Key_E)
    ui.drag_map((30, 90), (220, 90))
    ui.press(Key.Key_A, CTRL)
    ui.press(Key.Key_Delete)
    ui.trace(Key.Key_P, (150, 150), (250, 150), (200, 250))
    assert "'roof': is locked" in ui.told
    ui.window.shut_down()
    again = pw.Project(project.folder)
    assert state(again.content) == before and (again.view.hidden, again.view.locked) == ((2,), (1,))


def test_deleting_a_class_counts_its_labels_and_offers_to_move_them(ui, project):
    ui.session.adjust("augment", paste_classes=[1])
    ui.click(ui.space.classes.buttons["Delete the class"])
    dialog = ui.find(RemoveClassDialog)
    assert "its 2 labels will be deleted" in dialog.note.text()
    ui.click(dialog.go)
    assert listed(ui) == [("tree", "1")] and ui.session.settings.augment.paste_classes is None
    ui.press(Key.Key_Z, CTRL)
    click_class(ui, 0)
    ui.click(ui.space.classes.buttons["Merge into another class"])
    dialog = ui.find(RemoveClassDialog)
    assert "moved to tree" in dialog.note.text()
    ui.click(dialog.go)
    assert listed(ui) == [("tree", "3")] and stored(project)["class"].tolist() == [2, 2, 2]


def test_bands_stretch_and_gamma(ui, tmp_path):
    pixels = np.zeros((5, 200, 200), np.uint16)
    pixels[4, :, 100:], pixels[4, :5, :5], pixels[0, 100:] = 1000, 4000, 7
    project = make_project(tmp_path, [box(10, 150, 20, 160)], pixels=pixels, patch_size_px=32, background_ratio=0)
    ui.open(project.folder)
    ui.toggle_layer("split")
    ui.toggle_layer("candidates")
    ui.tab("Label")
    assert ui.colour_at(150, 50) == (0, 0, 0)
    ui.choose(ui.space.display.bands[1], "5")
    ui.settle()
    assert ui.colour_at(150, 50) == (0, 255, 0)
    ui.choose(ui.control("stretch").box, "Least to greatest")
    ui.settle()
    assert ui.colour_at(150, 50) == (0, 63, 0)
    ui.set("gamma", 2)
    assert ui.colour_at(150, 50) == (0, 127, 0)
    ui.window.shut_down()
    assert pw.Project(project.folder).view.channels == (0, 4, 2)


def test_the_scene_list_has_thumbnails_and_live_counts(ui, tmp_path):
    ui.open(make_scenes(tmp_path, [3, 0]).folder)
    items = [ui.space.scenes.list.topLevelItem(row) for row in range(2)]
    pictures = [item.icon(0).pixmap(68).toImage() for item in items]
    assert pictures[0] != pictures[1] and pictures[0].pixelColor(4, 4).red() > 140 > pictures[1].pixelColor(4, 4).red()
    ui.press(Key.Key_BracketRight)
    ui.trace(Key.Key_P, (150, 150), (250, 150), (200, 250))
    ui.settle()
    assert [item.text(1) for item in items] == ["3", "1"]


def test_checks_zoom_to_each_fault_and_fix_it(ui, project):
    more = [box(140, 40, 200, 100), box(20, 250, 120, 250.2), box(400, 0, 420, 20)]
    project.apply(edits.add_labels(project.content, to_world(more), "roof"))
    edit_in_gis(project, "UPDATE classes SET colour = NULL")
    ui.until(lambda: len(ui.session.project.labels) == 6)
    ui.tab("Checks")
    panel = ui.space.checks

    def faults():
        ui.settle()
        return [[panel.model.index(row, n).data() for n in (0, 1)] for row in range(panel.model.rowCount())]

    assert faults() == [["Duplicate", "4"], ["Sliver", "5"], ["Overlap", "1"], ["Off the imagery", "6"]]
    ui.click_item(panel.table, panel.model.index(2, 0))
    assert shapely.box(*ui.map.view).centroid.distance(shapely.Point(90, 90)) < 1
    assert ui.session.desk.selected.ids.tolist() == [1]
    ui.click(panel.fix_safe)
    assert faults() == [["Sliver", "5"], ["Off the imagery", "6"]]
    assert stored(project).geometry[1].area == pytest.approx(3600 - 400)
    ui.click_item(panel.table, panel.model.index(0, 0))
    ui.click(panel.fix)
    assert faults() == [["Off the imagery", "6"]] and stored(project).index.tolist() == [1, 2, 3, 6]


def test_f1_lists_the_keys_and_ctrl_s_is_harmless(ui, project):
    ui.press(Key.Key_S, CTRL)
    ui.settle()
    assert ui.session.desk.snapping and not ui.told
    ui.press(Key.Key_F1)
    text = " ".join(ui.find(KeysDialog).text.toPlainText().split())
    assert all(line in text for line in ("Rectangle R", "Hide labels H", "Undo Ctrl+Z", "Draw freehand Shift+drag"))


def test_every_panel_fits_a_small_screen_from_an_empty_project_on(ui, tmp_path):
    ui.window.resize(1366, 700)
    ui.open(pw.Project.create(tmp_path / "empty").folder)
    ui.tab("Label")
    ui.click(ui.space.classes.add)
    ui.type(ui.find(ClassNameDialog).name, "roof")
    ui.click(ui.space.classes.buttons["Merge into another class"])
    assert "needs another class" in ui.told
    for number in range(ui.space.steps.count()):
        ui.tab(ui.space.steps.tabText(number))
        scroller = ui.space.steps.currentWidget()
        assert scroller.widget().width() <= scroller.viewport().width(), ui.space.steps.tabText(number)
