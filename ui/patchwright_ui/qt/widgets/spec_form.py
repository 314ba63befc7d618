"""Controls for settings. Titles, ranges, defaults and tooltips come from the spec."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QDoubleSpinBox, QSlider, QWidget

from patchwright.spec import Spec
from patchwright_ui.qt.widgets.basics import STRETCH, allow, column, label, reset_button, row, show_reset


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change the settings that pass under the cursor.


class _SpinBox(QDoubleSpinBox):
    """It leaves the window its keys: letters and Undo at any time, and all of them after Enter."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            plain = not event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if (plain and event.text().isalpha()) or event.matches(QKeySequence.StandardKey.Undo):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()
            event.accept()


class Control(QWidget):
    """One field of a spec."""

    def __init__(self, spec: type[Spec], name: str, edited: Callable[..., None]) -> None:
        super().__init__()
        self.setObjectName(name)
        self._name, self._field, self._edited = name, spec.model_fields[name], edited
        self.reset = reset_button(lambda: self.edit(self._field.default))
        self.bar(None)

    def bar(self, obstacle: str | None) -> None:
        allow(self, obstacle, self._field.description or "")

    def edit(self, value: Any) -> None:
        self._edited(**{self._name: value})

    def display(self, spec: Spec) -> None:
        show_reset(self.reset, is_default=getattr(spec, self._name) == self._field.default)


class Number(Control):
    """A number box with a reset button, over a slider if `slider` gives the top of one.

    `automatic` says what an unset field amounts to. `most` is a limit that depends on other fields.
    """

    def __init__(
        self,
        spec: type[Spec],
        name: str,
        edited: Callable[..., None],
        *,
        step: float = 1,
        unit: str = "",
        decimals: int = 0,
        slider: float | None = None,
        automatic: Callable[[Any], float | None] = lambda _: None,
        most: Callable[[Any], float] | None = None,
    ) -> None:
        super().__init__(spec, name, edited)
        self._automatic, self._most, self._top = automatic, most, slider
        self._limits, self._step, self._whole = spec.limits(name), step, not decimals and unit != "%"
        self._shown: object = None
        self._factor = 100 if unit == "%" else 1
        self.box = _SpinBox(decimals=decimals, suffix=f" {unit}".rstrip())
        self.box.setKeyboardTracking(False)
        self.box.setSingleStep(step * self._factor)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        self.box.setFixedWidth(96)
        self.box.setAccessibleName(self._field.title or name)
        self.box.valueChanged.connect(lambda value: self._typed(value / self._factor))
        self._note = label("auto", "muted", wrap=False)
        self.slider = _Slider(Qt.Orientation.Horizontal, self)
        self.slider.setVisible(slider is not None)
        self.slider.valueChanged.connect(lambda position: self._typed(position * step))
        title = label(self._field.title or name, wrap=False)
        self.setLayout(column(row(title, STRETCH, self._note, self.box, self.reset, spacing=3), self.slider, spacing=0))

    def _typed(self, value: float) -> None:
        unset = value < self._limits[0] and self._field.default is None
        self.edit(None if unset else round(value) if self._whole else round(value, 6))

    def display(self, spec: Spec) -> None:
        own = getattr(spec, self._name)
        value = self._automatic(spec) if own is None else own
        low, high = self._limits[0], self._most(spec) if self._most else self._limits[1]
        if (own, value, high) == self._shown:  # Showing it again would wipe what is being typed.
            return
        self._shown = own, value, high
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            # Just below the range stands for "auto" where no number can be shown.
            least = low - min(self._step, 1) if value is None else low
            self.box.setRange(least * self._factor, high * self._factor)
            self.box.setValue((least if value is None else value) * self._factor)
            if self._top is not None:
                self.slider.setRange(math.ceil(low / self._step), round(min(high, self._top) / self._step))
                self.slider.setValue(round((value or 0) / self._step))
            self.box.setSpecialValueText("auto" if value is None else "")
        self._note.setVisible(own is None and value is not None)
        super().display(spec)


class Switch(Control):
    def __init__(self, spec: type[Spec], name: str, edited: Callable[..., None]) -> None:
        super().__init__(spec, name, edited)
        self.box = QCheckBox(self._field.title or name)
        self.box.clicked.connect(self.edit)
        self.setLayout(row(self.box, STRETCH, self.reset))

    def display(self, spec: Spec) -> None:
        self.box.setChecked(getattr(spec, self._name))
        super().display(spec)


class Choice(Control):
    def __init__(self, spec: type[Spec], name: str, edited: Callable[..., None], names: Mapping[Any, str]) -> None:
        super().__init__(spec, name, edited)
        self.box = QComboBox()
        self.offer(names)
        self.box.setFixedWidth(150)
        self.box.activated.connect(lambda: self.edit(self.box.currentData()))
        self.setLayout(row(label(self._field.title or name, wrap=False), STRETCH, self.box, self.reset, spacing=3))

    def display(self, spec: Spec) -> None:
        values = list(map(self.box.itemData, range(self.box.count())))
        if (value := getattr(spec, self._name)) not in values:  # Set from Python.
            self.box.addItem(value, value)
        self.box.setCurrentIndex([*values, value].index(value))
        super().display(spec)

    def offer(self, names: Mapping[Any, str]) -> None:
        self.box.clear()
        for value, text in names.items():
            self.box.addItem(text, value)


def display_all(parent: QWidget, spec: Spec) -> None:
    for control in parent.findChildren(Control):
        control.display(spec)
