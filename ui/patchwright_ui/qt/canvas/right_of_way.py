"""Threads that draw pictures stand still during a frame of a gesture.

A frame takes Python's lock dozens of times, and would wait at each for whatever call such a thread is in.
"""

import threading

_free = threading.Event()
_free.set()
#: A frame that is never painted, as in a hidden window, holds them up for no longer than this.
_PATIENCE_S = 0.03


def begin_frame() -> None:
    _free.clear()


def end_frame() -> None:
    _free.set()


def give_way() -> None:
    if not _free.is_set() and threading.current_thread() is not threading.main_thread() and not _free.wait(_PATIENCE_S):
        end_frame()
