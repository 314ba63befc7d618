"""A generated project with any number of objects on one scene."""

import math

import geopandas as gpd
import numpy as np
import shapely

import patchwright as pw
from makers import GRID, UTM, noise, write_scene


def make_county(folder, count, *, labels=None):
    """Villages of about 100 rotated roofs of 12 to 40 px, one in 500 too large for a patch, on 5,000 px² each."""
    rng = np.random.default_rng(count)
    side = round(math.sqrt(count * 5000))
    villages = rng.uniform(0, side, (count // 100, 2))
    centres = (villages[rng.integers(len(villages), size=count)] + rng.normal(0, 130, (count, 2))) % side
    sizes = rng.uniform(6, 20, (count, 1, 2)) * np.where(rng.random((count, 1, 1)) < 0.002, 12, 1)
    outline = np.array([(-1, -1), (1, -1), (1, 0), (0, 0), (0, 1), (-1, 1)]) * sizes
    turned = (outline[..., 0] + 1j * outline[..., 1]) * np.exp(1j * rng.uniform(0, 7, (count, 1)))
    xy = np.stack([turned.real, turned.imag], axis=-1) + centres[:, None]
    xy = xy[:labels]
    gpd.GeoSeries(shapely.polygons(xy * (GRID.a, GRID.e) + (GRID.c, GRID.f)), crs=UTM).to_file(folder / "labels.gpkg")

    # A small image stretched by a VRT stands in for a scene too large to keep.
    write_scene(folder / "texture.tif", noise(2048))
    rectangles = '<SrcRect xOff="0" yOff="0" xSize="2048" ySize="2048"/>'
    rectangles += f'<DstRect xOff="0" yOff="0" xSize="{side}" ySize="{side}"/>'
    bands = "".join(
        '<VRTRasterBand dataType="Byte"><SimpleSource><SourceFilename relativeToVRT="1">texture.tif</SourceFilename>'
        f"<SourceBand>{band}</SourceBand>{rectangles}</SimpleSource></VRTRasterBand>"
        for band in (1, 2, 3)
    )
    grid = f"<SRS>{UTM}</SRS><GeoTransform>{', '.join(map(str, GRID.to_gdal()))}</GeoTransform>"
    (folder / "scene.vrt").write_text(
        f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{grid}{bands}</VRTDataset>'
    )
    return pw.Project.create(folder / "project", images=folder / "scene.vrt", labels=folder / "labels.gpkg")
