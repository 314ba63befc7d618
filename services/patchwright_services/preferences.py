"""What the application remembers between starts, outside any project."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import appdirs

from patchwright.errors import PatchwrightError
from patchwright.files import PROJECT_FILE, write_text

_MOST_RECENT = 8


def data_folder() -> Path:
    """Holds the preferences, the log and the default demo project."""
    return Path(os.environ.get("PATCHWRIGHT_HOME") or appdirs.user_data_dir("patchwright"))


def demo_folder() -> Path:
    return data_folder() / "demo"


def recall(name: str) -> Any:
    """What was remembered under a name, or None. The file may hold anything."""
    try:
        return json.loads((data_folder() / f"{name}.json").read_bytes())
    except OSError, ValueError:
        return None


def remember(name: str, value: object) -> None:
    with suppress(OSError, PatchwrightError):  # Not being remembered must not stop the work.
        data_folder().mkdir(parents=True, exist_ok=True)
        write_text(data_folder() / f"{name}.json", json.dumps(value))


def recall_bytes(name: str) -> bytes:
    try:
        return bytes.fromhex(recall(name))
    except TypeError, ValueError:
        return b""


def recent_projects() -> list[Path]:
    """Newest first, and only those that are still there."""
    try:
        return [folder for folder in map(Path, recall("recent")) if (folder / PROJECT_FILE).is_file()]
    except OSError, TypeError:
        return []


def remember_project(folder: Path) -> None:
    remember("recent", [str(one) for one in dict.fromkeys([folder, *recent_projects()])][:_MOST_RECENT])


def outline_model() -> str | None:
    """The folder that the user has chosen for click-to-outline."""
    return str(recall("outline-model") or "") or None


def remember_outline_model(folder: str | None) -> None:
    remember("outline-model", folder)
