import importlib.util
import subprocess
from types import SimpleNamespace

import pytest

from makers import ROOT


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The launcher in an empty checkout, with the steps that it runs recorded and not run."""
    (tmp_path / "packaging").mkdir()
    (tmp_path / "pyproject.toml").write_text("first")
    (tmp_path / "packaging/launch.py").write_bytes((ROOT / "packaging/launch.py").read_bytes())
    spec = importlib.util.spec_from_file_location("launch", tmp_path / "packaging/launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.steps, module.failing = [], False

    def call(command, **_):
        module.PYTHON.parent.mkdir(parents=True, exist_ok=True)
        module.PYTHON.touch()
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


@pytest.mark.parametrize(
    ("system", "driver", "asks"),
    [("win32", "nvidia-smi", True), ("win32", None, False), ("linux", "nvidia-smi", False)],
)
def test_only_windows_with_an_nvidia_driver_needs_another_torch(launcher, system, driver, asks):
    launcher.sys = SimpleNamespace(platform=system)
    launcher.shutil = SimpleNamespace(which=lambda _: driver)
    last = launcher.installing()[-1]
    assert ("--torch-backend=auto" in last, last[-1]) == (asks, ".[dev]")
