"""Which bands are shown, their stretch, and the opacity of labels."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from patchwright.imagery.display import shown_channels
from patchwright.view_spec import ViewSpec
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import STRETCH, allow, column, heading, label, reset_button, row, show_reset
from patchwright_ui.qt.widgets.spec_form import Choice, Number, display_all

_COLOURS = ("Red", "Green", "Blue")
_STRETCHES = {"auto": "Automatic", "percent": "2% to 98%", "range": "Least to greatest"}


class DisplayPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listed: tuple[int, ...] = ()
        edit = partial(session.adjust, "view")
        self.bands = [QComboBox(maxVisibleItems=20) for _ in range(3)]
        parts: list[QWidget | None] = []
        for box, colour in zip(self.bands, _COLOURS, strict=True):
            box.setFixedWidth(58)
            box.activated.connect(lambda: edit(channels=tuple(one.currentIndex() for one in self.bands)))
            parts += [label(colour[0], "muted", wrap=False), box]
        self.reset = reset_button(lambda: edit(channels=None))
        self.setLayout(
            column(
                heading("Display"),
                row(label("Bands", wrap=False), STRETCH, *parts, self.reset, spacing=4),
                Choice(ViewSpec, "stretch", edit, _STRETCHES),
                Number(ViewSpec, "gamma", edit, step=0.1, decimals=1, slider=3),
                Number(ViewSpec, "label_opacity", edit, step=0.02, unit="%", slider=1),
                spacing=8,
            )
        )
        for signal in (session.view_changed, session.scene_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        scene, view = self._session.scene, self._session.view
        display_all(self, view)
        bands = scene.bands if scene else ()
        for index, box in enumerate(self.bands):
            if bands != self._listed:
                box.clear()
                box.addItems([str(band) for band in bands])
            tip = f"The band shown as {_COLOURS[index].lower()}; the same band in all three gives grey."
            allow(
                box,
                None if len(bands) > 1 else "The imagery has only one band." if scene else "Add imagery first.",
                tip,
            )
            box.setCurrentIndex(shown_channels(scene, view)[index] if scene else -1)
        self._listed = bands
        show_reset(self.reset, is_default=view.channels is None)
