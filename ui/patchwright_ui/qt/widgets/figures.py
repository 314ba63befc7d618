"""A card of large counts."""

from collections.abc import Mapping

from PySide6.QtWidgets import QFrame, QGridLayout

from patchwright_ui.qt.widgets.basics import label


class Figures(QFrame):
    def __init__(self, captions: Mapping[str, str], *, columns: int = 3) -> None:
        super().__init__()
        self.setProperty("role", "card")
        grid = QGridLayout(self)
        grid.setVerticalSpacing(0)
        self.values = {key: label("–", "figure", wrap=False) for key in captions}
        for index, (key, caption) in enumerate(captions.items()):
            line, place = divmod(index, columns)
            grid.addWidget(self.values[key], 3 * line, place)
            grid.addWidget(label(caption, "muted", wrap=False), 3 * line + 1, place)
            grid.setColumnStretch(place, 1)
            if line:
                grid.setRowMinimumHeight(3 * line - 1, 6)

    def display(self, values: Mapping[str, object]) -> None:
        for key, target in self.values.items():
            value = values.get(key, "–")
            target.setText(f"{value:,}" if isinstance(value, int) else str(value))
