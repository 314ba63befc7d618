"""Loss and IoU curves. A live run and a reopened one feed them the same events."""

from typing import Any

import pyqtgraph as pg

from patchwright.progress import Epoch, Event, Started, Step
from patchwright_ui.qt.theme import COLOURS, SPLIT_COLOURS

_MOST_POINTS = 2000


class _Chart:
    def __init__(self, plot: Any, title: str, star: str = "") -> None:
        self.plot = plot
        train, val = SPLIT_COLOURS[:2]
        key = f'<span style="color:{train}">— training</span> &nbsp; <span style="color:{val}">● validation</span>'
        plot.setTitle(f"<b>{title}</b> by step &nbsp; {key} &nbsp; {star}", color=COLOURS["text"], size="9pt")
        plot.setMenuEnabled(False)
        plot.setMouseEnabled(x=False, y=False)
        plot.hideButtons()
        plot.showGrid(y=True, alpha=0.12)
        self.training = plot.plot(pen=pg.mkPen(train, width=1), antialias=True)
        self.validation = plot.plot(
            pen=pg.mkPen(val, width=2),
            symbol="o",
            symbolSize=5,
            symbolBrush=val,
            symbolPen=None,
            antialias=True,
        )
        self.best = plot.plot(pen=None, symbol="star", symbolSize=15, symbolBrush="#ffffff", symbolPen=None)
        self.points: dict[Any, list[tuple[int, float]]] = {self.training: [], self.validation: [], self.best: []}

    def add(self, curve: Any, step: int, value: float | None) -> None:
        if value is not None:
            self.points[curve].append((step, value))

    def draw(self) -> None:
        for curve, points in self.points.items():
            shown = points[-1:] if curve is self.best else points[:: len(points) // _MOST_POINTS + 1]
            curve.setData([step for step, _ in shown], [value for _, value in shown])


class CurvesPanel(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackground(COLOURS["window"])
        self.setAcceptDrops(False)
        self.loss, self.iou = _Chart(self.addPlot(), "Loss"), _Chart(self.addPlot(), "IoU", "★ best")
        self.iou.plot.setYRange(0, 1, padding=0.03)
        self.loss.plot.setLimits(yMin=0)
        self.show_events([])

    def show_events(self, events: list[Event]) -> None:
        """Start again from these events."""
        for chart in (self.loss, self.iou):
            chart.plot.setXRange(0, 100, padding=0.02)
            for points in chart.points.values():
                points.clear()
        self.add(*events)

    def add(self, *events: Event) -> None:
        for chart, field in ((self.loss, "loss"), (self.iou, "iou")):
            for event in events:
                match event:
                    case Started():
                        chart.plot.setXRange(0, event.steps, padding=0.02)
                    case Step():
                        chart.add(chart.training, event.step, getattr(event, field))
                    case Epoch():
                        chart.add(chart.validation, event.step, getattr(event, field))
                        if event.best and chart is self.iou:
                            chart.add(chart.best, event.step, event.iou)
            chart.draw()
