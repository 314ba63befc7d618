"""What the benchmarks share. They are scripts, and never part of the test run."""

import json
import os
import shutil
import statistics
import subprocess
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


def note(name, value):
    """Hand a figure to `suite.py`. Its name ends with its unit."""
    print(json.dumps([name, float(value)]), flush=True)


def run_steps(steps, *context):
    """Call those of a script's steps that its arguments name after the input's folder, or else all."""
    for step in steps:
        if not sys.argv[2:] or step.__name__ in sys.argv[2:]:
            step(*context)


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def use_own_folders(folder):
    """An empty cache, and no trace in the user's list of recent projects."""
    os.environ.update(PATCHWRIGHT_CACHE=str(fresh(folder) / "cache"), PATCHWRIGHT_HOME=str(folder / "home"))


def peer_says(python, script, *arguments):
    """The words of the last line that a script in `peers/` prints, run with another environment's Python."""
    command = [python, "-P", Path(__file__).parent / "peers" / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr[-2000:]
    return done.stdout.splitlines()[-1].split()


def peak_gb():
    """Of this process alone, on Linux. `getrusage` would count the parent's peak too."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e9


def _abort(*error):
    """Qt swallows an exception in a slot, and work that failed would be timed as if it were done."""
    sys.__excepthook__(*error)
    os._exit(1)


sys.excepthook = _abort
