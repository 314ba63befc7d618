"""Projects of the real data sets. Masks become polygons, and what they leave unlabelled becomes nodata."""

import cv2
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.enums import Resampling
from rasterio.features import shapes

import patchwright as pw
from makers import DATA, GRID, UTM, write_scene

DUBAI = {"building": "3C1098", "land": "8429F6", "road": "6EC1E4", "vegetation": "FEDD3A", "water": "E2A929"}


def buildings(folder):
    """Averaged down four times, to about 0.3 m."""
    sites = DATA / "buildings-five-sites"
    for path in sorted(sites.glob("images/*.tif")):
        with rasterio.open(path) as file:
            pixels = file.read(out_shape=(file.height // 4, file.width // 4), resampling=Resampling.average)
            write_scene(folder / "images" / path.name, pixels, transform=file.transform @ Affine.scale(4), crs=file.crs)
    return pw.Project.create(folder / "project", images=folder / "images", labels=sites / "labels")


def _polygons(name, mask, transform):
    return [(name, shapely.geometry.shape(one)) for one, _ in shapes(mask.view(np.uint8), mask, transform=transform)]


def _complete_project(folder, rows, crs):
    gpd.GeoDataFrame(rows, columns=["kind", "geometry"], crs=crs).to_file(folder / "labels.gpkg")
    inputs = {"images": folder / "images", "labels": folder / "labels.gpkg"}
    return pw.Project.create(folder / "project", **inputs, class_field="kind", complete="all")


def _joined(paths):
    parts = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(paths)]
    height, width = np.min([part.shape[:2] for part in parts], axis=0)
    return np.vstack([np.hstack([part[:height, :width] for part in parts[n : n + 3]]) for n in (0, 3, 6)])


def dubai(folder):
    """Each tile's nine parts as one scene. They have no georeferencing, so they get a made-up one."""
    rows = []
    for number, tile in enumerate(sorted(DATA.glob("dubai/tile*"))):
        image, colours = _joined(tile.glob("images/*")), _joined(tile.glob("masks/*"))
        masks = {name: (colours == list(bytes.fromhex(code))).all(axis=2) for name, code in DUBAI.items()}
        pixels = np.maximum(image, 1).transpose(2, 0, 1) * np.any(list(masks.values()), axis=0)
        grid = GRID @ Affine.translation(number * 10_000, 0)
        write_scene(folder / "images" / f"{tile.name}.tif", pixels, transform=grid, nodata=0, tiled=True)
        rows += [row for name, mask in masks.items() for row in _polygons(name, mask, grid)]
    return _complete_project(folder, rows, UTM)


def flood(folder):
    stem = DATA / "flood-13-band" / "Spain_7370579"
    with rasterio.open(f"{stem}_S2Hand.tif") as image, rasterio.open(f"{stem}_LabelHand.tif") as file:
        mask, place = file.read(1), {"transform": image.transform, "crs": image.crs}
        write_scene(folder / "images" / "s2.tif", np.where(mask < 0, -9999, image.read()), nodata=-9999, **place)
    return _complete_project(folder, _polygons("water", mask == 1, place["transform"]), place["crs"])
