"""What runs in a job's child process."""

import faulthandler
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from tqdm import tqdm

import patchwright as pw
from patchwright.errors import NoPretrainedWeights
from patchwright.processes import end_with_parent
from patchwright.progress import Event, Failed
from patchwright_services.requests import Request

#: How long a job gets to wind down after a stop. Its best model and a checkpoint are on disk by then in any case.
GRACE_S = 20.0


def work(request: Request, parent: Connection, log: Path) -> None:
    """Do the job.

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
    end_with_parent(lambda: time.sleep(GRACE_S))
    if sys.platform == "win32":  # The map comes first when they compete for a core.
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)
    try:
        request.run(send, cancel)
    except pw.PatchwrightError as error:
        lacks_weights = isinstance(error, NoPretrainedWeights)
        send(Failed(str(error), cancelled=isinstance(error, pw.Cancelled), lacks_weights=lacks_weights))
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
    # On Windows, Python's own streams can write only to a console, and are None if there was none.
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    faulthandler.enable(2, c_stack=False)  # That would push Python's own frames out of the log's tail.
    # Downloads draw progress bars. Their usual lock outlives a killed child, and Python then warns in the terminal.
    tqdm.set_lock(threading.RLock())


def log_tail(log: Path, *, lines: int) -> str:
    """Without the list of all loaded modules, with which Python ends its report of a crash."""
    text = log.read_text("utf-8", "replace").partition("\nExtension modules:")[0]
    return "\n".join(text.rstrip().splitlines()[-lines:])
