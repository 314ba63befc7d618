"""Paths for pyogrio, which reads "!" and ";" as parts of a URI and would then use another file."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from patchwright.files import replacing

_SPECIAL = re.compile("[!;]")


@contextmanager
def plain_input(path: Path) -> Iterator[Path]:
    """The file itself, or else a copy of it and its sidecar files under a plain name."""
    if not _SPECIAL.search(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        for file in path.parent.iterdir():
            if file.stem == path.stem and file.is_file():
                shutil.copyfile(file, Path(folder, _SPECIAL.sub("_", file.name)))
        yield Path(folder, _SPECIAL.sub("_", path.name))


@contextmanager
def plain_output(path: Path) -> Iterator[Path]:
    """A plain name to write to. On success, that file replaces `path` in one step."""
    with replacing(path) as partial, tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, partial.name)
        yield scratch
        shutil.move(scratch, partial)
