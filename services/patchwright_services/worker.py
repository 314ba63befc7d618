"""What runs in a job's child process."""

import faulthandler
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from tqdm import tqdm

import patchwright as pw
from patchwright.progress import Cancel, Event, Failed, OnEvent, Progress
from patchwright.project_file import Settings


@dataclass(frozen=True)
class TrainRequest:
    project: Path
    settings: Settings

    def run(self, plan: "pw.PatchPlan", on_event: OnEvent, cancel: Cancel) -> None:
        on_event(Progress("Loading PyTorch"))
        pw.train(plan, self.settings.training, self.settings.augment, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class ExportRequest:
    project: Path
    settings: Settings
    folder: Path

    def run(self, plan: "pw.PatchPlan", on_event: OnEvent, cancel: Cancel) -> None:
        pw.export_patches(plan, self.folder, on_event=on_event, cancel=cancel)


Request = TrainRequest | ExportRequest


def work(request: Request, parent: Connection, log: Path) -> None:
    """Plan again, which gives the plan that the window shows, and do the job.

    Any message from the parent is a request to stop. So is its death, which closes the pipe.
    """

    def cancel() -> bool:
        try:
            return parent.poll()
        except OSError:
            return True

    def send(event: Event) -> None:
        with suppress(OSError):
            parent.send(event)

    leave_terminal(log)
    if sys.platform != "win32":
        os.nice(5)  # The map comes first when they compete for a core.
    try:
        send(Progress("Planning"))
        request.run(pw.plan_patches(pw.Project(request.project), request.settings.sampling), send, cancel)
    except pw.PatchwrightError as error:
        send(Failed(str(error), cancelled=isinstance(error, pw.Cancelled)))
    except Exception:
        with log.open("a", encoding="utf-8") as file:
            traceback.print_exc(file=file)
        sys.exit(1)


def leave_terminal(log: Path) -> None:
    """Send a child's output and crashes to its log, and leave Ctrl+C for the parent to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    faulthandler.enable(2)
    # Downloads draw progress bars. Their usual lock outlives a killed child, and Python then warns in the terminal.
    tqdm.set_lock(threading.RLock())


def log_tail(log: Path, *, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", "replace").splitlines()[-lines:])
