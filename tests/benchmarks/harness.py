"""What the benchmarks share. They are scripts, and never part of the test run."""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("GDAL_CACHEMAX", "256")


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work, runs=3):
    return statistics.median(timed(work) for _ in range(runs))


def peak_gb():
    """Of this process alone, on Linux. `getrusage` would count the parent's peak too."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e9


def _abort(*error):
    """Qt swallows an exception in a slot, and work that failed would be timed as if it were done."""
    sys.__excepthook__(*error)
    os._exit(1)


sys.excepthook = _abort
