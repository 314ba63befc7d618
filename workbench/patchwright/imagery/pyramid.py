"""Reduced copies of a large file without overviews, in the user's cache. Only the screen uses them."""

import math
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.windows import Window

from patchwright.arrays import Bools, Image
from patchwright.errors import PatchwrightError, writing
from patchwright.imagery.cache import Shelf
from patchwright.imagery.picking import FileLayout, Part, picked
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, describe_scene
from patchwright.progress import Cancel, never

_shelf = Shelf("pyramids", version=1, most_bytes=8 << 30)
_MOST_BYTES = 1 << 30
#: Each copy is this many times coarser than the last, until one is this small.
_RATIO, _LEAST_PX = 4, 2048


class Pyramid:
    """Each copy holds picked pixels of the scene's bands, and their validity as one more band."""

    def __init__(self, layout: FileLayout) -> None:
        self._layout, scene = layout, layout.scene
        self._folder = _shelf.folder / _shelf.key(scene)
        self._bytes = scene.width * scene.height * (len(scene.bands) + 1) * np.dtype(scene.dtype).itemsize
        #: File pixels per pixel of the finest copy.
        self.step = max(4, 2 ** math.ceil(math.log2(self._bytes / _MOST_BYTES) / 2))
        self._steps = [self.step]
        while max(scene.width, scene.height) > _LEAST_PX * self._steps[-1]:
            self._steps.append(_RATIO * self._steps[-1])
        self._copies: dict[int, Scene] = {}

    @property
    def is_ready(self) -> bool:
        return bool(self._copies)

    def load(self) -> bool:
        """Take the copies from the cache, if it has them."""
        try:
            self._copies = {step: _copy(self._folder / f"{step}.tif", self._layout.scene) for step in self._steps}
            self._folder.touch()
        except (PatchwrightError, OSError):
            self._copies = {}
        return self.is_ready

    def build(self, *, on_part: Callable[[Part], None] = lambda _: None, cancel: Cancel = never) -> None:
        """Decode the whole file once. `on_part` gets each part of the finest copy."""
        with _shelf.making(self._folder.name, cancel), writing(_shelf.folder):
            _shelf.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=_shelf.folder) as scratch:
                (whole := Path(scratch, "whole")).mkdir()
                with Reader() as reader:
                    _reduce(self._layout, self.step, whole / f"{self.step}.tif", reader, on_part, cancel, masks=True)
                    for step in self._steps[1:]:
                        finer = FileLayout.of(_copy(whole / f"{step // _RATIO}.tif", self._layout.scene), reader)
                        _reduce(finer, _RATIO, whole / f"{step}.tif", reader, lambda _: None, cancel, masks=False)
                if not self.load():  # Unless another window was first.
                    shutil.rmtree(self._folder, ignore_errors=True)
                    whole.rename(self._folder)
            if not self.load():
                raise OSError("not all of it reached the disk")
        _shelf.trim(self._bytes // self.step**2)

    def read(self, reader: Reader, step: int, col: int, row: int, width: int, height: int) -> tuple[Image, Bools]:
        """As `Reader.read` of the scene with pixels `step` times as wide, a power of two from `self.step` on."""
        own = max(one for one in self._steps if one <= step)
        grid = self._copies[own].resampled(step // own)
        image, _ = reader.read(grid, col, row, width, height, nearest=True)
        return image[..., :-1], image[..., -1] > 0


def _copy(path: Path, scene: Scene) -> Scene:
    """Its size is checked, since rasterio only logs a failure to write the last blocks."""
    copy = describe_scene(path, bands=range(1, len(scene.bands) + 2))
    if path.stat().st_size < copy.width * copy.height * len(copy.bands) * np.dtype(copy.dtype).itemsize:
        raise OSError("not all of it reached the disk")
    return copy


def _reduce(
    layout: FileLayout,
    step: int,
    path: Path,
    reader: Reader,
    on_part: Callable[[Part], None],
    cancel: Cancel,
    *,
    masks: bool,
) -> None:
    grid = layout.scene.resampled(step)
    shape = grid.width, grid.height, len(grid.bands) + masks
    options = {"tiled": True, "blockxsize": 128, "blockysize": 128, "interleave": "band", "photometric": "minisblack"}
    try:
        with rasterio.open(path, "w", "GTiff", *shape, None, grid.transform, grid.dtype, **options) as file:
            for part in picked(layout, step, reader, cancel, threads=2):
                col, row, image, valid = part
                planes = [*np.moveaxis(image, 2, 0), *[valid] * masks]
                file.write(np.array(planes, grid.dtype), window=Window(col, row, valid.shape[1], len(valid)))
                on_part(part)
    except RasterioError as error:
        raise OSError(str(error.__cause__ or error)) from error
