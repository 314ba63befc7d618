"""Telling apart what a user drops on the window."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from patchwright.files import IMAGE_SUFFIXES, LABEL_SUFFIXES, PROJECT_FILE, files_below
from patchwright.imagery.gathering import is_in_mask_folder

#: GDAL finds these beside the file that they belong to.
_SIDECARS = (
    ".shx",
    ".dbf",
    ".prj",
    ".cpg",
    ".qix",
    ".sbn",
    ".sbx",
    ".qmd",
    ".tfw",
    ".jgw",
    ".pgw",
    ".wld",
    ".j2w",
    ".ovr",
    ".msk",
    ".xml",
)


@dataclass(frozen=True)
class Dropped:
    project: Path | None
    images: list[Path]
    labels: list[Path]
    #: Images in a folder that is named as one of masks.
    masks: list[Path] = field(default_factory=list)


def sort_dropped(paths: Sequence[Path]) -> Dropped:
    """A file of an unknown kind counts as imagery, so that GDAL gets to say what is wrong with it."""
    dropped = Dropped(None, [], [])
    for path in paths:
        if path.name == PROJECT_FILE or (path / PROJECT_FILE).is_file():
            return Dropped(path, [], [])
        files = files_below(path, IMAGE_SUFFIXES + LABEL_SUFFIXES) if path.is_dir() else [path]
        for file in files or [path]:
            if file.suffix.lower() in LABEL_SUFFIXES:
                dropped.labels.append(file)
            elif file.suffix.lower() in _SIDECARS and len(paths) > 1:
                continue
            elif is_in_mask_folder(file, path.parent.parent if file == path else path.parent):
                dropped.masks.append(file)
            elif path not in dropped.images:  # A folder stays one, so that what does not fit in it is skipped.
                dropped.images.append(path)
    return dropped
