"""From starting `patchwright` until its start page has been painted and answers.

python tests/benchmarks/starting.py
"""

import subprocess
import sys

from harness import median_seconds

_PROGRAM = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from patchwright_ui.cli import main

loop = QApplication.exec
QApplication.exec = lambda application: (application.processEvents(), QTimer.singleShot(0, lambda: os._exit(0)), loop())
main()
"""

if __name__ == "__main__":
    seconds = median_seconds(
        lambda: subprocess.run([sys.executable, "-c", _PROGRAM], check=True, capture_output=True), 7
    )
    print(f"start to a usable window: {seconds:.2f} s")
