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


def averaged(path, folder, factor):
    with rasterio.open(path) as file:
        pixels = file.read(out_shape=(file.height // factor, file.width // factor), resampling=Resampling.average)
        write_scene(
            folder / "images" / path.name, pixels, transform=file.transform @ Affine.scale(factor), crs=file.crs
        )


def buildings(folder, scenes="*"):
    """Averaged down four times, to about 0.3 m."""
    sites = DATA / "buildings-five-sites"
    for path in sorted(sites.glob(f"images/{scenes}.tif")):
        averaged(path, folder, 4)
    return pw.Project.create(folder / "project", images=folder / "images", labels=sites / "labels")


def banepa(folder):
    """Averaged down twice, to about 0.26 m."""
    averaged(DATA / "banepa/banepa_labelled.tif", folder, 2)
    return pw.Project.create(folder / "project", images=folder / "images", labels=DATA / "banepa/buildings.geojson")


def _polygons(name, mask, transform):
    return [(name, shapely.geometry.shape(one)) for one, _ in shapes(mask.view(np.uint8), mask, transform=transform)]


def _project(folder, rows, crs, complete="all"):
    gpd.GeoDataFrame(rows, columns=["kind", "geometry"], crs=crs).to_file(folder / "labels.gpkg")
    inputs = {"images": folder / "images", "labels": folder / "labels.gpkg"}
    return pw.Project.create(folder / "project", **inputs, class_field="kind", complete=complete)


def _joined(paths, layout):
    parts = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(paths)]
    height, width = np.min([part.shape[:2] for part in parts], axis=0)
    return np.vstack([np.hstack([parts[n - 1][:height, :width] for n in line]) for line in layout])


def dubai(folder, *, tiles="*", layout=((1, 2, 3), (4, 5, 6), (7, 8, 9)), classes=tuple(DUBAI)):
    """Each tile's parts as one scene. They have no georeferencing, so they get a made-up one."""
    rows = []
    for number, tile in enumerate(sorted(DATA.glob(f"dubai/tile{tiles}"))):
        image, colours = (_joined(tile.glob(f"{kind}/*"), layout) for kind in ("images", "masks"))
        masks = {name: (colours == list(bytes.fromhex(code))).all(axis=2) for name, code in DUBAI.items()}
        pixels = np.maximum(image, 1).transpose(2, 0, 1) * np.any(list(masks.values()), axis=0)
        grid = GRID @ Affine.translation(number * 10_000, 0)
        write_scene(folder / "images" / f"{tile.name}.tif", pixels, transform=grid, nodata=0, tiled=True)
        rows += [row for name in classes for row in _polygons(name, masks[name], grid)]
    return _project(folder, rows, UTM, "all" if len(classes) == len(DUBAI) else ())
