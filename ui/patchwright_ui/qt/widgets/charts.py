"""Charts of a run by step, with other runs laid over it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from patchwright.progress import Epoch, Event, Started
from patchwright_services.measures import CLASS_IOU, IOU, RATE, Line, measure
from patchwright_ui.qt.theme import COLOURS, SPLIT_COLOURS
from patchwright_ui.qt.widgets.basics import column, label
from patchwright_ui.qt.widgets.pictures import colour_key

_MOST_POINTS = 1500
_OVERLAY_COLOURS = ("#009e73", "#cc79a7", "#8f7bff", "#888888", "#d55e00", "#8d6e63")


def line_colour(colour: str) -> QColor:
    """A thin yellow line is lost on a light ground."""
    return QColor(colour).darker(120 if COLOURS["window"].lightness() > 128 else 100)


def _curve(plot: Any, line: Line, colour: str, *, faint: bool) -> None:
    shade = line_colour(colour)
    shade.setAlphaF(0.4 if faint else 1)
    points = line.points[:: len(line.points) // _MOST_POINTS + 1]
    dots = line.validated and len(points) < 60
    marks = {"symbol": "o", "symbolSize": 5, "symbolBrush": shade, "symbolPen": None} if dots else {}
    pen = pg.mkPen(shade, width=2 if dots else 1)
    plot.plot([step for step, _ in points], [value for _, value in points], pen=pen, antialias=True, **marks)


class PlotGrid(pg.GraphicsLayoutWidget):
    """Plots that follow the theme."""

    def __init__(self, count: int, *, columns: int) -> None:
        self.plots: list[Any] = []
        super().__init__()
        self.setAcceptDrops(False)
        self.ci.setContentsMargins(0, 0, 4, 0)
        self.plots = [self.addPlot(*divmod(index, columns), enableMenu=False) for index in range(count)]
        for plot in self.plots:
            plot.setMouseEnabled(x=False, y=False)
            plot.hideButtons()
            plot.showGrid(y=True, alpha=0.12)
            plot.getAxis("left").enableAutoSIPrefix(False)
        self._colour()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.plots:
            self._colour()

    def _colour(self) -> None:
        self.setBackground(COLOURS["window"].name())
        for plot in self.plots:
            plot.titleLabel.setText(plot.titleLabel.text, color=COLOURS["text"].name(), size="9pt")
            for axis in map(plot.getAxis, ("left", "bottom")):
                axis.setPen(COLOURS["muted"].name())
                axis.setTextPen(COLOURS["muted"].name())


class Charts(QWidget):
    def __init__(self, measures: Sequence[str], *, columns: int) -> None:
        super().__init__()
        self.measures = list(measures)
        #: What is drawn: for each measure, the lines of the shown run and then of the others.
        self.lines: dict[str, list[Line]] = {}
        self.key = label("", "muted")
        self.key.setTextFormat(Qt.TextFormat.RichText)
        canvas = PlotGrid(len(measures), columns=columns)
        self.plots = canvas.plots
        layout = column(canvas, self.key, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def draw(self, events: Sequence[Event], others: Mapping[str, Sequence[Event]]) -> None:
        """`others` are by title."""
        runs = [events, *others.values()]
        steps = max((event.steps for run in runs for event in run if isinstance(event, Started)), default=100)
        best = [event for event in events if isinstance(event, Epoch) and event.best and event.iou is not None][-1:]
        key: dict[tuple[str, str], None] = {}
        self.lines = {}
        for plot, name in zip(self.plots, self.measures, strict=True):
            plot.clear()
            plot.setTitle(f"<b>{name}</b>")
            drawn = self.lines[name] = measure(events, name)
            for line in drawn:
                key[line.name, colour := line.colour or SPLIT_COLOURS[line.validated]] = None
                _curve(plot, line, colour, faint=False)
            for index, (title, run) in enumerate(others.items()):
                key[title, colour := _OVERLAY_COLOURS[index % len(_OVERLAY_COLOURS)]] = None
                lines = [] if name == CLASS_IOU else measure(run, name)
                for line in lines:
                    _curve(plot, line, colour, faint=not line.validated and any(one.validated for one in lines))
                drawn += lines
            for epoch in best if name == IOU else ():
                plot.plot([epoch.step], [epoch.iou], symbol="star", symbolSize=15, symbolBrush="w", symbolPen="k")
            plot.getAxis("left").setWidth(52 if name == RATE else 36)
            top = max((value for line in drawn for _, value in line.points), default=0) or 1
            plot.setRange(xRange=(0, steps), yRange=(0, 1 if name in (IOU, CLASS_IOU) else top), padding=0.03)
        self.key.setText(colour_key(list(key)[:16]) + " &nbsp; ★ best" * bool(best and IOU in self.measures))
