import shutil

import geopandas as gpd
import pytest
from shapely import box

import patchwright as pw
from driver import CTRL, Driver, Key
from kills import kill_while_editing
from makers import edit_in_gis, full_disk, squares, state, stored, to_world, write_labels
from patchwright_ui.qt.dialogs.import_labels import ImportLabelsDialog
from patchwright_ui.qt.dialogs.restore import RestoreDialog


def draw(ui, x=10, y=10):
    ui.press(Key.Key_R)
    ui.drag_map((x, y), (x + 12, y + 12), held=CTRL)


def set_read_only(project, on):
    """Permissions do not bind root, but SQLite will not write a file whose header has a write version above 2."""
    with project.store_path.open("r+b") as file:
        file.seek(18)
        file.write(b"\3" if on else b"\1")


def test_kills_lose_no_edit_that_was_shown_as_saved(site):
    assert sum(kill_while_editing(site.folder, seed)[0] for seed in range(3)) > 3
    assert len(pw.Project(site.folder).labels) == len(stored(site))


def test_an_import_is_undone_and_redone(ui, site, tmp_path):
    before = state(site.content)
    ui.open(site.folder)
    ui.drop(write_labels(tmp_path / "more.gpkg", squares(768, every=192, side=8), category=["a", "b"] * 8))
    ui.click(ui.find(ImportLabelsDialog).go)
    ui.settle()
    after = state(pw.Project(site.folder).content)
    assert after[1][:64] == before[1] and len(after[1]) == 80
    for text, expected in (("Undo the import", before), ("Redo the import", after)):
        ui.menu("Edit", text)
        ui.settle()
        assert state(pw.Project(site.folder).content) == expected


def test_a_full_disk_keeps_the_edits_says_so_and_retries(ui, site):
    ui.open(site.folder)
    with full_disk():
        draw(ui)
        draw(ui, 100)
        ui.settle()
        shown = ui.space.status.saved.text(), ui.space.map.unsaved.message.text(), ui.session.counts["objects"]
    assert shown[0] == "Not saved" and shown[1].startswith("Not saved: 2 edits, kept in memory") and shown[2] == 66
    ui.until(lambda: ui.space.status.saved.text() == "✓ Saved")
    assert len(stored(site)) == 66 and not ui.space.map.unsaved.isVisible()


def test_closing_a_read_only_project_asks_and_keeps_the_edits_for_next_time(ui, site, tmp_path):
    ui.open(site.folder)
    set_read_only(site, True)
    draw(ui)
    ui.settle()
    ui.click(ui.space.map.unsaved.remedy)
    ui.give_files(tmp_path / "copy.gpkg")
    ui.settle()
    assert len(gpd.read_file(tmp_path / "copy.gpkg", layer="labels")) == 65
    ui.press(Key.Key_W, CTRL)
    assert "Close with 1 edit not saved?" in ui.answer("Close")
    assert "All labels are safe in" in ui.answer()
    set_read_only(site, False)
    edit_in_gis(site, "DELETE FROM labels WHERE fid = 1")
    ui.open(site.folder)
    draw(ui, 100)
    ui.click(ui.space.map.rescued.remedy)
    ui.pick("Add them to the project")
    ui.settle()
    assert stored(site).bounds.minx[63:].round(-1).tolist() == [100, 10] and 1 not in stored(site).index
    ui.open(site.folder)
    assert not ui.space.map.rescued.isVisible()


def test_closing_with_a_lost_file_asks_and_keeps_what_was_saved(ui, site):
    ui.open(site.folder)
    draw(ui)
    ui.settle()
    site.store_path.unlink()
    ui.until(lambda: ui.space.status.saved.text() == "Not saved")
    ui.press(Key.Key_W, CTRL)
    assert "Write them anew" in ui.answer("Close")
    assert "All labels are safe in" in ui.answer()
    ui.window.open_project(site.folder)
    ui.click(ui.find(RestoreDialog).go)
    ui.settle()
    assert len(stored(site)) == 65


def test_two_windows_keep_each_others_labels_and_settings(ui, site):
    other = Driver()
    try:
        for window in (ui, other):
            window.open(site.folder)
            window.session.saver.stop()  # Neither knows of the other's edit when it makes its own.
        for window, x, setting in ((ui, 10, {"seed": 7}), (other, 100, {"background_ratio": 0.1})):
            draw(window, x)
            window.session.adjust("sampling", **setting)
            window.settle()
        assert stored(site).bounds.minx[-2:].round(-1).tolist() == [10, 100]
        other.press(Key.Key_Z, CTRL)
    finally:
        other.close()
    ui.window.shut_down()
    sampling = pw.Project(site.folder).settings.sampling
    assert stored(site).bounds.minx[64:].round(-1).tolist() == [10]
    assert (sampling.seed, sampling.background_ratio) == (7, 0.1)


def test_an_edit_in_a_gis_shows_in_the_window_and_survives_ours(ui, site):
    ui.open(site.folder)
    draw(ui)
    ui.settle()
    theirs = gpd.GeoDataFrame({"class": [1]}, geometry=to_world([box(200, 5, 230, 25)]), crs=site.crs)
    theirs.to_file(site.store_path, layer="labels", mode="a", promote_to_multi=True)
    edit_in_gis(site, "DELETE FROM labels WHERE fid IN (1, 2)")
    ui.until(lambda: ui.session.counts["objects"] == 64)
    assert "from another window or program" in ui.told
    ui.press(Key.Key_Z, CTRL)
    ui.settle()
    assert stored(site).index.tolist() == [*range(3, 65), 66]


@pytest.mark.parametrize("name", ["labels.gpkg", "project.json"])
def test_a_damaged_project_is_restored_from_the_backup_that_opening_made(ui, site, name):
    ui.open(site.folder)
    before = state(ui.session.project.content)
    ui.press(Key.Key_W, CTRL)
    (site.folder / name).write_bytes(b"rubbish" * 999)
    ui.window.open_project(site.folder)
    dialog = ui.find(RestoreDialog)
    assert name in dialog.note.text() and ui.space is None
    ui.click(dialog.go)
    ui.settle()
    assert state(ui.session.project.content) == before and ui.session.project.scenes == site.scenes
    assert [path.read_bytes() for path in site.folder.glob(f"backups/replaced-*/{name}")] == [b"rubbish" * 999]


def test_a_file_that_is_lost_while_open_is_written_anew(ui, site):
    pw.plan_patches(site)
    ui.open(site.folder)
    split = stored(site, "splits")
    site.store_path.unlink()
    draw(ui)
    ui.settle()
    ui.click(ui.space.map.unsaved.remedy)
    ui.settle()
    draw(ui, 100)
    ui.settle()
    assert len(stored(site)) == 66 and stored(site, "splits").equals(split) and not ui.space.map.unsaved.isVisible()


def test_moved_imagery_is_relinked(ui, site, tmp_path):
    (tmp_path / "moved").mkdir()
    moved = shutil.move(tmp_path / "scene.tif", tmp_path / "moved" / "renamed.tif")
    ui.open(site.folder)
    assert "scene.tif" in ui.space.map.attention.message.text()
    ui.click(ui.space.map.attention.remedy)
    ui.give_files(moved)
    ui.settle()
    assert pw.Project(site.folder).scenes[0].path == moved and ui.session.counts["objects_whole"] == 64
    assert not ui.space.map.attention.isVisible()
