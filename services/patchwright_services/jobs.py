"""Supervising a job in a child process, so that a CUDA fault or a lack of memory cannot take the window down."""

import multiprocessing
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from patchwright.errors import PatchwrightError
from patchwright.files import write_text
from patchwright.learning.runs import Run
from patchwright.progress import Cancel, Failed, OnEvent, Result, Started
from patchwright_services.requests import DoctorRequest, Request, ResumeRequest, TrainRequest
from patchwright_services.worker import GRACE_S, log_tail, work

#: For a trainer that has not begun, and so has nothing to save.
_GRACE_BEFORE_START_S = 1.5


def run_job(request: Request, *, on_event: OnEvent, cancel: Cancel) -> None:
    """Relay the child's events until it has gone. The last one is always its result or a `Failed`."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    grace = _GRACE_BEFORE_START_S if isinstance(request, TrainRequest | ResumeRequest | DoctorRequest) else GRACE_S
    asked_at: float | None = None
    outcome: Result | Failed | None = None
    run: Run | None = None
    # Windows cannot delete the log while a killed trainer's helpers still have it open.
    with tempfile.TemporaryDirectory(prefix="patchwright-", ignore_cleanup_errors=True) as scratch, ours:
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
                except EOFError, OSError:
                    break
                if isinstance(event, Result | Failed):
                    outcome = event
                elif event is not None:
                    if isinstance(event, Started) and event.run:
                        grace, run = GRACE_S, Run(event.run)
                    on_event(event)
        finally:
            # Its work is on disk or given up. Only Python's slow shutdown with torch loaded is cut short.
            child.join(0.2)
            child.kill()
            child.join()
        if outcome is None and asked_at is not None:
            outcome = Failed("Stopped.", cancelled=True)
        elif outcome is None:
            outcome = Failed(
                f"The job ended unexpectedly {_how(child.exitcode or 0)}\n{log_tail(log, lines=60)}".strip()
            )
            if run and not run.is_finished:  # A comparison may have ended between two of its runs.
                with suppress(PatchwrightError):
                    write_text(run.folder / "crash.log", log_tail(log, lines=2000))
                    run.record(outcome)
    on_event(outcome)


def _how(exit_code: int) -> str:
    if exit_code >= 0:
        return f"with exit code {exit_code}."
    killed = " The system may have run out of memory: try fewer patches at once." * (exit_code == -9)
    return f"({signal.strsignal(-exit_code)}).{killed}"
