"""Where edits go that cannot be stored in their project when it closes."""

import hashlib
import time
from pathlib import Path

from patchwright.backups import BACKUPS, STAMP, Backup, list_backups, save_copy
from patchwright.errors import writing
from patchwright.labels.ledger import Ledger
from patchwright.labels.store import STORE_FILE
from patchwright_services.preferences import data_folder


def _home(project_folder: Path) -> Path:
    return data_folder() / "rescued" / hashlib.sha256(bytes(project_folder)).hexdigest()[:16]


def rescue(ledger: Ledger) -> Path:
    """Write all labels, the unsaved edits included, to the user's data folder."""
    target = _home(ledger.path.parent) / BACKUPS / time.strftime(STAMP) / STORE_FILE
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    save_copy(ledger, target)
    return target


def all_copies(project_folder: Path) -> list[Backup]:
    """The project's backups and its rescued copies, newest first."""
    copies = list_backups(_home(project_folder)) + list_backups(project_folder)
    return sorted(copies, key=lambda copy: copy.made, reverse=True)


def unseen_rescue(project_folder: Path) -> Backup | None:
    """The newest rescued copy, if the project's labels have not been written since."""
    written, copies = (project_folder / STORE_FILE).stat().st_mtime, list_backups(_home(project_folder))
    return next((copy for copy in copies if copy.store_path.stat().st_mtime > written), None)
