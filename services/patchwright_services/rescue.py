"""Where edits go that cannot be stored in their project when it closes."""

import hashlib
import time
from pathlib import Path

from patchwright.backups import BACKUPS, STAMP, Backup, list_backups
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
    ledger.copy_to(target, ledger.content)
    return target


def rescued_copies(project_folder: Path) -> list[Backup]:
    """Newest first."""
    return list_backups(_home(project_folder))


def unseen_rescue(project_folder: Path) -> Backup | None:
    """The newest rescued copy, if the project's labels have not been written since."""
    written = (project_folder / STORE_FILE).stat().st_mtime
    return next((copy for copy in rescued_copies(project_folder) if copy.store_path.stat().st_mtime > written), None)
