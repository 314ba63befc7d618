"""Starting the window."""

import gc
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox
from rasterio.env import set_gdal_config

from patchwright.allocator import share_one_heap
from patchwright.errors import PatchwrightError
from patchwright_ui.qt.dialogs.messages import show_error, show_message
from patchwright_ui.qt.theme import apply_theme
from patchwright_ui.qt.window import MainWindow


def create_application() -> QApplication:
    # A paint takes Python's lock many times, and would wait 5 ms for each while a plan is being made.
    sys.setswitchinterval(0.0005)
    set_gdal_config("GDAL_CACHEMAX", 64 << 20)  # The map has a cache of finished tiles. Jobs keep their own setting.
    share_one_heap()
    application = QApplication(["patchwright"])
    application.setApplicationName("Patchwright")
    apply_theme(application)
    gc.freeze()  # A full collection would walk every loaded module, and stall the window for 0.1 s.
    return application


def run(project: Path | None = None) -> int:
    application = create_application()
    window = MainWindow()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        if window.findChildren(QMessageBox):  # A fault in a paint would otherwise open boxes without end.
            return
        if isinstance(error, PatchwrightError):
            show_error(window, error)
        else:
            text = f"Something unexpected went wrong: {error}\n\nThe project on disk is unharmed."
            show_message(window, text, "".join(traceback.format_exception(error)))

    sys.excepthook = report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.shut_down))
    heartbeat = QTimer(window)  # Python handles a signal only when some Python code runs.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)
    window.resize((window.screen().availableSize() * 0.85).boundedTo(QSize(1600, 960)))
    window.showMaximized()
    if project is not None:
        window.open_project(project)
    return application.exec()
