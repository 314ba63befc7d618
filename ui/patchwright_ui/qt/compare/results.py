"""A comparison's table, curves and predictions."""

from dataclasses import dataclass
from typing import Self

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QTabWidget, QWidget

from patchwright.arrays import Image
from patchwright.comparing.comparison import Comparison
from patchwright.comparing.outcome import Summary
from patchwright.comparing.summary import summarise
from patchwright.comparing.telling import class_table, conditions, table, verdict
from patchwright.comparing.views import Curve, curves, side_by_side, variant_colour
from patchwright_ui.qt.widgets.basics import column, label, to_qimage
from patchwright_ui.qt.widgets.charts import PlotGrid, line_colour
from patchwright_ui.qt.widgets.table import Rows, table_view

_SIDE, _MOST_ROWS = 128, 7
_EMPTY = "Find out what works on your own imagery: choose variants on the left, and press Compare."


@dataclass(frozen=True)
class Findings:
    """All that is shown. It is read off the GUI thread."""

    comparison: Comparison
    summary: Summary
    curves: dict[str, list[Curve]]
    pictures: list[tuple[str, list[Image]]]

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        return cls(comparison, summarise(comparison), curves(comparison), side_by_side(comparison))


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.notes = label(), label("", "muted")
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.rows, self.classes, self.pictures = (Rows((), self) for _ in range(3))
        self.table, self._by_class, self._gallery = (
            table_view(m, ()) for m in (self.rows, self.classes, self.pictures)
        )
        self._gallery.verticalHeader().setDefaultSectionSize(_SIDE + 4)
        self._gallery.horizontalHeader().setStretchLastSection(False)
        self._gallery.setSelectionMode(self._gallery.SelectionMode.NoSelection)
        canvas = PlotGrid(2, columns=2)
        self.plots = canvas.plots
        self.tabs = QTabWidget()
        for title, page in (
            ("Curves: mean and range", canvas),
            ("Predictions", self._gallery),
            ("By class", self._by_class),
        ):
            self.tabs.addTab(page, title)
        layout = column(self.verdict, self.table, self.notes, self.tabs, spacing=8)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._shown: Findings | None = None
        self.display(None)

    def display(self, found: Findings | None) -> None:
        before, self._shown = self._shown, found
        for part in (self.table, self.notes, self.tabs):
            part.setVisible(found is not None)
        self.verdict.setText(verdict(found.summary) if found else _EMPTY)
        if found is None:
            return
        self.notes.setText(" ".join(conditions(found.comparison.design, found.summary)))
        self._draw(found)
        same = before is not None and before.comparison == found.comparison
        if not (before and same and before.summary == found.summary):  # Refilling would drop the selection.
            self._tabulate(found.summary)
        if not (before and same and len(before.pictures) == len(found.pictures)):
            self._hang(found.pictures)

    def _tabulate(self, summary: Summary) -> None:
        def swatch(line: int, place: int) -> QColor | None:
            return None if place else QColor(variant_colour(line))

        for model, view, cells in (
            (self.rows, self.table, table(summary)),
            (self.classes, self._by_class, class_table(summary)),
        ):
            model.show_table(cells, swatch)
            view.resizeColumnsToContents()
            for place in range(model.columnCount()):
                view.setColumnWidth(place, min(view.columnWidth(place) + 12, 280))
        self.tabs.setTabVisible(2, bool(self.classes.titles))
        lines, view = min(len(summary.variants), _MOST_ROWS), self.table
        frame = view.horizontalHeader().sizeHint().height() + view.horizontalScrollBar().sizeHint().height() + 4
        view.setFixedHeight(lines * view.verticalHeader().defaultSectionSize() + frame)

    def _draw(self, found: Findings) -> None:
        for plot, (title, lines) in zip(self.plots, found.curves.items(), strict=True):
            plot.clear()
            plot.setTitle(f"<b>{title}</b>")
            for line in lines:
                shade = QColor(line.colour)
                shade.setAlphaF(0.15)
                edges = (pg.PlotCurveItem(line.steps, edge) for edge in (line.low, line.high))
                plot.addItem(pg.FillBetweenItem(*edges, brush=shade))
                plot.plot(line.steps, line.mean, pen=pg.mkPen(line_colour(line.colour), width=2), antialias=True)
            top = max((line.high.max() for line in lines), default=0) or 1
            plot.setRange(xRange=(0, found.summary.steps), yRange=(0, top), padding=0.03)

    def _hang(self, columns: list[tuple[str, list[Image]]]) -> None:
        smooth = Qt.TransformationMode.SmoothTransformation
        pixmaps = [
            [QPixmap.fromImage(to_qimage(rgba.copy()).scaledToWidth(_SIDE, smooth)) for rgba in own]
            for _, own in columns
        ]
        self.pictures.titles = [title for title, _ in columns]
        self.pictures.show(min(map(len, pixmaps), default=0), picture=lambda line, place: pixmaps[place][line])
        self._gallery.resizeColumnsToContents()
