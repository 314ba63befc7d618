"""Starting the window."""

import signal
import sys
from pathlib import Path

import pyqtgraph  # noqa: F401  (Qt's objects belong to the thread that makes them, and the map is loaded by another.)
from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication
from rasterio.env import set_gdal_config

from patchwright.allocator import share_one_heap
from patchwright_services.preferences import recall_bytes
from patchwright_ui.qt.theme import apply_theme
from patchwright_ui.qt.window import MainWindow


def create_application() -> QApplication:
    # A paint takes Python's lock many times, and would wait 5 ms for each while a plan is being made.
    sys.setswitchinterval(0.0005)
    set_gdal_config("GDAL_CACHEMAX", 64 << 20)  # The map has a cache of finished tiles. Jobs keep their own setting.
    share_one_heap()
    application = QApplication(["patchwright"])
    application.setApplicationName("Patchwright")
    application.setDesktopFileName("patchwright")
    apply_theme(application)
    return application


def run(project: Path | None = None) -> int:
    application = create_application()
    window = MainWindow()

    sys.excepthook = lambda _, error, __: window.report(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.shut_down))
    heartbeat = QTimer(window)  # Python handles a signal only when some Python code runs.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)
    window.resize((window.screen().availableSize() * 0.85).boundedTo(QSize(1600, 960)))
    window.show() if window.restoreGeometry(recall_bytes("window")) else window.showMaximized()
    if project is not None:
        window.open_project(project)
    return application.exec()
