"""From starting `patchwright` until its start page has been painted and answers, and until it could show a map.

python tests/benchmarks/starting.py
"""

import subprocess
import sys
from functools import partial

from harness import median_seconds

_PROGRAM = """
import os, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from patchwright_ui.cli import main

def watched(application, loop=QApplication.exec):
    application.processEvents()
    timer = QTimer(interval=1, timeout=lambda: {condition} and os._exit(0))
    timer.start()
    loop()

QApplication.exec = watched
main()
"""
_MOMENTS = {
    "a usable window": "True",
    "the map's libraries loaded": "hasattr(sys.modules.get('patchwright_ui.qt.workspace'), 'Workspace')",
}

if __name__ == "__main__":
    for name, condition in _MOMENTS.items():
        command = [sys.executable, "-c", _PROGRAM.format(condition=condition)]
        seconds = median_seconds(partial(subprocess.run, command, check=True, capture_output=True), 7)
        print(f"start to {name}: {seconds:.2f} s")
