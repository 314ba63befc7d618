"""What the application remembers between starts, outside any project."""

import json
import os
from contextlib import suppress
from pathlib import Path

import appdirs

from patchwright.errors import PatchwrightError
from patchwright.files import PROJECT_FILE, write_text

_MOST_RECENT = 8


def data_folder() -> Path:
    """Holds the list of recent projects and the default demo project."""
    return Path(os.environ.get("PATCHWRIGHT_HOME") or appdirs.user_data_dir("patchwright"))


def demo_folder() -> Path:
    return data_folder() / "demo"


def recent_projects() -> list[Path]:
    """Newest first, and only those that are still there."""
    try:
        folders = [Path(name) for name in json.loads((data_folder() / "recent.json").read_bytes())]
        return [folder for folder in folders if (folder / PROJECT_FILE).is_file()]
    except (OSError, ValueError, TypeError):
        return []


def _remember(name: str, value: object) -> None:
    with suppress(OSError, PatchwrightError):  # Not being remembered must not stop the work.
        data_folder().mkdir(parents=True, exist_ok=True)
        write_text(data_folder() / name, json.dumps(value))


def remember_project(folder: Path) -> None:
    _remember("recent.json", [str(one) for one in dict.fromkeys([folder, *recent_projects()])][:_MOST_RECENT])


def outline_model() -> str | None:
    """The folder that the user has chosen for click-to-outline."""
    try:
        return str(json.loads((data_folder() / "outline-model.json").read_bytes()) or "") or None
    except (OSError, ValueError):
        return None


def remember_outline_model(folder: str | None) -> None:
    _remember("outline-model.json", folder)
