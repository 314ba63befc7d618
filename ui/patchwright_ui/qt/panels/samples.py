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
        self._preview: AugmentPreview | None = None
        #: The sample whose steps are shown.
        self._picked = 0
        self.grid = PictureGrid()
        self._key, self.foreground = label("", "muted"), label("", "muted", wrap=False)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self.next = button("Next", self._advance, symbol="arrow-right", tip="The next samples that training would get")
        self.steps = button("Steps", self._switch, tip="How one sample is made. A click on a sample shows its own.")
        self.steps.setCheckable(True)
        self.grid.clicked.connect(self._clicked)
        top = row(self._key, self.foreground, self.steps, self.next, spacing=12)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.grid, margin=8))

    def _advance(self) -> None:
        if self.steps.isChecked() and self._picked < _COUNT - 1:
            self._picked += 1
            self._draw()
        else:
            self._start, self._picked = self._start + _COUNT, 0
            self.refresh()

    def _switch(self) -> None:
        """Begin with a sample that has been through most steps."""
        if self._preview:
            stages, pictures = self._preview.stages, self._preview.pictures
            self._picked = max(range(_COUNT), key=lambda n: (len(stages[n]), "mosaic" in pictures[n].caption))
        self._draw()

    def _clicked(self, index: int) -> None:
        if not self.steps.isChecked():
            self._picked = index
        self.steps.toggle()
        self._draw()

    def _draw(self) -> None:
        if self._preview:
            self.grid.display(self._preview.stages[self._picked] if self.steps.isChecked() else self._preview.pictures)

    def refresh(self) -> None:
        plan, spec, start = self._session.plan, self._session.settings.augment, self._start
        self._key.setText(mask_key(self._session.project.classes))
        if plan is None or self._session.obstacle:
            self._preview = None
            self.grid.display([], self._session.obstacle or "")
        else:
            display = self._session.view.display
            self._lane.run(
                lambda: self.previewer.preview(plan, spec, display, start=start, count=_COUNT),
                self._show,
                key="preview",
            )

    def _show(self, preview: AugmentPreview) -> None:
        self._preview = preview
        self._draw()
        before, after = preview.foreground_before, preview.foreground_after
        self.foreground.setText(f"Object pixels: {before:.0%} before, {after:.0%} after")
