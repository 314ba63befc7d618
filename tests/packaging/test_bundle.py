import multiprocessing
import os
import runpy
import shutil
import subprocess
import sys

import pytest

from makers import ROOT


def test_a_frozen_child_does_its_work_and_opens_no_second_window(monkeypatch):
    monkeypatch.setattr(multiprocessing, "freeze_support", lambda: sys.exit("worked"))
    monkeypatch.setattr("patchwright_ui.cli.main", lambda: sys.exit("opened"))
    with pytest.raises(SystemExit, match="worked"):
        runpy.run_path(str(ROOT / "packaging/frozen.py"), run_name="__main__")


def test_the_smoke_test_fails_with_its_program():
    done = subprocess.run([sys.executable, ROOT / "packaging/smoke.py", sys.executable], capture_output=True, text=True)
    assert done.returncode == 1
    assert "'demo demo --no-window' ended with exit code 2" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries are Linux's")
def test_the_menu_entry_points_into_the_folder(tmp_path):
    (folder := tmp_path / "my 100% $maps").mkdir()
    for name in ("add-to-menu", "patchwright.desktop"):
        shutil.copy(ROOT / "packaging" / name, folder)
    subprocess.run([folder / "add-to-menu"], env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}, check=True)
    lines = (tmp_path / "applications/patchwright.desktop").read_text().splitlines()
    assert [line for line in lines if line.startswith(("Exec", "Icon"))] == [
        rf'Exec="{tmp_path}/my 100%% \\$maps/patchwright" gui %f',
        f"Icon={folder}/patchwright.svg",
    ]
