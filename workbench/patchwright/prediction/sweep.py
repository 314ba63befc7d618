"""One pass of a model over a scene: read, infer, blend, and put back on the image's grid."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Bools, Floats, Image
from patchwright.errors import Cancelled
from patchwright.geometry import burn, whole_pixels
from patchwright.imagery.reader import Reader, require_measured
from patchwright.imagery.scene import Scene
from patchwright.learning.card import ModelCard
from patchwright.prediction.blending import Blender, Bounds, Tiling
from patchwright.prediction.regridding import Regridder
from patchwright.prediction.spec import STRIDE_PX, PredictSpec
from patchwright.progress import Cancel

#: From (height, width, bands) of the imagery's values to (1 + classes, height, width) probabilities.
Infer = Callable[[Image], Floats]
#: Takes a column and a row of the image, the probabilities from there on, and which of them are valid.
Sink = Callable[[int, int, Floats, Bools], None]
#: A file in strips decodes its whole width for any window, so this much of a row of windows is read at once.
_READ_BYTES = 48 << 20
_WINDOW_PX, _OVERLAP_PX = 1024, 128


@dataclass(frozen=True)
class Sweep:
    card: ModelCard
    spec: PredictSpec
    scene: Scene
    #: The scene at the model's pixel size.
    grid: Scene
    #: A polygon in the scene's pixels, which it must touch; or None for all of it.
    area: Any = None

    @cached_property
    def bounds(self) -> Bounds:
        """Of what is predicted, in the scene's pixels."""
        shape = self.scene.outline if self.area is None else self.area
        left, top, right, bottom = whole_pixels(np.array([shape.bounds]))[0].tolist()
        return left, top, right, bottom

    @property
    def border(self) -> Any:
        """Where the area cuts through the scene, in pixels from the corner of the bounds."""
        line = self.area.boundary.intersection(self.scene.outline.buffer(-0.5))
        return shapely.transform(line, lambda xy: xy - self.bounds[:2])

    @cached_property
    def tiling(self) -> Tiling:
        card, spec, size = self.card, self.spec, np.array([self.grid.width, self.grid.height])
        # DeepLab pools over its whole window, which should be of the size that it was scored at.
        small = card.architecture == "deeplabv3plus" or max(len(card.class_values), len(card.bands)) > 32
        window = spec.window_px or (_WINDOW_PX // 2 if small else _WINDOW_PX)
        overlap = min(spec.overlap_px or _OVERLAP_PX, window // 2 // STRIDE_PX * STRIDE_PX)
        low, high = np.reshape(self.bounds, (2, 2)) / self.grid.scale + [[-_OVERLAP_PX], [_OVERLAP_PX]]
        left, top = np.clip(low // STRIDE_PX * STRIDE_PX, 0, size - 1).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(high / STRIDE_PX) * STRIDE_PX, size).astype(int).tolist()
        return Tiling((left, top, right, bottom), window, overlap)

    def _is_wanted(self, window: Bounds) -> bool:
        reach = shapely.box(*(np.add(window, [-2, -2, 2, 2]) * self.grid.scale))
        return self.area is None or bool(self.area.intersects(reach))

    def _windows(self, reader: Reader) -> Iterator[tuple[Bounds, Image | None, Bools | None]]:
        """With no pixels for those that lie off the area."""
        window_bytes = self.tiling.window**2 * len(self.grid.bands) * np.dtype(self.grid.dtype).itemsize
        with reader.file(self.scene) as file:
            is_striped = file.block_shapes[0][1] >= file.width
        count = max(1, _READ_BYTES // window_bytes) if is_striped else 1
        for row in self.tiling.rows:
            for first in range(0, len(row), count):
                yield from self._read(reader, row[first : first + count])

    def _read(self, reader: Reader, windows: Sequence[Bounds]) -> Iterator[tuple[Bounds, Image | None, Bools | None]]:
        left, top, _, bottom = windows[0]
        if not any(map(self._is_wanted, windows)):
            yield from ((window, None, None) for window in windows)
            return
        image, valid = reader.read(self.grid, left, top, windows[-1][2] - left, bottom - top)
        for window in windows:
            cols = slice(window[0] - left, window[2] - left)
            part, known = image[:, cols].astype(np.float32), valid[:, cols].copy()
            if not known.all():  # A fixed filling, so that every window sees the same.
                part[~known] = self.card.band_mean
            if "float" in self.grid.dtype:
                require_measured(part, self.scene.path, "or with --nodata")
            yield window, part if known.any() and self._is_wanted(window) else None, known

    def _validity(self, reader: Reader, piece: Bounds, window: Bounds, known: Bools | None) -> Bools:
        left, top, right, bottom = piece
        valid = np.full((bottom - top, right - left), known is not None)
        if known is not None and self.grid.scale == 1:
            valid &= known[top - window[1] : bottom - window[1], left - window[0] : right - window[0]]
        elif known is not None and reader.may_hold_nodata(self.scene):
            valid = reader.read(self.scene, left, top, right - left, bottom - top)[1]
        if self.area is not None and valid.any():
            valid &= burn([self.area], left, top, right - left, bottom - top)
        return valid

    def run(self, infer: Infer, sink: Sink, *, advanced: Callable[[], None], cancel: Cancel) -> None:
        """`infer` and `advanced` are called in this thread, for each window. Two others read ahead and call `sink`."""
        blender, regridder = Blender(self.tiling), Regridder(self.tiling.bounds, self.bounds, self.grid.scale)

        def finish(window: Bounds, probabilities: Floats | None, known: Bools | None) -> None:
            if probabilities is None:
                shape = 1 + len(self.card.class_values), window[3] - window[1], window[2] - window[0]
                probabilities = np.zeros(shape, np.float32)
                probabilities[0] = 1
            for col, row, block in regridder.pieces(*window[:2], blender.finished(window, probabilities)):
                piece = col, row, col + block.shape[2], row + block.shape[1]
                if (valid := self._validity(reader, piece, window, known)).any():
                    sink(col, row, block, valid)

        with Reader() as reader, ThreadPoolExecutor(2, thread_name_prefix="sweep") as pool:
            windows = self._windows(reader)
            reading, writing = pool.submit(next, windows, None), Future[None]()
            writing.set_result(None)
            while found := reading.result():
                if cancel():
                    raise Cancelled(self.scene.path)
                reading, (window, image, known) = pool.submit(next, windows, None), found
                probabilities = None if image is None else infer(image)
                writing.result()
                writing = pool.submit(finish, window, probabilities, known)
                advanced()
            writing.result()
