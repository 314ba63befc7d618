"""Georeferenced images and masks.

GDAL takes milliseconds to write down a CRS, so it does that once for each scene, and tifffile copies its tags.
"""

import io
from functools import lru_cache
from typing import Any

import tifffile
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from patchwright.arrays import IGNORE, Image, Mask
from patchwright.export.items import Item, Items
from patchwright.export.layout import Layout
from patchwright.geometry import is_pixels
from patchwright.imagery.scene import Scene

Tag = tuple[int, int, int, Any, bool]
_CRS_TAGS, _METADATA, _NODATA = (34735, 34736, 34737), 42112, 42113
_PIXEL_SCALE, _TIE_POINT, _MATRIX = 33550, 33922, 34264
_ASCII, _DOUBLE = 2, 12
_PLAIN: dict[str, Any] = {"metadata": None, "software": False}


class GeoTiffs(Layout):
    suffix = ".tif"
    mask_nodata: int | None = IGNORE

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        self._about = lru_cache(maxsize=64)(self._read_about)

    def _read_about(self, scene: Scene) -> tuple[dict[int, Tag], bool]:
        """The tags that GDAL writes for a scene, and whether it is in colour."""
        bands = [band - 1 for band in scene.bands]
        with self.items.reader.file(scene) as source, MemoryFile() as memory:
            nodata = source.nodata if scene.nodata is None else scene.nodata
            colour = [source.colorinterp[band] for band in bands[:3]] == [
                ColorInterp.red,
                ColorInterp.green,
                ColorInterp.blue,
            ]
            shape = 1, 1, len(bands), scene.file_crs, scene.transform, scene.dtype, nodata
            with memory.open("GTiff", *shape, photometric="MINISBLACK") as file:
                file.scales, file.offsets = (
                    [values[band] for band in bands] for values in (source.scales, source.offsets)
                )
                file.descriptions = [source.descriptions[band] or "" for band in bands]
            with tifffile.TiffFile(io.BytesIO(memory.read())) as tiff:
                found = [tag for tag in tiff.pages.first.tags if tag.code in (*_CRS_TAGS, _METADATA, _NODATA)]
                return {tag.code: tag.astuple() for tag in found}, colour

    def _place(self, item: Item) -> list[Tag]:
        if item.transform is None or is_pixels(item.scene.crs):
            return []
        a, b, c, d, e, f = item.transform[:6]
        tags = [tag for code, tag in self._about(item.scene)[0].items() if code in _CRS_TAGS]
        if b or d or a < 0 or e > 0:
            return [*tags, (_MATRIX, _DOUBLE, 16, (a, b, 0, c, d, e, 0, f, 0, 0, 0, 0, 0, 0, 0, 1), True)]
        return [*tags, (_PIXEL_SCALE, _DOUBLE, 3, (a, -e, 0), True), (_TIE_POINT, _DOUBLE, 6, (0, 0, 0, c, f, 0), True)]

    def encode_image(self, item: Item, image: Image) -> bytes:
        about, colour = self._about(item.scene)
        tags = self._place(item) + [tag for code, tag in about.items() if code not in _CRS_TAGS]
        # Further bands are named as unspecified, or readers would take a fourth for alpha.
        extra = image.shape[2] - (3 if colour else 1)
        how = {"photometric": "rgb" if colour else "minisblack"}
        how |= {"planarconfig": "contig"} if image.shape[2] > 1 else {}
        with tifffile.TiffWriter(stream := io.BytesIO()) as tiff:
            pixels = image if image.shape[2] > 1 else image[..., 0]
            tiff.write(pixels, extratags=tags, extrasamples=[0] * extra or None, **how, **_PLAIN)
            if not item.patch.valid.all():
                tiff.write(item.patch.valid, photometric="mask", subfiletype=4, compression="zlib", **_PLAIN)
        return stream.getvalue()

    def encode_mask(self, item: Item, mask: Mask) -> bytes:
        tags = self._place(item) + [(_NODATA, _ASCII, 0, str(self.mask_nodata), True)] * bool(self.mask_nodata)
        quick = {"compression": "zlib", "compressionargs": {"level": 1}, "maxworkers": 1}
        tifffile.imwrite(stream := io.BytesIO(), mask, photometric="minisblack", extratags=tags, **quick, **_PLAIN)
        return stream.getvalue()
