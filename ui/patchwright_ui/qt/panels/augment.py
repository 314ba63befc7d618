"""The augmentation settings."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from patchwright.augment.spec import AugmentSpec
from patchwright.labels.label_class import LabelClass
from patchwright.learning.data import default_paste_classes
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import swatch
from patchwright_ui.qt.widgets.basics import STRETCH, column, heading, label, reset_button, row, show_reset, show_text
from patchwright_ui.qt.widgets.lazy import LazyWidget
from patchwright_ui.qt.widgets.spec_form import Number, Switch, display_all


class AugmentPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.settings_changed, session.plan_changed)
        self._session = session
        edit = partial(session.adjust, "augment")
        share = partial(Number, AugmentSpec, edited=edit, step=0.05, decimals=2)
        self.classes: dict[int, QCheckBox] = {}
        self._listed: tuple[LabelClass, ...] = ()
        self._class_boxes = column()
        self._reset = reset_button(lambda: edit(paste_classes=None))
        self._hint = label("", "warning")
        self.setLayout(
            column(
                label("CP2M builds a sample from four patches, then pastes in objects from a fifth.", "muted"),
                share("p_mosaic", slider=1),
                share("p_paste", slider=1),
                Number(AugmentSpec, "k", edit, slider=30),
                row(heading("Pasted classes"), STRETCH, self._reset),
                self._class_boxes,
                self._hint,
                heading("Plain augmentation"),
                Switch(AugmentSpec, "flips", edit),
                share("colour_jitter", slider=0.5),
                STRETCH,
                margin=12,
                spacing=8,
            )
        )

    def refresh(self) -> None:
        session = self._session
        spec, plan = session.settings.augment, session.plan
        display_all(self, spec)
        if self._listed != session.project.classes:
            self._list_classes()
        pasted = spec.paste_classes
        show_reset(self._reset, is_default=pasted is None)
        if pasted is None:
            pasted = () if plan is None else default_paste_classes(plan)
        for value, box in self.classes.items():
            box.setChecked(value in pasted)
        hint = ""
        if spec.p_paste and not pasted and session.obstacle is None:
            why = (
                " A class starts off when its objects are larger than half a patch."
                if spec.paste_classes is None
                else ""
            )
            hint = f"Nothing is pasted until a class is ticked.{why}"
        show_text(self._hint, hint)

    def _list_classes(self) -> None:
        while self.classes:
            self.classes.popitem()[1].deleteLater()
        self._listed = self._session.project.classes
        for one in self._listed:
            box = self.classes[one.value] = QCheckBox(one.name.replace("&", "&&"))
            box.setToolTip("Whether objects of this class are pasted into other samples.")
            box.setIcon(swatch(one.colour))
            box.clicked.connect(self._choose)
            self._class_boxes.addWidget(box)

    def _choose(self) -> None:
        ticked = tuple(value for value, box in self.classes.items() if box.isChecked())
        self._session.adjust("augment", paste_classes=ticked)
