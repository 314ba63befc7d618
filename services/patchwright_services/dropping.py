"""Telling apart what a user drops on the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from patchwright.files import IMAGE_SUFFIXES, LABEL_SUFFIXES, PROJECT_FILE, files_below

#: GDAL finds these beside the file that they belong to.
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd", ".tfw", ".jgw", ".ovr", ".msk", ".xml")


@dataclass(frozen=True)
class Dropped:
    project: Path | None
    images: list[Path]
    labels: list[Path]


def sort_dropped(paths: Sequence[Path]) -> Dropped:
    """A file of an unknown kind counts as imagery, so that GDAL gets to say what is wrong with it."""
    images: list[Path] = []
    labels: list[Path] = []
    for path in paths:
        if path.name == PROJECT_FILE or (path / PROJECT_FILE).is_file():
            return Dropped(path, [], [])
        files = files_below(path, IMAGE_SUFFIXES + LABEL_SUFFIXES) if path.is_dir() else []
        for file in files or [path]:
            if file.suffix.lower() not in _SIDECARS or len(paths) == 1:
                (labels if file.suffix.lower() in LABEL_SUFFIXES else images).append(file)
    return Dropped(None, images, labels)
