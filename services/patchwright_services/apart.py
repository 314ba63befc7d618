"""Calling a function in a child process, for work during which a library would hold Python's lock for seconds."""

import multiprocessing
import pickle
import signal
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from patchwright.errors import Cancelled, PatchwrightError, writing
from patchwright.processes import end_with_parent
from patchwright.progress import Cancel, OnEvent, Progress, ignore, never

#: GDAL reads less than this within a stall that nobody notices, and sooner than a process starts.
_LEAST_BYTES = 4 << 20


def read_apart[T](
    read: Callable[..., T], paths: Sequence[Path], *arguments: Any, on_event: OnEvent = ignore, cancel: Cancel = never
) -> T:
    """What `read(paths, *arguments)` gives or refuses. It runs in this process if the files are small."""
    work, size = partial(read, paths, *arguments), 0
    with suppress(OSError):
        size = sum(path.stat().st_size for path in paths)
    on_event(Progress(f"Reading {paths[0].name}" + " and others" * (len(paths) > 1)))
    if size < _LEAST_BYTES:
        return work()
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory(prefix="patchwright-") as scratch:
        child = multiprocessing.get_context("spawn").Process(target=_serve, args=(task := Path(scratch, "task"),))
        task.write_bytes(pickle.dumps(work))
        child.start()
        while child.is_alive():
            child.join(0.05)
            if cancel():
                child.kill()
                child.join()
                raise Cancelled(paths[0])
        if child.exitcode:
            raise PatchwrightError(
                paths[0],
                f"ended the process that read it (exit code {child.exitcode})",
                "Check that it opens in a GIS, and that there is memory and temporary disk space for it.",
            )
        with task.open("rb") as file:  # From a file, unpickling lets go of the lock at each read.
            outcome: T | PatchwrightError = pickle.load(file)
    if isinstance(outcome, PatchwrightError):
        raise outcome
    return outcome


def _serve(task: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    try:
        outcome = pickle.loads(task.read_bytes())()
    except PatchwrightError as error:
        outcome = error
    with task.open("wb") as file:
        pickler = pickle.Pickler(file)
        pickler.fast = True  # No memo of a million shapes.
        pickler.dump(outcome)
