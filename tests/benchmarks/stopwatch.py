"""The window under a stopwatch, and the gestures that the benchmarks make in it."""

import faulthandler
import itertools
import os
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec

import harness  # noqa: F401

import numpy as np
import shapely
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

import patchwright_ui.qt.workspace  # noqa: F401  (`starting.py` times its loading.)
from driver import CTRL, MIDDLE, PLAIN, Driver, Key

MAP = 1600, 900
FRAME_S = 1 / 60
#: With this set, a stall of more than that many seconds prints where each thread is.
_TRACE_S = float(os.environ.get("TRACE_STALLS", 0))


class Watched(Driver):
    """A timer ticks whenever the GUI thread is free, so the gaps between its ticks are the stalls."""

    def __init__(self):
        # A child process imports the main module, which for users is the command line and not a benchmark.
        sys.modules["__main__"].__spec__ = find_spec("patchwright_ui.cli")
        super().__init__((MAP[0] + 660, MAP[1] + 440))
        self._last, self._longest = time.perf_counter(), 0.0
        self._timer = QTimer(self.window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        #: The longest of each action, in seconds.
        self.stalls = {}

    def _tick(self):
        now = time.perf_counter()
        self._last, self._longest = now, max(self._longest, now - self._last)
        if _TRACE_S:
            faulthandler.dump_traceback_later(_TRACE_S)

    @contextmanager
    def action(self, name):
        """Gives a function that says how many seconds have passed."""
        self._last, self._longest = (began := time.perf_counter()), 0.0
        yield lambda: time.perf_counter() - began
        self._tick()
        faulthandler.cancel_dump_traceback_later()
        self.stalls[name] = max(self.stalls.get(name, 0), self._longest)

    def turn(self):
        """One turn of the event loop, as there is between any two of a user's gestures."""
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def press(self, key, modifier=PLAIN):
        super().press(key, modifier)
        self.turn()

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def run_job(self, controls, until=lambda: False):
        self.click(controls.start)
        self.until(lambda: until() or not controls.running, 900)
        assert not self.window.findChildren(QMessageBox), controls.status.text()

    def size_map(self):
        for _ in range(12):  # The splitters share out what the window gains.
            self.window.resize(
                self.window.width() + MAP[0] - self.map.width(), self.window.height() + MAP[1] - self.map.height()
            )
            self.turn()
        self.settle()

    def drawn(self):
        """Wait until imagery and overlays show the present view, and paint it."""
        self.until(lambda: self.map.is_drawn and self.map.imagery.is_drawn)
        self.map.viewport().repaint()

    def look_at_label(self, across_px):
        """Show this many pixels of the scene, around one of its labels. Returns where that is."""
        scene, project = self.session.scene, self.session.project
        row = project.content.labels.rows_near(scene.footprint(project.crs, margin_px=-150).bounds)[0][0]
        centre = shapely.get_coordinates(scene.to_pixels(project.content.labels.base.shapes_at([row]), project.crs))[0]
        self.map.zoom_to((*centre, *centre))
        self.map.zoom_by((self.map.view[2] - self.map.view[0]) / across_px)
        return centre

    def frames(self, gestures):
        """Make one gesture a frame. A frame lasts from when it is due until it is painted."""
        times, due = [], time.perf_counter()
        for gesture in gestures:
            while time.perf_counter() < due:
                self.turn()
                time.sleep(0.0005)
            gesture()
            self.turn()
            self.turn()
            times.append((now := time.perf_counter()) - due)
            due = max(due + FRAME_S, now)
        return times

    def panning(self, count):
        """Round in a circle, with the middle button held."""
        viewport, middle = self.map.viewport(), self.map.viewport().rect().center()
        places = [
            middle + QPoint(*(300 * np.array([np.cos(a) - 1, np.sin(a)])).round())
            for a in np.linspace(0, 2 * np.pi, count)
        ]
        QTest.mousePress(viewport, MIDDLE, PLAIN, middle)
        for place in places:
            yield lambda place=place: self.move(viewport, place, MIDDLE)
        QTest.mouseRelease(viewport, MIDDLE, PLAIN, places[-1])

    def zooming(self, notches):
        """A notch of the wheel every third frame."""
        for notch in notches:
            yield lambda notch=notch: self.wheel(self.map.viewport().rect().center(), notch)
            yield from [self.map.viewport().update] * 2

    def edits(self, centre):
        """Draw, move, erase and undo. Each leaves only its last event, which makes the edit, to be timed."""
        for step in itertools.count():
            x, y = np.add(centre, (step % 5 * 120 - 300, step // 5 % 3 * 110 - 170))
            self.press(Key.Key_P)
            for place in ((x, y), (x + 70, y + 5), (x + 65, y + 60), (x - 4, y + 50)):
                self.click_map(*place, held=CTRL)
                self.turn()
            yield lambda: self.press(Key.Key_Return)
            self.press(Key.Key_M)
            self.drag_map((x + 30, y + 30), (x + 36, y + 36), (x + 40, y + 40))
            self.turn()
            yield lambda x=x, y=y: self.drag_map((x + 30, y + 30), (x + 45, y + 38))
            self.press(Key.Key_E)
            yield lambda x=x, y=y: self.drag_map((x, y + 20), (x + 40, y + 30), (x + 90, y + 30))
            yield lambda: self.press(Key.Key_Z, CTRL)
            self.press(Key.Key_Escape)
