"""Windowed reads, and which pixels are nodata."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from affine import Affine
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.warp import reproject
from rasterio.windows import Window

from patchwright.arrays import Bools, Image
from patchwright.errors import PatchwrightError
from patchwright.geometry import is_pixels
from patchwright.imagery.scene import Scene, open_raster, reading

_MOST_IDLE_FILES = 32


class Reader:
    """Reads any scene from any thread. It lends each open file to one thread at a time."""

    def __init__(self) -> None:
        self._idle: list[tuple[object, Any]] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[1].close()

    @contextmanager
    def file(self, scene: Scene, *, overviews: bool = True) -> Iterator[Any]:
        """Borrow the scene's rasterio data set."""
        key = scene.path, overviews
        with self._lock:
            index = next((i for i, (other, _) in enumerate(self._idle) if other == key), None)
            file = None if index is None else self._idle.pop(index)[1]
        if file is None:
            file = _open_unchanged(scene, overviews=overviews)
        try:
            with reading(scene.path):
                yield file
        finally:
            with self._lock:
                self._idle.append((key, file))
                if len(self._idle) > _MOST_IDLE_FILES:
                    self._idle.pop(0)[1].close()

    def read(
        self, scene: Scene, col: int, row: int, width: int, height: int, *, nearest: bool = False
    ) -> tuple[Image, Bools]:
        """Pixels (height, width, bands) and their validity (height, width), on the scene's grid.

        The window starts on the scene. Where it runs past the right or lower edge it is zero and invalid.
        """
        shape = (min(height, scene.height - row), min(width, scene.width - col))
        smooth = Resampling.average if scene.scale > 1 else Resampling.bilinear
        image = np.zeros((height, width, len(scene.bands)), scene.dtype)
        valid = np.zeros((height, width), bool)
        blended = scene.scale != 1 and not nearest
        # Overviews are often made by nearest neighbour, so an average is always taken from the full pixels.
        with self.file(scene, overviews=not blended) as file:
            window = Window(*(n * scene.scale for n in (col, row, shape[1], shape[0])))
            window = window.intersection(Window(0, 0, file.width, file.height))
            how = smooth if blended else Resampling.nearest
            if blended and scene.nodata is not None:
                planes = _resample_around_nodata(file, scene, col, row, shape, how)
            else:
                planes = file.read(scene.bands, window=window, out_shape=shape, resampling=how)
            valid[: shape[0], : shape[1]] = _valid(file, scene, window, planes)
        for band, plane in enumerate(planes):
            image[: shape[0], : shape[1], band] = plane
        return image, valid

    def may_hold_nodata(self, scene: Scene) -> bool:
        with self.file(scene) as file:
            return scene.nodata is not None or "float" in scene.dtype or _is_masked(file, scene)


def require_measured(pixels: Image, subject: Path, how: str) -> None:
    """Refuse the least or the greatest float, which nobody has declared as nodata."""
    if pixels.dtype.kind == "f" and float(max(pixels.max(), -pixels.min())) > 1e30:
        raise PatchwrightError(
            subject,
            f"its imagery holds the value {pixels.flat[np.abs(pixels).argmax()]:g}, which can only stand for nodata",
            f"Declare it as the nodata value in a GIS, {how}.",
        )


def _resample_around_nodata(
    file: Any, scene: Scene, col: int, row: int, shape: tuple[int, int], how: Resampling
) -> Image:
    """A plain read knows only the file's own nodata value, and would blend a declared one into its neighbours."""
    planes, margin = np.empty((len(scene.bands), *shape), scene.dtype), 2
    window = Window(
        col * scene.scale - margin, row * scene.scale - margin, *(n * scene.scale + 2 * margin + 1 for n in shape[::-1])
    )
    window = window.round_offsets().round_lengths().intersection(Window(0, 0, file.width, file.height))
    north_up = Affine.scale(1, -1)  # Both grids are given in the file's pixels, so that it needs no CRS.
    reproject(
        file.read(scene.bands, window=window),
        planes,
        src_transform=north_up @ Affine.translation(window.col_off + 1, window.row_off + 1),
        dst_transform=north_up @ Affine.translation(1, 1) @ Affine.scale(scene.scale) @ Affine.translation(col, row),
        src_crs="EPSG:3857",
        dst_crs="EPSG:3857",
        src_nodata=scene.nodata,
        dst_nodata=scene.nodata,
        resampling=how,
    )
    return planes


def _open_unchanged(scene: Scene, *, overviews: bool) -> Any:
    file = open_raster(scene.path, **({} if overviews else {"OVERVIEW_LEVEL": "NONE"}))
    grid = file.transform @ Affine.scale(scene.scale)
    if (
        not (is_pixels(scene.crs) or (~scene.transform @ grid).almost_equals(Affine.identity(), 1e-3))
        or abs(file.width / scene.scale - scene.width) >= 1
        or abs(file.height / scene.scale - scene.height) >= 1
        or max(scene.bands) > file.count
        or file.dtypes[scene.bands[0] - 1] != scene.dtype
    ):
        file.close()
        raise PatchwrightError(
            scene.path,
            "has another size, position or data type than when it was added",
            "Put the original back, or remove the scene and add it again.",
        )
    return file


def _is_masked(file: Any, scene: Scene) -> bool:
    flags = file.mask_flag_enums[scene.bands[0] - 1]
    return (MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags) or bool(_alpha_bands(file, scene))


def _alpha_bands(file: Any, scene: Scene) -> list[int]:
    """A band marked as alpha masks nothing once the user has chosen it as data, such as near infrared."""
    return [n for n, role in enumerate(file.colorinterp, 1) if role == ColorInterp.alpha and n not in scene.bands]


def _valid(file: Any, scene: Scene, window: Window, planes: Image) -> Bools:
    """Nodata is masked in all bands, or not finite in any."""
    shape = planes.shape[1:]
    valid = np.ones(shape, bool)
    flags = file.mask_flag_enums[scene.bands[0] - 1]
    if flags == [MaskFlags.per_dataset]:
        valid &= file.read_masks(scene.bands[0], window=window, out_shape=shape) > 0
    for band in _alpha_bands(file, scene):
        valid &= file.read(band, window=window, out_shape=shape) > 0
    for value in {scene.nodata, file.nodatavals[scene.bands[0] - 1]}:
        if value is not None and not math.isnan(value):
            valid &= (planes != value).any(axis=0)
    if planes.dtype.kind == "f":
        valid &= np.isfinite(planes).all(axis=0)
    return valid
