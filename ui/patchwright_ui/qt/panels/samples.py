"""The grid of augmented samples."""

from PySide6.QtCore import Qt

from patchwright_services.previews import AugmentPreview, Previewer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import button, column, label, row
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.pictures import PictureGrid, mask_key

_COUNT = 8


class SamplesPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.settings_changed, session.plan_changed, session.view_changed)
        self._session, self._lane = session, session.new_lane()
        self.previewer = Previewer()
        self._start = 0
        self.grid = PictureGrid()
        self._key, self.foreground = label("", "muted"), label("", "muted", wrap=False)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self.next = button("Next", self._advance, symbol="arrow-right", tip="The next samples that training would get")
        top = row(self._key, self.foreground, self.next, spacing=12)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.grid, margin=8))

    def _advance(self) -> None:
        self._start += _COUNT
        self.refresh()

    def refresh(self) -> None:
        plan, spec, start = self._session.plan, self._session.settings.augment, self._start
        self._key.setText(mask_key(self._session.project.classes))
        if plan is None or self._session.obstacle:
            self.grid.display([], self._session.obstacle or "")
        else:
            display = self._session.view.display
            self._lane.run(
                lambda: self.previewer.preview(plan, spec, display, start=start, count=_COUNT),
                self._show,
                key="preview",
            )

    def _show(self, preview: AugmentPreview) -> None:
        self.grid.display(preview.pictures)
        before, after = preview.foreground_before, preview.foreground_after
        self.foreground.setText(f"Object pixels: {before:.0%} before, {after:.0%} after")
