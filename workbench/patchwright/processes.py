"""What child processes need to know about who started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

#: Ctrl+C, a polite kill, and a closed terminal.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def end_with_parent(last_act: Callable[[], object] = lambda: None) -> None:
    """Leave no orphan. A thread waits for the parent's death, since a download may occupy the main one for minutes."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            try:
                last_act()
            finally:
                os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def take_orders(parent: Connection) -> None:
    """Be a child that calls what its parent sends, with the pipe, and leaves it to the parent to answer signals.

    As an argument of the process, a large order would block the parent for ever if the child died while starting.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    end_with_parent()
    parent.recv()(parent)


def is_follower() -> bool:
    """Whether torchrun has started this process beside the first, which alone writes and prints."""
    return bool((place := torchrun_place()) and place[0])


def torchrun_place() -> tuple[int, int, int, int] | None:
    """If torchrun has started several processes: this one's rank and their number, in all and on this machine."""
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    if not all(name in os.environ for name in names):
        return None
    rank, size, local_rank, local_size = (int(os.environ[name]) for name in names)
    return (rank, size, local_rank, local_size) if size > 1 else None
