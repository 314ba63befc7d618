"""The generated imagery and labels that the suite times everything on."""

import math
import shutil
import zlib
from dataclasses import dataclass
from itertools import product

import harness  # noqa: F401

import cv2
import geopandas as gpd
import numpy as np
import shapely
import tifffile

from makers import GRID, UTM

_PERIOD, _TILE = 2048, 256


@dataclass(frozen=True)
class Input:
    side: int
    labels: int
    scenes: int = 1
    vertices: int = 5
    bands: int = 3
    striped: bool = False
    overviews: bool = False
    #: The input that this one is ten times the size of.
    tenfold: str | None = None


INPUTS = {
    "village": Input(10_000, 10_000, overviews=True),
    "town": Input(31_623, 100_000, overviews=True, tenfold="village"),
    "county": Input(100_000, 1_000_000, overviews=True, tenfold="town"),
    "sheets": Input(640, 2_000, scenes=200),
    "archive": Input(640, 20_000, scenes=2_000, tenfold="sheets"),
    "ponds": Input(3_472, 200, vertices=5_000, bands=13),
    "lakes": Input(10_980, 2_000, vertices=5_000, bands=13, tenfold="ponds"),
    "bare": Input(100_000, 2_000),
    "striped": Input(100_000, 2_000, striped=True),
}


def texture(bands):
    """Fields, bushes and grain, which deflate about as poorly as real imagery does."""
    rng, layers = np.random.default_rng(bands), []
    for cells, weight in ((6, 22), (40, 14), (400, 9), (_PERIOD, 3)):
        noise = rng.normal(0, weight, (cells, cells, 1)) + rng.normal(0, weight / 3, (cells, cells, bands))
        layers.append(cv2.resize(noise.astype(np.float32), (_PERIOD, _PERIOD)))
    pixels = np.clip(sum(layers) + np.resize([105, 120, 85], bands), 1, 250)
    return pixels.astype(np.uint8) if bands == 3 else (pixels * 20).astype(np.uint16)


def write_repeating(path, pattern, side, *, corner=(0, 0), striped=False, overviews=False):
    """A deflated GeoTIFF whose equal blocks share their bytes: it decodes like one of 30 GB, and is on disk at once."""
    x, y = GRID @ corner
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, int(UTM[5:]))
    place = [(33550, "d", 3, (GRID.a, GRID.a, 0)), (33922, "d", 6, (0, 0, 0, x, y, 0)), (34735, "H", 16, keys)]
    firsts = []
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        while not firsts or (overviews and side > _TILE):
            if firsts:
                side, half = math.ceil(side / 2), max(1, len(pattern) // 2)
                pattern = cv2.resize(pattern, (half, half), interpolation=cv2.INTER_AREA)
            height, width = (1, side) if striped else (_TILE, _TILE)
            down, across = math.ceil(side / height), math.ceil(side / width)
            repeat = _TILE if striped else max(1, len(pattern) // _TILE)
            firsts.append(np.add.outer(np.arange(down) % repeat * across, np.arange(across) % repeat).ravel())
            blocks = (
                _block(pattern, row * height, col * width, height, width) if max(row, col) < repeat else b"\0"
                for row, col in product(range(down), range(across))
            )
            file.write(
                blocks,
                shape=(side, side, pattern.shape[2]),
                dtype=pattern.dtype,
                photometric="rgb" if pattern.shape[2] == 3 else "minisblack",
                planarconfig="contig",
                compression="zlib",
                metadata=None,
                **({"rowsperstrip": 1} if striped else {"tile": (_TILE, _TILE)}),
                **({"subfiletype": 1} if firsts[1:] else {"extratags": place}),
            )
    with tifffile.TiffFile(path, mode="r+") as file:
        for page, first in zip(list(file.pages), firsts, strict=True):
            for tag in (page.tags[("Strip" if striped else "Tile") + name] for name in ("Offsets", "ByteCounts")):
                tag.overwrite(np.array(tag.value)[first].tolist())


def _block(pattern, row, col, height, width):
    """Along a strip, each repeat shows other rows, or it would deflate to nothing."""
    cols = np.arange(col, col + width)
    rows = np.arange(row, row + height)[:, None] + (height == 1) * 41 * (cols // pattern.shape[1])
    part = pattern[rows % len(pattern), cols % pattern.shape[1]]
    return zlib.compress(part.tobytes(), 1)


def outlines(spec, corners):
    """In pixels. Roofs stand in villages of about a hundred, and water lies on a loose grid."""
    rng, count = np.random.default_rng(spec.labels), spec.labels
    if spec.vertices > 5:
        across = math.ceil(math.sqrt(count))
        places = (np.column_stack(divmod(np.arange(count), across)) + rng.uniform(0.4, 0.6, (count, 2))) / across
        places, radii = places * spec.side, rng.uniform(0.04, 0.3, (count, 1)) * spec.side / across
    else:
        villages = rng.uniform(0, spec.side, (count // 100, 2))
        places = (villages[rng.integers(len(villages), size=count)] + rng.normal(0, 260, (count, 2))) % spec.side
        radii = rng.uniform(7, 22, (count, 1)) * np.where(rng.random((count, 1)) < 0.001, 10, 1)
    angles = np.linspace(0, 2 * np.pi, spec.vertices, endpoint=False) + rng.uniform(0, 7, (count, 1))
    radii = radii * (1 + sum(np.sin(waves * angles + radii) / (waves + 3) for waves in (2, 7, 31, 173)))
    centres = places + corners[np.arange(count) % len(corners)]
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1) * radii[..., None] + centres[:, None]


def make(root, name):
    """The input's folder, with `images/` and `labels.gpkg`. It is made once."""
    folder, spec = root / name, INPUTS[name]
    if not (folder / "labels.gpkg").exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "images").mkdir(parents=True)
        # Sheets adjoin in flight lines of ten.
        line, sheet = divmod(np.arange(spec.scenes), 10)
        corners, pattern = np.column_stack([line % 10 * 12 + sheet, line // 10 * 2]) * spec.side, texture(spec.bands)
        for number, corner in enumerate(corners.tolist()):
            own = pattern[number % 1400 :, number * 7 % 1400 :][:_TILE, :_TILE] if spec.scenes > 1 else pattern
            how = {"corner": corner, "striped": spec.striped, "overviews": spec.overviews}
            write_repeating(folder / "images" / f"{name}-{number:04}.tif", own, spec.side, **how)
        shapes = shapely.polygons(outlines(spec, corners) * (GRID.a, GRID.e) + (GRID.c, GRID.f))
        gpd.GeoSeries(shapes, crs=UTM).to_file(folder / "new.gpkg", layer="labels", VERSION="1.2")
        (folder / "new.gpkg").rename(folder / "labels.gpkg")
    return folder
