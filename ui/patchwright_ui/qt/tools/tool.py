"""What the map tells its active tool. A `PatchwrightError` from any of these is shown over the map."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from patchwright.labels.label_class import LabelClass
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.session import Session

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Tool(QObject):
    title: str
    symbol: str
    shortcut: str
    #: One line, shown above the map.
    hint: str
    hint_changed = Signal()
    cursor = Qt.CursorShape.CrossCursor
    #: Whether a drag with the left button is the tool's. The middle button, or Space with the left, always pans.
    drags = True
    #: Whether it belongs to the Label tab.
    edits = False

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(view)
        self.session, self.view, self.desk = session, view, session.desk
        #: Shown beside the hint.
        self.options: list[QWidget] = []

    def to_world(self, shape: Any) -> Any:
        """A shape on the shown scene, in the project's CRS."""
        assert self.session.scene is not None
        return self.session.scene.to_world(shape, self.session.project.crs)

    def activate(self) -> None: ...

    def deactivate(self) -> None:
        self.abandon()

    def admit(self) -> None:
        """Called before each `press`, which an error from this refuses."""

    def press(self, at: Pointer) -> None:
        """The left button went down. A `click` or a `drag` follows."""

    def click(self, at: Pointer) -> None: ...

    def double_click(self, at: Pointer) -> None:
        """Stands for the second press and its release."""
        self.press(at)
        self.click(at)

    def right_click(self, at: Pointer) -> None: ...

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None: ...

    def drag(self, start: Pointer, end: Pointer) -> None: ...

    def leave(self) -> None: ...

    def key(self, key: Qt.Key) -> None: ...

    def take_back(self) -> bool:
        """Undo the last step of what is half done, if anything is."""
        return False

    def undone(self) -> None:
        """An edit was undone or redone."""

    def choose(self, one: LabelClass) -> bool:
        """Take a class that was picked by its number, if the tool has a use of its own for that."""
        return False

    def refresh(self) -> None:
        """The view, the labels or the selection have changed."""

    def abandon(self) -> None:
        """Drop whatever is half done."""

    def guarded(self, act: Callable[[], object]) -> Callable[[], None]:
        return lambda: self.session.attempt(act)
