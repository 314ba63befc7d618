import ctypes
import sys
from pathlib import Path

import pytest

from patchwright import PatchwrightError
from patchwright_ui.desktop import explained_start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, Qt's wheel brings all that it needs")
UNFOUND = "{}: cannot open shared object file: No such file or directory"


@pytest.fixture(autouse=True)
def _x11(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DISPLAY", "no display's name")


def _without(monkeypatch, *libraries):
    def load(name):
        if name in libraries or Path(name).name == "libqxcb.so":
            raise OSError(UNFOUND.format(name if name in libraries else libraries[0]))

    monkeypatch.setattr(ctypes, "CDLL", load)


def test_a_failed_import_names_the_packages_of_all_missing_libraries(monkeypatch):
    _without(monkeypatch, "libEGL.so.1", "libxcb-icccm.so.4")
    with pytest.raises(PatchwrightError) as caught, explained_start():
        raise ImportError(UNFOUND.format("libEGL.so.1"))
    assert "apt install libegl1 libxcb-icccm4\n" in str(caught.value)
    assert str(caught.value).endswith("dnf install libglvnd-egl xcb-util-wm")


@pytest.mark.parametrize(
    ("library", "advice"), [("libxcb-cursor.so.0", "apt install libxcb-cursor0\n"), ("libnew.so.1", "search libnew")]
)
def test_the_x11_plugin_is_tried_before_qt_aborts_over_it(monkeypatch, library, advice):
    _without(monkeypatch, library)
    with pytest.raises(PatchwrightError, match=advice), explained_start():
        pass


def test_another_failed_import_is_left_as_it_is():
    with pytest.raises(ImportError), explained_start():
        raise ImportError("No module named 'PySide6'")


def test_no_display_is_refused_unless_qt_has_another_platform(monkeypatch):
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(PatchwrightError, match="no display"), explained_start():
        pass
    for name, value in (("QT_QPA_PLATFORM", "offscreen"), ("WAYLAND_DISPLAY", "wayland-0")):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            with explained_start():
                pass
