"""Supervising a job in a child process, so that a CUDA fault or a lack of memory cannot take the window down."""

import multiprocessing
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from patchwright.progress import Cancel, Exported, Failed, OnEvent, Started, Trained
from patchwright_services.worker import Request, TrainRequest, log_tail, work

#: How long a job gets to wind down after a stop. Its best model is on disk by then in any case.
_GRACE_S = 20.0
#: The same for a trainer that has not begun, and so has nothing to save.
_GRACE_BEFORE_START_S = 1.5


def run_job(request: Request, *, on_event: OnEvent, cancel: Cancel) -> None:
    """Relay the child's events until it has gone. The last one is always its result or a `Failed`."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    grace = _GRACE_BEFORE_START_S if isinstance(request, TrainRequest) else _GRACE_S
    asked_at: float | None = None
    outcome: Trained | Exported | Failed | None = None
    with tempfile.TemporaryDirectory(prefix="patchwright-") as scratch, ours:
        log = Path(scratch, "job.log")
        log.touch()
        child = context.Process(target=work, args=(request, theirs, log))
        with theirs:
            child.start()
        try:
            while outcome is None and (asked_at is None or time.monotonic() < asked_at + grace):
                if asked_at is None and cancel():
                    asked_at = time.monotonic()
                    with suppress(OSError):
                        ours.send("stop")
                try:
                    event = ours.recv() if ours.poll(0.05) else None
                except (EOFError, OSError):
                    break
                if isinstance(event, Trained | Exported | Failed):
                    outcome = event
                elif event is not None:
                    grace = _GRACE_S if isinstance(event, Started) else grace
                    on_event(event)
        finally:
            # Its work is on disk or given up. Only Python's slow shutdown with torch loaded is cut short.
            child.join(0.2)
            child.kill()
            child.join()
        if outcome is None and asked_at is not None:
            outcome = Failed("Stopped.", cancelled=True)
        elif outcome is None:
            tail = log_tail(log, lines=12)
            hint = tail or "The system may have run out of memory: try a smaller batch or patch size."
            outcome = Failed(f"The job ended unexpectedly with exit code {child.exitcode}.\n{hint}")
    on_event(outcome)
