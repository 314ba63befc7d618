"""Rolling copies of a project's two files, and restoring from them."""

import itertools
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from patchwright.errors import Damaged, NewerFormat, PatchwrightError, writing
from patchwright.files import PROJECT_FILE, PathName, absolute, filling, project_folder, replacing
from patchwright.geometry import reproject
from patchwright.labels.change_log import Mark
from patchwright.labels.content import Content, Edit
from patchwright.labels.database import copy_database, require_alone, verify_database
from patchwright.labels.layered import Layered
from patchwright.labels.ledger import Ledger
from patchwright.labels.schema import LABELS
from patchwright.labels.store import STORE_FILE, transaction
from patchwright.labels.stored_content import load_content, require_known_classes
from patchwright.progress import Cancel, never
from patchwright.project_file import read_project_file

BACKUPS = "backups"
STAMP = "%Y%m%d-%H%M%S"
_LATEST, _DAYS, _MOST_BYTES = 6, 7, 2 << 30


@dataclass(frozen=True)
class Backup:
    folder: Path
    made: datetime
    labels: int

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def store_path(self) -> Path:
        return self.folder / STORE_FILE


def list_backups(project: PathName) -> list[Backup]:
    """Those that can be read, newest first."""
    backups = []
    for path in sorted(project_folder(project).glob(f"{BACKUPS}/[0-9]*/{STORE_FILE}"), reverse=True):
        with suppress(PatchwrightError, ValueError), transaction(path) as store:
            backups.append(Backup(path.parent, datetime.strptime(path.parent.name[:15], STAMP), store.count(LABELS)))
    return backups


def _state(folder: Path) -> tuple[Mark, bytes]:
    with transaction(folder / STORE_FILE) as store, writing(folder):
        return (0, *store.log.mark()[1:]), (folder / PROJECT_FILE).read_bytes()  # A copy has another schema version.


def back_up(project: PathName, *, cancel: Cancel = never) -> Backup:
    """Copy the project's files unless the newest backup has the same labels and settings, and drop old ones.

    The copy is checked, so that damage never pushes out a sound backup.
    """
    folder = project_folder(project)
    read_project_file(folder)
    state = _state(folder)
    for newest in list_backups(folder)[:1]:
        with suppress(PatchwrightError):
            if any(state[0]) and _state(newest.folder) == state:
                return newest
    stamp = time.strftime(STAMP)
    taken = [int(path.name[len(stamp) + 1 :] or 1) for path in (folder / BACKUPS).glob(f"{stamp}*")]
    target = folder / BACKUPS / (f"{stamp}-{max(taken) + 1:02}" if taken else stamp)
    with filling(target, last=STORE_FILE) as partial:
        shutil.copyfile(folder / PROJECT_FILE, partial / PROJECT_FILE)
        copy_database(folder / STORE_FILE, partial / STORE_FILE, cancel=cancel)
        try:
            verify_database(partial / STORE_FILE, cancel=cancel)
            with transaction(partial / STORE_FILE) as store:
                require_known_classes(store, folder / STORE_FILE)
        except Damaged as error:
            raise Damaged(folder / STORE_FILE, error.cause) from error
    backups = sorted(list_backups(folder), key=lambda backup: backup.folder != target)  # The clock may have gone back.
    _thin_out(backups)
    for leftover in (folder / BACKUPS).glob("[0-9]*/.partial-*"):  # Of a backup that was killed.
        with suppress(OSError):
            if leftover.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(leftover)
                leftover.parent.rmdir()
    return backups[0]


def _thin_out(backups: list[Backup]) -> None:
    """Keep the latest few and the last of each of a few days, as far as they fit; two are always kept."""
    last_of_day = list({backup.made.date(): backup for backup in reversed(backups)}.values())[-_DAYS:]
    total = 0
    for index, backup in enumerate(backups):
        wanted = index < _LATEST or backup in last_of_day
        total += backup.store_path.stat().st_size * wanted
        if not wanted or (total > _MOST_BYTES and index >= 2):
            shutil.rmtree(backup.folder, ignore_errors=True)


def damaged_files(folder: Path) -> list[str]:
    """The names of those of the project's two files that are missing or cannot be read."""
    names = []
    try:
        read_project_file(folder)
    except NewerFormat:
        raise
    except PatchwrightError:
        names.append(PROJECT_FILE)
    try:
        verify_database(folder / STORE_FILE)
        load_content(folder / STORE_FILE)
    except PatchwrightError:
        names.append(STORE_FILE)
    return names


def _read_copy(path: Path) -> Content:
    try:
        verify_database(path)
        return load_content(path)
    except Damaged as error:
        raise PatchwrightError(path, error.cause, "Choose another backup.") from error


def copied_content(copy: Path, crs: str) -> Content:
    found = _read_copy(copy)
    return replace(found, crs=crs).with_layers(
        lambda _, layer: Layered(layer.table.moved(lambda shapes: reproject(shapes, found.crs, crs)))
    )


def restoring_edit(content: Content, copy: Path) -> Edit:
    """The edit that takes labels, classes, complete areas and reviews to their state in a copy."""
    return content.edit_to(copied_content(copy, content.crs), "restoring a backup")


def _write_out(ledger: Ledger, content: Content, target: Path) -> None:
    """The split, the vetoes and the user's own fields come from the store if it is sound, else from a backup."""
    for source in (ledger.path, *(backup.store_path for backup in list_backups(ledger.path.parent)[:1])):
        with suppress(PatchwrightError):
            ledger.copy_to(target, content, source=source)
            verify_database(target)
            return
        target.unlink(missing_ok=True)
    ledger.copy_to(target, content, source=None)


def save_copy(ledger: Ledger, target: Path, content: Content | None = None) -> None:
    """Write the labels to another file: these, or else all with the unsaved edits."""
    if target.resolve() == ledger.path:
        raise PatchwrightError(target, "is the project's own file", "Choose another name or folder.")
    with replacing(target) as partial:
        _write_out(ledger, content or ledger.content, partial)


def rewrite_store(ledger: Ledger) -> None:
    """Replace a lost or damaged store with the labels in memory."""
    with ledger.replacing_store() as content, replacing(ledger.path) as partial:
        _write_out(ledger, content, partial)
        _put_aside(ledger.path)


def _put_aside(path: Path) -> list[Path]:
    """Its journals go too, or they would be played into the next file of that name."""
    stamp = time.strftime(STAMP)
    places = (path.parent / BACKUPS / f"replaced-{stamp}-{number}" for number in itertools.count(1))
    place = next(place for place in places if not (place / path.name).exists())
    for old in [path.with_name(f"{path.name}{suffix}") for suffix in ("-wal", "-shm", "-journal", "")]:
        if old.exists():
            place.mkdir(parents=True, exist_ok=True)
            old.rename(place / old.name)
    return list(place.glob(path.name))


def restore_backup(project: PathName, source: PathName) -> list[Path]:
    """Put a backup's files in place of the damaged ones, or its labels if neither is damaged.

    `source` is a backup's folder or a copy of the labels. Returns where the replaced files were put aside.
    """
    folder, source = project_folder(project), absolute(source)
    labels = source / STORE_FILE if source.is_dir() else source
    _read_copy(labels)
    names, aside = damaged_files(folder) or [STORE_FILE], []
    if PROJECT_FILE in names:
        read_project_file(labels.parent)
    if STORE_FILE in names:
        require_alone(folder / STORE_FILE)
    for name in names:
        with replacing(folder / name) as partial:
            if name == STORE_FILE:
                copy_database(labels, partial)
            else:
                shutil.copyfile(labels.with_name(name), partial)
            aside += _put_aside(folder / name)
    return aside
