"""The strip under the window: what is going on, and where the cursor is."""

import numpy as np
from pyproj import CRS
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from patchwright.geometry import WGS84, apply_points, is_pixels, reproject_points
from patchwright.progress import Progress
from patchwright.wording import counted, listed
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import button, label


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._geographic = session, False
        self._task, self.coordinates, self._grid = (label("", "muted", wrap=False) for _ in range(3))
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(140)
        self.cancel = button("Cancel", session.cancel_change)
        self.cancel.setStyleSheet("padding: 0 10px")
        for widget in (self._task, self._bar, self.cancel):
            self.addWidget(widget)
        self.saved, self._selected = label(wrap=False), label("", "muted", wrap=False)
        self._fading = QTimer(self, singleShot=True, interval=5000)
        self._fading.timeout.connect(self._task.clear)
        for widget in (self._selected, self.coordinates, self._grid, self.saved):
            widget.setContentsMargins(8, 0, 8, 0)
            self.addPermanentWidget(widget)
        self._task.setContentsMargins(8, 0, 8, 0)
        session.progressed.connect(self._progress)
        session.scene_changed.connect(self._scene_changed)
        session.noted.connect(self._note)
        for signal in (session.content_changed, session.saver.synced):
            signal.connect(self._show_saved)
        for signal in (session.content_changed, session.desk_changed):
            signal.connect(self._show_selected)
        self.saved.setMinimumWidth(self.saved.fontMetrics().horizontalAdvance("Not saved") + 24)
        self.saved.setToolTip("Each edit is written to the project's labels.gpkg at once.")
        self._bar.hide()
        self.cancel.hide()
        self._scene_changed()
        self._show_saved()

    def _note(self, text: str) -> None:
        self._task.setText(text)
        self._fading.start()

    def _show_saved(self) -> None:
        saver = self._session.saver
        text = "Not saved" if saver.is_at_risk else "Saving…" if saver.unsaved else "Saved"
        self.saved.setText(f"✓ {text}" if text == "Saved" else text)

    def _show_selected(self) -> None:
        desk = self._session.desk
        rows = desk.selected
        names = [one.name[:24] for one in desk.content.painted if desk.layer == "labels" and rows.count(one.value)]
        self._selected.setText(
            f"{counted(len(rows), 'shape')} selected: {listed(names, 2)}".strip(": ") if rows else ""
        )

    def _progress(self, progress: Progress | None) -> None:
        if progress is None and self._bar.isHidden():  # A passing note stays.
            return
        for widget in (self._bar, self.cancel):
            widget.setVisible(progress is not None)
        self._fading.stop()
        self._task.setText(f"{progress.task}…" if progress else "")
        if progress:
            self._bar.setMaximum(progress.total if progress.total > 1 else 0)
            self._bar.setValue(progress.done)

    def _scene_changed(self) -> None:
        scene = self._session.scene
        self.coordinates.clear()
        self._grid.setText(scene.pixel_words.replace(", ", "  ·  ") if scene else "")
        self._geographic = scene is not None and CRS(scene.crs).is_geographic

    def show_cursor(self, pixel: QPointF) -> None:
        if (scene := self._session.scene) is None:
            return
        world = apply_points(scene.transform, np.array([pixel.toTuple()]))
        parts = [f"col {np.floor(pixel.x()):.0f}, row {np.floor(pixel.y()):.0f}"]
        if not self._geographic and not is_pixels(scene.crs):
            parts.append("x {:.2f}, y {:.2f}".format(*world[0]))
        longitude, latitude = reproject_points(world, scene.crs, WGS84)[0]
        if np.isfinite(latitude):
            parts.append(
                f"{abs(latitude):.6f}° {'NS'[int(latitude < 0)]}, {abs(longitude):.6f}° {'EW'[int(longitude < 0)]}"
            )
        self.coordinates.setText("  ·  ".join(parts))
