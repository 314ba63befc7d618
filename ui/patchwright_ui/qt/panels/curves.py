"""The live view of a run: its curves and its predictions. A reopened run feeds it the same events."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from patchwright.learning.glimpses import load_glimpses
from patchwright.progress import Event, Started
from patchwright_services.measures import MEASURES
from patchwright_ui.qt.dialogs.files import save_png
from patchwright_ui.qt.widgets.basics import STRETCH, column, label, row
from patchwright_ui.qt.widgets.charts import Charts
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.strip import Strip

_EMPTY = "Press Train, in the Train tab. Its curves and predictions show here."


class CurvesPanel(LazyWidget):
    def __init__(self) -> None:
        super().__init__()
        self._events: Sequence[Event] = ()
        self._others: Mapping[str, Sequence[Event]] = {}
        self.charts, self.strip, self.caption = Charts(MEASURES[:2], columns=2), Strip(), label(_EMPTY, "muted")
        self.choice = QComboBox()
        self.choice.addItems(MEASURES[1:])
        self.choice.setToolTip("What the second chart shows")
        self.choice.currentTextChanged.connect(self._outdate)
        right = column(row(self.choice, STRETCH), self.strip, self.caption, spacing=4)
        right.setStretch(1, 1)
        whole = row(self.charts, right, margin=6)
        whole.setStretch(0, 2)
        whole.setStretch(1, 1)
        self.setLayout(whole)

    def show_events(self, events: Sequence[Event]) -> None:
        self._events = events
        self._outdate()

    def overlay(self, others: Mapping[str, Sequence[Event]]) -> None:
        self._others = others
        self._outdate()

    def show_predictions(self) -> None:
        folder = next((event.run for event in self._events if isinstance(event, Started)), None)
        glimpses = load_glimpses(folder) if folder else None
        self.strip.display(glimpses.pictures() if glimpses else [])
        ground = "Validation" if glimpses and glimpses.held_out else "Training"
        self.caption.setText(
            f"{ground} patches at step {glimpses.step:,}" if glimpses else "" if self._events else _EMPTY
        )

    def refresh(self) -> None:
        self.charts.measures[1] = self.choice.currentText()
        self.charts.draw(self._events, self._others)

    def save_picture(self, path: Path) -> None:
        """Every measure, with the runs that are laid over this one."""
        charts = Charts(MEASURES, columns=3)
        charts.setParent(self, Qt.WindowType.Window)
        charts.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        charts.layout().setContentsMargins(16, 16, 16, 16)  # type: ignore[union-attr]
        charts.resize(1500, 840)
        charts.draw(self._events, self._others)
        charts.show()
        picture = charts.grab()
        charts.close()
        charts.deleteLater()
        save_png(picture, path)
