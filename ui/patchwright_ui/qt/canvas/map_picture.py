"""The map as it is seen, with its scale bar and a legend, as one picture."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from patchwright_services.prediction_pictures import prediction_key
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.overlays import OVERLAYS
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import ROLES, swatch

_WIDTH, _LINE, _MARGIN = 270, 24, 12
#: A symbol, how far it is set in, a name and a count.
_Line = tuple[QImage, int, str, int | None]


def _legend(session: Session, view: MapView) -> Iterator[_Line]:
    plan, source, ratio = session.plan, view.reviewer.source, view.devicePixelRatioF()
    for overlay in OVERLAYS:
        count = overlay.count(plan) if plan is not None else None
        absent = {"prediction": not source, "queue": not view.reviewer.desk.queue}.get(overlay.key, count == 0)
        if overlay.key not in view.shown or not overlay.applies(plan) or absent:
            continue
        yield overlay.picture(ratio), 0, overlay.title, count
        entries = overlay.entries(plan) if plan is not None else ()
        if overlay.key == "prediction":
            key = prediction_key(source, session.view.prediction_layer, session.project.classes)
            entries = [(name, colour, None) for name, colour in key]
        for name, colour, number in entries:
            yield swatch(colour).pixmap(12, 12).toImage(), 28, name, number


def map_picture(session: Session, view: MapView) -> QImage:
    """The legend is black on white, for print. Its counts are those of the whole project."""
    lines, ratio, metrics = list(_legend(session, view)), view.devicePixelRatioF(), QFontMetrics(view.font())
    size = QSize(view.width() + _WIDTH, max(view.height(), (len(lines) + 3) * _LINE + 2 * _MARGIN))
    picture = QImage(size * ratio, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(ratio)
    picture.fill(QColor("white"))
    left, middle = view.width() + _MARGIN, Qt.AlignmentFlag.AlignVCenter
    with QPainter(picture) as painter:
        view.feedback.hide()  # A tool's handles are no part of the map.
        view.viewport().render(painter, QPoint())
        view.feedback.show()
        if view.scale_bar.isVisible():
            view.scale_bar.render(painter, view.scale_bar.pos(), renderFlags=view.RenderFlag.DrawChildren)
        painter.setFont(view.font())
        painter.setPen(QColor(ROLES["text"][1]))

        def write(line: int, indent: int, text: str, count: int | None = None) -> None:
            area, number = QRect(left + indent, _MARGIN + line * _LINE, _WIDTH - 2 * _MARGIN - indent, _LINE), ""
            if count is not None:
                painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, number := f"{count:,}")
            room = area.width() - metrics.horizontalAdvance(f" {number}")
            painter.drawText(area, middle, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room))

        write(0, 0, session.scene.name if session.scene else "")
        for line, (symbol, indent, name, count) in enumerate(lines, 2):
            side = round(symbol.deviceIndependentSize().width())
            painter.drawImage(QPoint(left + indent, _MARGIN + line * _LINE + (_LINE - side) // 2), symbol)
            write(line, indent + side + 8, name, count)
        write(len(lines) + 2, 0, "Counts are of the whole project.")
    return picture
