"""Saying what a Linux system lacks for the window. Qt itself would abort, and name no package."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from patchwright.errors import PatchwrightError

#: What Qt's wheel takes from the system, with the packages of Debian and of Fedora.
_QT = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libgthread-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb.so.1": ("libxcb1", "libxcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
_SUBJECT = "The window"
_NO_DISPLAY = "Start it on a desktop or through 'ssh -X'. The commands in 'patchwright --help' need no display."


@contextmanager
def explained_start() -> Iterator[None]:
    """Around the import of Qt. It also tries what Qt will do next: load its plug-in for X11, and connect."""
    on_x11 = _will_use_x11()
    if on_x11 and not os.environ.get("DISPLAY"):
        raise PatchwrightError(_SUBJECT, "has no display to open on", _NO_DISPLAY)
    try:
        yield
        if on_x11 and (plugin := _x11_plugin()):
            ctypes.CDLL(str(plugin))
            _require_server()
    except (ImportError, OSError) as error:
        if not (first := _unfound(error)):
            raise
        raise _lacking(first, _QT | _X11 if on_x11 else _QT) from error


def _will_use_x11() -> bool:
    chosen = os.environ.get("QT_QPA_PLATFORM")
    return sys.platform == "linux" and (chosen == "xcb" if chosen else not os.environ.get("WAYLAND_DISPLAY"))


def _x11_plugin() -> Path | None:
    """The wheel's. A Qt from a package manager has its libraries."""
    if not (spec := find_spec("PySide6")) or not spec.origin:
        return None
    return next(Path(spec.origin).parent.glob("Qt/plugins/platforms/libqxcb.so"), None)


def _require_server() -> None:
    """The connection stays open, since a server restarts when its last client leaves."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise PatchwrightError(_SUBJECT, f"cannot connect to the display {os.environ['DISPLAY']}", _NO_DISPLAY)


def _unfound(error: Exception) -> str | None:
    found = re.search(r"([^\s/]+): cannot open shared object file", str(error))
    return found[1] if found else None


def _lacking(first: str, packages: dict[str, tuple[str, str]]) -> PatchwrightError:
    """The loader stops at the first library. The others are tried too, so that one installation is enough."""
    missing = [first]
    for name in packages:
        try:
            ctypes.CDLL(name)
        except OSError as error:
            missing.append(_unfound(error) or name)
    missing = list(dict.fromkeys(missing))
    lines = []
    if known := [packages[name] for name in missing if name in packages]:
        debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*known, strict=True))
        lines += [f"Debian, Ubuntu: sudo apt install {debian}", f"Fedora: sudo dnf install {fedora}"]
    for name in missing:
        if name not in packages:
            lines.append(f"To find the package of {name}: apt-file search {name}, or dnf provides '*/{name}'")
    remedy = "\n  ".join(["Install what is missing, and start again.", *lines])
    return PatchwrightError(_SUBJECT, f"needs {', '.join(missing)} from the system", remedy)
