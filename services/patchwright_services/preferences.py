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


def remember_project(folder: Path) -> None:
    folders = list(dict.fromkeys([folder, *recent_projects()]))[:_MOST_RECENT]
    with suppress(OSError, PatchwrightError):  # Not being remembered must not stop a project from opening.
        data_folder().mkdir(parents=True, exist_ok=True)
        write_text(data_folder() / "recent.json", json.dumps([str(one) for one in folders]))
