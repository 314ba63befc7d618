"""The log of errors that nobody foresaw."""

import platform
import time
from importlib.metadata import version
from pathlib import Path

from patchwright_services.preferences import data_folder

_MOST_BYTES = 1 << 20


def log_path() -> Path:
    return data_folder() / "errors.log"


def log_fault(details: str) -> str:
    """Returns a paragraph that says where it was written, if it could be. A full log starts anew."""
    path = log_path()
    heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')}, Patchwright {version('patchwright')}, {platform.platform()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _MOST_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(heading, details, sep="\n", file=file)
    except OSError:
        return ""
    return f"\n\nThe details are in the log, {path}"
