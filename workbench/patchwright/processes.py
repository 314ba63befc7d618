"""What child processes need to know about who started them."""

import multiprocessing
import os
import threading
from collections.abc import Callable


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


def torchrun_place() -> tuple[int, int, int, int] | None:
    """If torchrun has started several processes: this one's rank and their number, in all and on this machine."""
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    if not all(name in os.environ for name in names):
        return None
    rank, size, local_rank, local_size = (int(os.environ[name]) for name in names)
    return (rank, size, local_rank, local_size) if size > 1 else None
