import shutil

import pytest
from affine import Affine

import patchwright as pw
from makers import GRID, cli, edit_in_gis, editing_in_gis, noise, state, write_scene
from patchwright import edits


def drop_one(project):
    project.apply(edits.delete_labels(project.content, project.labels.ids[:1]))


def test_backups_roll_and_keep_the_last_of_earlier_days(site):
    first = pw.back_up(site.folder)
    assert pw.back_up(site.folder) == first
    for name in ("20200101-090000", "20200101-170000", "20200102-120000"):
        shutil.copytree(first.folder, first.folder.with_name(name))
    for _ in range(8):
        drop_one(site)
        pw.back_up(site.folder)
    backups = pw.list_backups(site.folder)
    assert [backup.labels for backup in backups[:6]] == list(range(56, 62))
    assert [backup.name for backup in backups[6:]] == ["20200102-120000", "20200101-170000"]


@pytest.mark.parametrize("damage", ["cut short", "zeroed page", "empty"])
def test_damage_is_refused_never_backed_up_and_restored(site, damage):
    before, backup = state(site.content), pw.back_up(site.folder)
    drop_one(site)
    data = site.store_path.read_bytes()
    page = data.index(b"GP\0\3") // 4096 * 4096
    broken = {"cut short": data[: len(data) // 2], "zeroed page": data[:page] + bytes(4096) + data[page + 4096 :]}
    site.store_path.write_bytes(broken.get(damage, b""))
    for act in (pw.Project, pw.back_up):
        with pytest.raises(pw.PatchwrightError, match=r"project.labels\.gpkg: is damaged"):
            act(site.folder)
    assert pw.list_backups(site.folder) == [backup]
    (aside,) = pw.restore_backup(site.folder, backup.folder)
    assert state(pw.Project(site.folder).content) == before and aside.read_bytes() == broken.get(damage, b"")


def test_labels_without_a_class_are_never_backed_up_and_a_restore_waits_for_the_gis(site):
    before, backup = state(site.content), pw.back_up(site.folder)
    edit_in_gis(site, "UPDATE labels SET class = NULL WHERE fid = 7")
    with pytest.raises(pw.PatchwrightError, match=r"fid 7 .* 1 for object"):
        pw.back_up(site.folder)
    with editing_in_gis(site), pytest.raises(pw.PatchwrightError, match="locked by another program"):
        pw.restore_backup(site.folder, backup.folder)
    pw.restore_backup(site.folder, backup.folder)
    assert state(pw.Project(site.folder).content) == before and pw.list_backups(site.folder) == [backup]


def test_the_commands_back_up_list_and_restore(site, tmp_path):
    assert "has no backup" in cli("restore", site.folder).stderr
    cli("backup", site.folder)
    site.remove_labels()
    name, count, _ = cli("restore", site.folder).stdout.split()
    assert "Choose another backup" in cli("restore", site.folder, tmp_path / "labels.gpkg").stderr
    assert count == "64" and "now has 64 labels" in cli("restore", site.folder, name).stdout


def test_relinking_goes_by_name_and_grid(tmp_path):
    for index, year in enumerate(("2020", "2021")):
        write_scene(tmp_path / "old" / year / "tile.tif", noise(64, seed=index))
    write_scene(tmp_path / "old" / "east.tif", noise(64), transform=GRID @ Affine.translation(64, 0))
    project = pw.Project.create(tmp_path / "p", images=tmp_path / "old")
    (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "new" / "east.tif").rename(tmp_path / "renamed.tif")
    write_scene(tmp_path / "new" / "east.tif", noise(64))
    assert cli("relink", project.folder, tmp_path / "new").stdout == "Relinked 2 scenes. Still missing: east.tif.\n"
    with pytest.raises(pw.PatchwrightError, match="no file with the size, position"):
        project.relink_scenes(tmp_path / "new" / "east.tif")
    project.relink_scenes(tmp_path / "renamed.tif")
    paths = [scene.path.relative_to(tmp_path).as_posix() for scene in pw.Project(project.folder).scenes]
    assert paths == ["new/2020/tile.tif", "new/2021/tile.tif", "renamed.tif"]
