"""What is derived from a scene's pixels and kept in the user's cache folder."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from patchwright.errors import Cancelled
from patchwright.files import cache_folder
from patchwright.imagery.scene import Scene, file_identity
from patchwright.progress import Cancel


class Shelf:
    """One folder of the cache, which drops the entries that were used least recently. Any thread may use it."""

    def __init__(self, name: str, *, version: int, most_bytes: int) -> None:
        self._name, self._version, self._most_bytes = name, version, most_bytes
        self._unchecked_bytes = most_bytes
        self._lock = threading.Lock()
        self._makers: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def key(self, scene: Scene) -> str:
        """Changes with the file, its bands and its nodata value."""
        identity = (*file_identity(scene.path), scene.bands, scene.nodata, self._version)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

    @property
    def folder(self) -> Path:
        return cache_folder() / self._name

    @contextmanager
    def making(self, key: str, cancel: Cancel) -> Iterator[None]:
        """Wait for any other thread that is making this entry."""
        with self._lock:
            lock = self._makers.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=0.05):
            if cancel():
                raise Cancelled(self.folder)
        try:
            yield
        finally:
            lock.release()

    def trim(self, added_bytes: int) -> None:
        """Only now and then, or adding many small entries would list the folder for each."""
        with self._lock, suppress(OSError):
            self._unchecked_bytes += added_bytes
            if self._unchecked_bytes < self._most_bytes / 20:
                return
            self._unchecked_bytes = total = 0
            for entry in sorted(os.scandir(self.folder), key=lambda entry: -entry.stat().st_mtime):
                total += _bytes_in(Path(entry))
                if total > self._most_bytes:
                    shutil.rmtree(entry) if entry.is_dir() else Path(entry).unlink()


def _bytes_in(path: Path) -> int:
    """At any depth, since a build that was killed leaves its files a folder further down."""
    return sum(map(_bytes_in, path.iterdir())) if path.is_dir() else path.stat().st_size
