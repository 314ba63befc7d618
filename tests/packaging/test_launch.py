import importlib.util
import subprocess
import sys
from types import SimpleNamespace

import pytest

from makers import ROOT


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The launcher in an empty checkout, with the steps that it runs recorded and not run."""
    (tmp_path / "packaging").mkdir()
    (tmp_path / "pyproject.toml").write_text("first")
    (tmp_path / ".python-version").write_text("3.14\n")
    (tmp_path / "packaging/launch.py").write_bytes((ROOT / "packaging/launch.py").read_bytes())
    spec = importlib.util.spec_from_file_location("launch", tmp_path / "packaging/launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.steps, module.failing, module.pythons = [], False, {sys.executable: "3.14"}
    module.shutil = SimpleNamespace(which=module.pythons.get)

    def call(command, **_):
        if "-c" in command:
            return int(module.pythons[command[0]] not in command[-1])
        if "venv" in command:
            module.PYTHON.parent.mkdir(parents=True, exist_ok=True)
            module.PYTHON.touch()
            module.pythons[str(module.PYTHON)] = module.pythons[command[0]]
        module.steps += [step for step in ("venv", "install") if step in command]
        return int(module.failing and "install" in command)

    monkeypatch.setattr(subprocess, "call", call)
    return module


def test_a_second_start_installs_nothing_until_the_dependencies_change(launcher):
    for _ in range(2):
        launcher.set_up()
    assert launcher.steps == ["venv", "install"]
    (launcher.ROOT / "pyproject.toml").write_text("second")
    launcher.set_up()
    assert launcher.steps == ["venv", "install", "install"]


def test_a_failed_installation_is_tried_again(launcher):
    launcher.failing = True
    with pytest.raises(SystemExit, match="try again"):
        launcher.set_up()
    launcher.failing = False
    launcher.set_up()
    assert launcher.steps == ["venv", "install", "install"]


def test_another_python_sets_up_with_the_one_that_the_project_names(launcher):
    launcher.pythons.update({sys.executable: "3.15", str(launcher.PYTHON): "3.11"})
    with pytest.raises(SystemExit, match=r"Install 3\.14 beside it"):
        launcher.set_up()
    assert not launcher.steps
    launcher.pythons["python3.14"] = "3.14"
    launcher.set_up()
    assert (launcher.steps, launcher.pythons[str(launcher.PYTHON)]) == (["venv", "install"], "3.14")


@pytest.mark.parametrize(
    ("system", "driver", "asks"),
    [("win32", "nvidia-smi", True), ("win32", None, False), ("linux", "nvidia-smi", False)],
)
def test_only_windows_with_an_nvidia_driver_needs_another_torch(launcher, system, driver, asks):
    launcher.sys = SimpleNamespace(platform=system)
    launcher.shutil = SimpleNamespace(which=lambda _: driver)
    last = launcher.installing()[-1]
    assert ("--torch-backend=auto" in last, last[-1]) == (asks, ".[dev]")
