"""Tuning glibc's allocator. With any other C library, none of this does anything."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def _set(*settings: tuple[int, int]) -> None:
    for setting, value in settings:
        if _LIBC:
            _LIBC.mallopt(setting, value)


def share_one_heap() -> None:
    """Each thread would get a heap of its own, and keep as much as it has ever needed."""
    _set((_M_ARENA_MAX, 1))


def hand_back() -> None:
    """Return freed memory to the system."""
    if _LIBC:
        _LIBC.malloc_trim(0)


@contextmanager
def keeping_freed() -> Iterator[None]:
    """glibc would hand each large array back, and fault it in anew the next time."""
    _set((_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1))
    try:
        yield
    finally:  # To where glibc's own adjustments end up, since it makes none from now on.
        _set((_M_MMAP_MAX, 65536), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 64 << 20))
        hand_back()
