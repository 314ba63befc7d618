"""The selected patch, as the model gets it."""

from PySide6.QtCore import Qt

from patchwright.sampling.spec import KINDS
from patchwright_services.previews import PatchView, view_patch
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import SPLIT_NAMES
from patchwright_ui.qt.widgets.basics import STRETCH, column, label, row
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.pictures import PictureGrid, mask_key

_HINT = "Click a patch on the map to see its image and mask as the model gets them, before augmentation."


class PatchPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.selection_changed, session.view_changed)
        self._session, self._lane = session, session.new_lane()
        self.grid, self.facts, self._key = PictureGrid(), label(), label("", "muted")
        self._key.setTextFormat(Qt.TextFormat.RichText)
        layout = row(self.grid, column(self.facts, self._key, STRETCH), margin=8, spacing=12)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def refresh(self) -> None:
        plan, index = self._session.plan, self._session.selected
        for text in (self.facts, self._key):
            text.setVisible(index is not None)
        if plan is None or index is None:
            self.grid.display([], self._session.obstacle or _HINT)
            return
        patch, display = plan.patches[index : index + 1], self._session.view.display

        def show(view: PatchView) -> None:
            if self._session.plan is plan and self._session.selected == index:
                self.grid.display([view.picture])
                shares = ", ".join(f"{share:.0%} {name}" for name, share in view.shares.items() if share)
                kind = "hard-negative" if patch.is_hard_negative[0] else KINDS[patch.kind[0]]
                self.facts.setText(
                    f"{kind.capitalize()} patch for {SPLIT_NAMES[patch.split[0]].lower()}\n"
                    f"{plan.scenes[patch.scene[0]].name}, row {patch.row[0]}, column {patch.col[0]}\n{shares}"
                )
                self._key.setText(mask_key(plan.project.classes))

        self._lane.run(lambda: view_patch(plan, index, display), show, key="patch")
