"""What the map tells its active tool. Points are in the shown scene's own pixels."""

from typing import Any

from PySide6.QtCore import QPointF, Qt

from patchwright_ui.qt.session import Session


class Tool:
    cursor = Qt.CursorShape.CrossCursor
    #: Whether a drag with the left button is the tool's. The middle button always pans.
    drags = False

    def __init__(self, session: Session) -> None:
        self.session = session

    def to_world(self, shape: Any) -> Any:
        """A shape on the shown scene, in the project's CRS."""
        assert self.session.scene is not None
        return self.session.scene.to_world(shape, self.session.project.crs)

    def click(self, point: QPointF, button: Qt.MouseButton) -> None: ...

    def double_click(self, point: QPointF) -> None:
        self.click(point, Qt.MouseButton.LeftButton)

    def move(self, point: QPointF, dragged_from: QPointF | None) -> None: ...

    def drag(self, start: QPointF, end: QPointF) -> None: ...

    def leave(self) -> None: ...

    def key(self, key: Qt.Key) -> None: ...

    def abandon(self) -> None:
        """Drop whatever is half done."""
