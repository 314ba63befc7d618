"""Finding input files, and writing output so that a half-written file never has its final name."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import appdirs
from filelock import FileLock, Timeout

from patchwright.errors import PatchwrightError, writing

PathName = str | os.PathLike[str]
#: A file, a folder, or several of either.
PathNames = PathName | Iterable[PathName]

IMAGE_SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img", ".png", ".jpg", ".jpeg", ".webp", ".bmp")
LABEL_SUFFIXES = (".gpkg", ".geojson", ".shp", ".fgb", ".kml", ".kmz", ".zip", ".json")
PROJECT_FILE = "project.json"
STACKS = "band-stacks"
COMPARISONS = "comparisons"
LOCK_FILE = ".lock"
MANIFEST_FILE = "manifest.csv"
DATASET_FILE = "dataset.json"


def absolute(path: PathName) -> Path:
    return Path(path).expanduser().resolve()


def cache_folder() -> Path:
    return Path(os.environ.get("PATCHWRIGHT_CACHE") or appdirs.user_cache_dir("patchwright"))


def project_folder(path: PathName) -> Path:
    """A project is named by its folder or by its `project.json`."""
    place = absolute(path)
    return place.parent if place.name == PROJECT_FILE else place


def files_below(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Matching files at any depth, sorted. Hidden files, projects and exported data sets are not input."""
    found: list[Path] = []
    for root, folders, names in os.walk(folder):
        if PROJECT_FILE in names:
            folders[:] = [
                name for name in folders if name not in ("runs", "backups", "predictions", STACKS, COMPARISONS)
            ]
            names = [name for name in names if name not in (PROJECT_FILE, "labels.gpkg")]
        if MANIFEST_FILE in names and DATASET_FILE in names:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(root, n) for n in names if Path(n).suffix.lower() in suffixes and n[0] != "."]
    return sorted(found)


def each_path(paths: PathNames) -> list[Path]:
    return list(map(absolute, [paths] if isinstance(paths, str | os.PathLike) else paths))


def find_files(paths: PathNames, suffixes: Collection[str], *, skip: Collection[Path] = ()) -> list[Path]:
    """Each file that is named, whatever its suffix, and the matching files in each folder but for `skip`."""
    found: list[Path] = []
    for path in each_path(paths):
        if not path.exists():
            raise PatchwrightError(path, "does not exist", "Check the path.")
        files = [file for file in files_below(path, suffixes) if file not in skip] if path.is_dir() else [path]
        if not files:
            raise PatchwrightError(
                path, f"holds no {', '.join(suffixes)} file", "Choose another folder, or name the files."
            )
        found += files
    return list(dict.fromkeys(found))


def short_names(files: Sequence[Path]) -> dict[Path, str]:
    """Their paths from the folder that they all lie below."""
    levels = zip(*(file.parent.parts for file in files), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {file: "/".join(file.parts[max(depth, 1) :]) for file in files}


def _hidden_name(path: Path) -> str:
    return f".partial-{uuid.uuid4().hex[:8]}{path.suffix}"


def replace_file(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open, so there this keeps trying for 2.5 s."""
    if sys.platform == "win32":
        for attempt in range(8):
            with suppress(PermissionError):
                source.replace(target)
                return
            time.sleep(0.01 * 2**attempt)
    source.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary file name; on success, sync that file and rename it to `path`."""
    partial = path.with_name(_hidden_name(path))
    with writing(path):
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            replace_file(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def stamped_folder(parent: Path) -> Path:
    """Make a new folder that is named after the present time."""
    stamp, attempt = time.strftime("%Y%m%d-%H%M%S"), 1
    with writing(parent):
        parent.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := parent / (stamp if attempt == 1 else f"{stamp}-{attempt}")).mkdir()
                return folder
            attempt += 1


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Be the only one to train in this folder, and clear up after the last. The system lets go when a process dies."""
    with ExitStack() as stack:
        with writing(folder):
            try:
                stack.enter_context(FileLock(folder / LOCK_FILE, timeout=1))
            except Timeout:
                raise PatchwrightError(folder, "is being trained already", "Stop that first.") from None
            for left in (*folder.glob(".partial-*"), *folder.glob(".tmp*")):  # Ours, and safetensors'.
                left.unlink()
        yield


def require_empty(folder: Path) -> None:
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(p.name[0] != "." for p in folder.iterdir())):
            raise PatchwrightError(folder, "already exists and is not empty", "Choose a new or empty folder.")


@contextmanager
def filling(folder: Path, *, last: str) -> Iterator[Path]:
    """Give a hidden folder inside a new or empty `folder`; on success, move its contents up.

    The file named `last` arrives last and so marks the folder as whole. A failure leaves nothing behind.
    """
    require_empty(folder)
    partial = folder / _hidden_name(Path())
    with creating(folder, own=[partial.name]), writing(folder):
        partial.mkdir()
        yield partial
        require_empty(folder)
        for entry in sorted(partial.iterdir(), key=lambda entry: entry.name == last):
            entry.rename(folder / entry.name)
        partial.rmdir()


@contextmanager
def creating(folder: Path, *, own: Collection[str]) -> Iterator[None]:
    """Let the block create the entries named `own` in a folder that may hold other files; undo that on failure."""
    with writing(folder):
        taken = [name for name in own if (folder / name).exists()]
        if taken:
            cause = "is a project already" if PROJECT_FILE in taken else f"already holds '{taken[0]}'"
            raise PatchwrightError(folder, cause, "Choose another folder.")
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for name in own:
            if (folder / name).is_dir():
                shutil.rmtree(folder / name)
            (folder / name).unlink(missing_ok=True)
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise
