"""The mouse, as tools see it."""

from dataclasses import dataclass

from PySide6.QtCore import QPoint, QPointF

from patchwright.arrays import Floats


@dataclass(frozen=True, eq=False)
class Pointer:
    #: On the widget, in the shown scene's own pixels, and in the project's CRS.
    position: QPoint
    pixel: QPointF
    xy: Floats
    shift: bool
    ctrl: bool
