"""The way through a project, one tab for each step."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget

from patchwright_ui.qt.widgets.basics import button, column

DATA, LABEL, SAMPLE, AUGMENT, TRAIN, REVIEW, EXPORT = range(7)
_STEPS = {
    "Data": "add imagery and labels",
    "Label": "draw and correct",
    "Sample": "choose the patches",
    "Augment": "vary the patches",
    "Train": "make a model",
    "Review": "predict, and find missing labels",
    "Export": "save patches, labels or the model",
}


class Steps(QTabWidget):
    def __init__(self, *panels: QWidget) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self.setObjectName("step-tabs")
        self.setMinimumWidth(346)
        self.tabBar().setExpanding(True)
        self.tabBar().setDrawBase(False)
        for (title, purpose), panel in zip(_STEPS.items(), panels, strict=True):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            scroller.setWidget(panel)
            index = self.addTab(scroller, title)
            self.setTabToolTip(index, f"Step {index + 1}: {purpose}.")
        self.onward = button(
            "", lambda: self.setCurrentIndex(self.currentIndex() + 1), symbol="arrow-right", role="onward"
        )
        self.onward.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.onward.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        #: The tabs over the button to the next.
        self.whole = QWidget()
        self.whole.setLayout(column(self, self.onward, spacing=0))
        self.currentChanged.connect(self._name_next)
        self._name_next(DATA)

    def _name_next(self, step: int) -> None:
        self.onward.setVisible(step < EXPORT)
        if step < EXPORT:
            self.onward.setText(f"Next: {list(_STEPS.values())[step + 1]} ")

    def scroll_to_top(self, step: int) -> None:
        if isinstance(scroller := self.widget(step), QScrollArea):
            scroller.ensureVisible(0, 0)
