"""Writing large GeoTIFFs piece by piece."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioError

from patchwright.imagery.scene import Scene
from patchwright.imagery.strips import BLOCK_PX
from patchwright.wording import gist

#: A file with this tag is Patchwright's own output, which a later prediction may replace.
TAG = "PATCHWRIGHT_PREDICTION"


def bounded_cache() -> AbstractContextManager[object]:
    """GDAL would keep up to 5% of the computer's memory in blocks that are never read again."""
    environment: AbstractContextManager[object] = rasterio.Env(GDAL_CACHEMAX=128 << 20)
    return environment


@contextmanager
def new_geotiff(path: Path, grid: Scene, bands: int, *, note: str, **options: Any) -> Iterator[Any]:
    """Tiled, compressed and of bytes; overviews are added at the end. A failure is an `OSError`."""
    layout = {
        "tiled": True,
        "blockxsize": BLOCK_PX,
        "blockysize": BLOCK_PX,
        "interleave": "band",
        "bigtiff": "if_safer",
    }
    place = (
        grid.width,
        grid.height,
        bands,
        grid.file_crs,
        None if grid.file_transform.is_identity else grid.file_transform,
        "uint8",
    )
    try:
        with rasterio.open(path, "w", "GTiff", *place, compress="deflate", **layout, **options) as file:
            file.update_tags(**{TAG: note})
            yield file
            levels = max(1, (max(grid.width, grid.height) // BLOCK_PX).bit_length())
            file.build_overviews([2**level for level in range(1, levels + 1)], Resampling.nearest)
        require_whole(path)
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(gist(error.__cause__ or error)) from error


def require_whole(path: Path) -> None:
    """GDAL writes its last blocks on closing, when rasterio only logs a full disk."""
    size = path.stat().st_size
    with rasterio.open(path) as file:
        levels = [{}, *({"overview_level": level} for level in range(len(file.overviews(1))))]
    for level in levels:
        with rasterio.open(path, **level) as file:
            for band in file.indexes:
                for (y, x), _ in file.block_windows(band):
                    start, length = (
                        int(file.get_tag_item(f"BLOCK_{name}_{x}_{y}", "TIFF", band) or 0)
                        for name in ("OFFSET", "SIZE")
                    )
                    if not length or start + length > size:
                        raise OSError("not all of it reached the disk")


def is_prediction(path: Path) -> bool:
    try:
        with rasterio.open(path) as file:
            return TAG in file.tags()
    except RasterioError:
        return False
