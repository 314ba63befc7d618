"""Going through a large raster from top to bottom."""

from typing import Any

from rasterio.windows import Window

BLOCK_PX = 256
_STRIP_PX = 8 << 20


def strips(grid: Any) -> list[Window]:
    """For a scene or an open file: whole rows of blocks, of a bounded number of pixels as far as the width allows."""
    step = max(1, _STRIP_PX // grid.width // BLOCK_PX) * BLOCK_PX
    return [Window(0, row, grid.width, min(step, grid.height - row)) for row in range(0, grid.height, step)]
