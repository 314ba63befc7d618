"""Drawing arrays of shapes into an image, in any thread. The more there are in view, the plainer they get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from patchwright.arrays import Bools, Floats, Image, Ints, Shapes
from patchwright.columns import take
from patchwright.labels.packing import Move, Packed, blocks, unpacked
from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.right_of_way import give_way
from patchwright_ui.qt.canvas.screen_rings import ScreenRings, joined_path

HALO = QColor(0, 0, 0, 150)
#: Up to `_FEW` shapes get halos and wide smooth lines; past `_MANY`, they become dots or a density.
_FEW, _MANY = 400, 3000
_MOST_FINE_VERTICES = 6000
#: Rows of an array that stay in the processor's cache while several steps work on them.
_AT_ONCE = 30_000
Marker = Literal["dot", "diamond", "cross"]


@dataclass(frozen=True)
class Ink:
    colour: str
    #: The opacity of the inside, from 0 to 1.
    fill: float = 0.0
    width: float = 1.0
    dashed: bool = False

    def shade(self, opacity: float) -> QColor:
        colour = QColor(self.colour)
        colour.setAlphaF(opacity)
        return colour


class Sketch:
    """A transparent image of a view. Coordinates are the view's; sizes of lines and markers are screen points."""

    def __init__(self, view: Box, width: int, height: int, pixel_ratio: float = 1) -> None:
        self.view, self.size, self._ratio = view, np.array([width, height]), pixel_ratio
        self._corner = np.array(view[:2])
        #: Screen points per unit of the view, along x and y.
        self.zoom = self.size / (np.array(view[2:]) - self._corner)
        self.image = QImage(round(width * pixel_ratio), round(height * pixel_ratio), _FORMAT)
        self.image.setDevicePixelRatio(pixel_ratio)
        self.image.fill(0)
        self._pixels = _argb(self.image)
        self._painter = QPainter(self.image)

    def finish(self) -> QImage:
        self._painter.end()
        return self.image

    def _on_screen(self, coordinates: Floats | Ints) -> Floats:
        """Rows of x, y or of x, y, x, y."""
        give_way()
        pairs = coordinates.shape[1] // 2
        return np.asarray((coordinates - np.tile(self._corner, pairs)) * np.tile(self.zoom, pairs))

    def sees(self, bounds: Floats | Ints, margin: float = 8) -> Bools:
        """Which of (n, 4) boxes or (n, 2) points are in view."""
        left, top, right, bottom = self.around(margin)
        across = (bounds[:, -2] >= left) & (bounds[:, 0] <= right)
        return np.asarray(across & (bounds[:, -1] >= top) & (bounds[:, 1] <= bottom))

    def _seen(self, rows: NDArray[Any], margin: float = 8) -> NDArray[Any]:
        """Those that are in view. Arrays that are stored by column are several times quicker, here and from here on."""
        seen = self.sees(rows, margin)
        return rows if seen.all() else take(rows, np.flatnonzero(seen))

    def around(self, margin: float) -> Floats:
        return np.asarray(self.view + np.array([-1, -1, 1, 1]) * np.tile(margin / self.zoom, 2))

    def _stroke(self, path: QPainterPath, ink: Ink, *, fine: bool, smooth: bool = True, shadow: bool = True) -> None:
        give_way()
        painter = self._painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
        thin = 0 if smooth else 1  # One of the device's pixels, or for straight lines, which are quick, one point.
        if fine:
            painter.strokePath(path, QPen(HALO, ink.width + 1.6))
            give_way()
        elif shadow:  # A thin line of any colour is lost on some imagery.
            painter.strokePath(path.translated(1, 1), QPen(HALO, thin))
        pen = QPen(QColor(ink.colour), ink.width if fine else thin)
        pen.setStyle(Qt.PenStyle.DashLine if ink.dashed else Qt.PenStyle.SolidLine)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.strokePath(path, pen)

    def _extents(self, bounds: Floats) -> Floats:
        """The longer side of each box, in screen points."""
        across, down = (np.abs(bounds[:, axis + 2] - bounds[:, axis]) * float(self.zoom[axis]) for axis in (0, 1))
        return np.asarray(np.maximum(across, down))

    def lines(self, segments: Floats, ink: Ink) -> None:
        """(n, 4) rows of start and end."""
        segments = take(segments, np.flatnonzero(self.sees(segments[:, :2], 500)))
        long = np.flatnonzero(self._extents(segments) > 2)[: 4 * _MANY]
        points = self._on_screen(take(segments, long)).reshape(-1, 2)
        fine = len(points) < 2 * _FEW
        for start in range(0, len(points), step := 50 if fine else 1000):
            some = points[start : start + step]
            self._stroke(joined_path(some, np.arange(len(some)) // 2), ink, fine=fine)

    def rectangles(self, bounds: Floats | Ints, ink: Ink) -> None:
        bounds = self._seen(bounds)
        if len(bounds) > _MANY:
            shades = [ink.shade(opacity) for opacity in (0, 0.14, 0.22, 0.3, 0.38)]
            self.raster(np.minimum(self.cover(bounds), 4), shades)
            return
        edges = np.clip(np.round(self._on_screen(bounds)), -10, np.tile(self.size + 10, 2))
        cover = self.cover(bounds, 2 if ink.fill else 8)
        if ink.fill and len(bounds):  # Once, however many overlap: the imagery must stay visible.
            self.raster(cover > 0, [ink.shade(0), ink.shade(ink.fill)])
        # Where many overlap, their outlines fade, or they would hide everything else.
        depth = float(cover.sum()) / max(int(np.count_nonzero(cover)), 1)
        self._painter.setOpacity(min(1, max(0.2, 3 / (depth or 1))))
        corners = edges[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
        for some in np.array_split(corners.reshape(-1, 5, 2), len(bounds) // 200 + 1):
            path = joined_path(some.reshape(-1, 2), np.arange(len(some)).repeat(5))
            self._stroke(path, ink, fine=len(bounds) < _FEW and ink.width > 1, smooth=False)
        self._painter.setOpacity(1)

    def cover(self, bounds: Floats | Ints, cell: int = 2) -> Image:
        """How many of the boxes lie over each cell of the screen, by summing their corners."""
        columns, rows = self.size // cell
        steps, bounds = np.zeros((rows + 1) * (columns + 1), np.float32), self._seen(bounds, 0)
        for start in range(0, len(bounds), _AT_ONCE):
            edges = np.rint(self._on_screen(bounds[start : start + _AT_ONCE]) * np.tile([columns, rows] / self.size, 2))
            edges[:, 2:] = np.maximum(edges[:, 2:], edges[:, :2] + 1)
            left, top, right, bottom = np.clip(edges, 0, [columns, rows] * 2).astype(np.int64).T
            for x, y, sign in ((left, top, 1), (right, bottom, 1), (right, top, -1), (left, bottom, -1)):
                np.add.at(steps, y * (columns + 1) + x, np.float32(sign))
        return cv2.integral(steps.reshape(rows + 1, -1), sdepth=cv2.CV_32F)[1:-1, 1:-1]

    def raster(self, levels: Image, colours: Sequence[QColor], area: Box | None = None) -> None:
        """Stretch an array of indices into `colours` over an area of the view, or all of it."""
        shades = QImage(len(colours), 1, _FORMAT)
        for index, colour in enumerate(colours):
            shades.setPixelColor(index, 0, colour)
        pixels = _argb(shades).take(levels.astype(np.uint8), mode="clip")
        image = QImage(pixels.data, pixels.shape[1], len(pixels), 4 * pixels.shape[1], _FORMAT)
        left, top, right, bottom = self._on_screen(np.array([area or self.view]))[0].tolist()
        for row in range(0, self.size[1], 100):  # In bands, since Qt holds Python's lock while it draws.
            give_way()
            self._painter.setClipRect(0, row, int(self.size[0]), 100)
            self._painter.drawImage(QRectF(left, top, right - left, bottom - top), image)
        self._painter.setClipping(False)

    def _stamp(self, xy: Floats, stamp: Image) -> None:
        """Copy the mostly opaque pixels of a small ARGB array to each point, far sooner than Qt would blend it."""
        down, across = np.nonzero(stamp >> 24 > 100)
        places = self._corners(xy, len(stamp))[:, None] + down * self._pixels.shape[1] + across
        self._pixels.reshape(-1)[places] = stamp[down, across]

    def _corners(self, xy: Floats, side: int) -> Ints:
        """Where in the flattened image a square around each point begins, for those that fit."""
        height, width = self._pixels.shape
        x, y = (self._on_screen(xy) * self._ratio - (side - 1) / 2).astype(np.int64).T
        return np.asarray((y * width + x)[(x >= 0) & (y >= 0) & (x <= width - side) & (y <= height - side)])

    def _specks(self, xy: Floats, ink: Ink) -> None:
        side, colour = round(2 * self._ratio), QColor(ink.colour).rgb()
        if len(xy) < _AT_ONCE:
            self._stamp(xy, np.full((side, side), colour, np.uint32))
            return
        marked = np.zeros(self._pixels.shape, np.uint8)  # A quarter of the image's size, which the cache can hold.
        for start in range(0, len(xy), _AT_ONCE):
            marked.reshape(-1)[self._corners(xy[start : start + _AT_ONCE], side)] = 1
        spread = cv2.dilate(marked, np.ones((side, side), np.uint8), anchor=(side - 1, side - 1))
        np.putmask(self._pixels, spread.view(bool), colour)

    def markers(self, xy: Floats, ink: Ink, marker: Marker, radius: float) -> None:
        xy = self._seen(xy)
        spread = (np.ptp(xy, axis=0) * self.zoom).prod() if len(xy) > _FEW / 4 else np.inf
        if len(xy) > min(_MANY, spread / (5 * radius) ** 2):  # Markers would hide what they mark.
            self._specks(xy, ink)
        elif len(xy) > _FEW:
            sprite = _sprite(ink, marker, 0.8 * radius, self._ratio)
            self._stamp(xy, _argb(sprite))
        else:
            sprite = _sprite(ink, marker, radius, self._ratio)
            for x, y in (self._on_screen(xy) - sprite.width() / self._ratio / 2).tolist():
                self._painter.drawImage(QPointF(x, y), sprite)

    def polygons(self, shapes: Shapes, ink: Ink) -> None:
        self.polygons_at(shapely.bounds(shapes).reshape(-1, 4), shapes.take, lambda xy: xy, ink)

    def polygons_at(self, bounds: Floats, fetch: Callable[[Ints], Packed], place: Move, ink: Ink) -> None:
        """`fetch` gives the shapes of some rows of `bounds`, and `place` takes their vertices into the view.

        Only those large enough to draw are fetched.
        """
        rows = np.flatnonzero(self.sees(bounds))
        bounds = bounds if len(rows) == len(bounds) else take(bounds, rows)
        extent = self._extents(bounds)
        drawn = extent > (3 if np.count_nonzero(extent > 3) < 4 * _MANY else 10)
        if not drawn.all():
            centres = bounds[:, :2] + bounds[:, 2:]
            centres /= 2
            self._specks(take(centres, np.flatnonzero(~drawn)) if drawn.any() else centres, ink)
        cells, huge = fetch(rows[drawn]), extent[drawn] > 2 * self.size.max()
        plain = cells[~huge]
        parts = [ScreenRings.of(plain[some], lambda xy: self._on_screen(place(xy))) for some in blocks(plain)]
        if huge.any():  # Qt dashes and fills all of an outline, in view or not.
            whole = shapely.make_valid(shapely.transform(unpacked(cells[huge]), place))
            parts.append(ScreenRings.of(shapely.clip_by_rect(whole, *self.around(20)), self._on_screen))
        fine = len(cells) < _FEW and sum(len(part.xy) for part in parts) < _MOST_FINE_VERTICES
        for part in parts:
            self._outline(part, ink, filled=len(cells) < _MANY, fine=fine)

    def _outline(self, rings: ScreenRings, ink: Ink, *, filled: bool, fine: bool) -> None:
        """In short paths: Qt's fills and wide strokes slow with the square of their size, and hold Python's lock."""
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for path in rings.areas(600) if ink.fill and filled else ():
            give_way()
            path.setFillRule(Qt.FillRule.WindingFill)
            self._painter.fillPath(path, ink.shade(ink.fill))
        for path in rings.lines(60 if fine else 1000) if ink.width else ():
            self._stroke(path, ink, fine=fine, shadow=filled)

    def wipe(self, shape: Any) -> None:
        """Make a polygon transparent again."""
        self._painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        self.polygons(np.array([shape], object), Ink("#000000", 1, 0))
        self._painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)

    def tag(self, xy: tuple[float, float], text: str, colour: str) -> None:
        """A name on a coloured plate whose top-left corner is at a point."""
        painter = self._painter
        x, y = self._on_screen(np.array([xy]))[0].tolist()
        plate = QRectF(x, y, painter.fontMetrics().horizontalAdvance(text) + 12, painter.fontMetrics().height() + 4)
        painter.fillRect(plate, QColor(colour))
        painter.setPen(QColor("#08111f"))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


_FORMAT = QImage.Format.Format_ARGB32_Premultiplied


def _argb(image: QImage) -> Image:
    """A view of an image's pixels, valid while the image lives."""
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())


def _sprite(ink: Ink, marker: Marker, radius: float, pixel_ratio: float) -> QImage:
    side = round((2 * radius + 5) * pixel_ratio)
    sprite = QImage(side, side, _FORMAT)
    sprite.setDevicePixelRatio(pixel_ratio)
    sprite.fill(0)
    path = QPainterPath()
    tips = [QPointF(-radius, 0), QPointF(0, -radius), QPointF(radius, 0), QPointF(0, radius)]
    if marker == "dot":
        path.addEllipse(QPointF(), radius, radius)
    elif marker == "diamond":
        path.addPolygon(QPolygonF([*tips, tips[0]]))
    else:
        for start, end in (tips[::2], tips[1::2]):
            path.moveTo(start)
            path.lineTo(end)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / pixel_ratio / 2, side / pixel_ratio / 2)
        painter.strokePath(path, QPen(HALO, 2.8))
        painter.fillPath(path, QColor(ink.colour))
        painter.strokePath(
            path, QPen(QColor(ink.colour), 1.2) if marker == "cross" else QPen(QColor("white"), 0.22 * radius)
        )
    return sprite
