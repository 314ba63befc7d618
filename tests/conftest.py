import multiprocessing
import os
import shutil
import threading

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=400)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ["PATCHWRIGHT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _own_home_and_no_leaks(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PATCHWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
    before = set(threading.enumerate())
    yield
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]
    assert not multiprocessing.active_children()


@pytest.fixture
def site(tmp_path):
    """One scene of 768 px with 64 bright squares."""
    from makers import make_project, squares

    return make_project(tmp_path, squares(768, every=96), size=768, patch_size_px=64)


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    from predictors import train_village

    train_village(folder := tmp_path_factory.mktemp("trained"))
    return folder


@pytest.fixture
def trained(_trained_once, tmp_path):
    """A project of roofs and ponds, with a run."""
    import patchwright as pw

    return pw.Project(shutil.copytree(_trained_once, tmp_path / "village") / "project")
