"""Where edits go that cannot be stored in their project when it closes."""

import hashlib
import time
from pathlib import Path

from patchwright.backups import BACKUPS, STAMP, Backup, copied_content, list_backups, save_copy
from patchwright.errors import writing
from patchwright.labels.ledger import Ledger
from patchwright.labels.store import STORE_FILE
from patchwright.project import Project
from patchwright_services.preferences import data_folder

#: Beside a rescued copy: the labels without the unsaved edits.
_BEFORE = "before.gpkg"


def _home(project_folder: Path) -> Path:
    return data_folder() / "rescued" / hashlib.sha256(bytes(project_folder)).hexdigest()[:16]


def rescue(ledger: Ledger) -> Path:
    """Write all labels, the unsaved edits included, to the user's data folder."""
    target = _home(ledger.path.parent) / BACKUPS / time.strftime(STAMP) / STORE_FILE
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    save_copy(ledger, target)
    if ledger.unsaved:
        save_copy(ledger, target.with_name(_BEFORE), ledger.stored)
    return target


def all_copies(project_folder: Path) -> list[Backup]:
    """The project's backups and its rescued copies, newest first."""
    copies = list_backups(_home(project_folder)) + list_backups(project_folder)
    return sorted(copies, key=lambda copy: copy.made, reverse=True)


def waiting_rescues(project_folder: Path) -> list[Backup]:
    """The rescued copies whose edits the user has neither put back nor declined, oldest first."""
    return [copy for copy in reversed(list_backups(_home(project_folder))) if (copy.folder / _BEFORE).exists()]


def put_back(project: Project, copies: list[Backup]) -> None:
    """Make their edits again, on top of whatever has been stored since."""
    for copy in copies:
        before, after = (copied_content(path, project.crs) for path in (copy.folder / _BEFORE, copy.store_path))
        project.apply(before.edit_to(after, "putting back unsaved edits"))
        project.ledger.sync()
        decline([copy])


def decline(copies: list[Backup]) -> None:
    """They stay among the copies that can be restored."""
    for copy in copies:
        with writing(copy.folder):
            (copy.folder / _BEFORE).unlink(missing_ok=True)
