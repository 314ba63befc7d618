"""Small inputs for tests, and calculations that share no code with the product."""

import csv
import hashlib
import json
import os
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize
from rasterio.windows import Window
from shapely import affinity

import patchwright as pw

ROOT = Path(__file__).resolve().parent.parent
#: Real imagery and labels, which the project may not ship. See docs/development.md.
DATA = Path(os.environ.get("PATCHWRIGHT_TEST_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no real data: set PATCHWRIGHT_TEST_DATA")
UTM = "EPSG:32633"
GRID = Affine(0.5, 0, 400_000, 0, -0.5, 5_000_000)


def to_world(shapes, transform=GRID):
    return [affinity.affine_transform(shape, transform.to_shapely()) for shape in shapes]


def squares(size, *, every, side=20):
    starts = range(every // 2 - side // 2, size - side, every)
    return [shapely.box(x, y, x + side, y + side) for y in starts for x in starts]


def noise(size, *, bands=3, dtype="uint8", seed=0, bright=()):
    width, height = (size, size) if isinstance(size, int) else size
    pixels = np.random.default_rng(seed).integers(20, 110, (bands, height, width)).astype(dtype)
    if len(bright):
        pixels[:, rasterize(bright, (height, width), transform=Affine.translation(1e-9, 0)) > 0] += 120
    return pixels


def write_scene(path, pixels, *, transform=GRID, crs=UTM, **profile):
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = pixels.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, pixels.dtype, **profile) as file:
        file.write(pixels)
    return path


def write_picture(path, pixels, *, palette=None, world=None):
    """A PNG or JPEG of (bands, height, width), with a world file if it has such a transform."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = pixels.shape
    with rasterio.open(path, "w", None, width, height, count, dtype=pixels.dtype) as file:
        file.write(pixels)
        if palette:
            file.write_colormap(1, dict(enumerate(palette)))
    if world:
        a, b, c, d, e, f = (world @ Affine.translation(0.5, 0.5))[:6]
        path.with_suffix(".wld").write_text("\n".join(map(str, (a, d, b, e, c, f))))
    return path


def write_labels(path, shapes, *, transform=GRID, crs=UTM, to_crs=None, layer=None, **fields):
    """`shapes` are in pixels."""
    frame = gpd.GeoDataFrame(fields, geometry=to_world(shapes, transform), crs=crs)
    (frame.to_crs(to_crs) if to_crs else frame).to_file(path, layer=layer)
    return path


def make_project(folder, shapes, *, size=512, transform=GRID, classes=None, complete=None, pixels=None, **sampling):
    pixels = noise(size, bright=shapes) if pixels is None else pixels
    fields = {} if classes is None else {"kind": classes}
    project = pw.Project.create(
        folder / "project",
        images=write_scene(folder / "scene.tif", pixels, transform=transform),
        labels=write_labels(folder / "labels.gpkg", shapes, transform=transform, **fields),
        class_field="kind" if fields else None,
        complete=write_labels(folder / "complete.gpkg", complete, transform=transform) if complete else (),
    )
    project.save_settings(sampling=pw.SamplingSpec(**sampling))
    return project


def make_scenes(folder, counts, *, size=256, **sampling):
    """Scenes that lie apart, with this many small squares each."""
    shapes = []
    for index, count in enumerate(counts):
        shift = Affine.translation(index * 4 * size, 0)
        own = squares(size, every=32, side=10)[:count]
        write_scene(folder / "images" / f"s{index:02}.tif", noise(size, seed=index, bright=own), transform=GRID @ shift)
        shapes += to_world(own, shift)
    labels = write_labels(folder / "labels.gpkg", shapes)
    project = pw.Project.create(folder / "project", images=folder / "images", labels=labels)
    project.save_settings(sampling=pw.SamplingSpec(**{"patch_size_px": 64} | sampling))
    return project


def replan(project, **changes):
    return pw.plan_patches(project, project.settings.sampling.changed(**changes))


def windows(plan):
    """The plan as a set of (scene file, row, column, kind, split)."""
    patches = plan.patches
    kinds, splits = ("object", "background", "grid", "random"), ("train", "val", "test")
    return {
        (str(plan.scenes[scene].path), int(row), int(col), kinds[kind], splits[split])
        for scene, row, col, kind, split in zip(
            patches.scene, patches.row, patches.col, patches.kind, patches.split, strict=True
        )
    }


def read_manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def manifest_windows(folder):
    return {(r["scene"], int(r["row"]), int(r["col"]), r["kind"], r["split"]) for r in read_manifest(folder)}


def assert_export_is_exact(folder, labels, *, every=1):
    """Against rasterio alone. `labels` is a GeoDataFrame with a column `value`."""
    rows = read_manifest(folder)[::every]
    assert rows
    labels = labels.sort_values("value")
    for row in rows:
        with rasterio.open(row["scene"]) as scene, rasterio.open(folder / row["image"]) as image:
            window = Window(int(row["col"]), int(row["row"]), image.width, image.height)
            assert image.dtypes == scene.dtypes
            assert np.array_equal(image.read(), scene.read(window=window), equal_nan=True)
            grid = scene.transform @ Affine.translation(window.col_off, window.row_off)
            near = labels.to_crs(scene.crs)
            expected = rasterize(
                zip(near.geometry, near.value, strict=True), image.shape, transform=grid, dtype="uint8"
            )
            with rasterio.open(folder / row["mask"]) as mask:
                assert np.array_equal(mask.read(1), expected)
                assert mask.transform == image.transform == grid
                assert mask.crs == image.crs == scene.crs


def fingerprint(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def state(content):
    """Everything that an edit can change, to the last bit."""
    rows = [
        list(zip(table.ids.tolist(), table.values.tolist(), shapely.to_wkb(table.shapes).tolist(), strict=True))
        for table in (content.labels.table, content.areas.table)
    ]
    return content.classes, *rows


def stored(project, layer="labels"):
    """A layer as GDAL reads it, by id, in the pixels of the first scene."""
    frame, scene = gpd.read_file(project.store_path, layer=layer, fid_as_index=True), project.scenes[0]
    return frame.set_geometry(frame.to_crs(scene.crs).affine_transform((~scene.transform).to_shapely()))


@contextmanager
def full_disk():
    """The system refuses to let this process write to any file."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def edit_in_gis(project, *statements):
    """Change the file behind the project's back. A GIS has these functions, which the R-tree's triggers name."""
    with closing(sqlite3.connect(project.store_path)) as connection, connection:
        connection.create_function("ST_IsEmpty", 1, lambda blob: 0)
        for index, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
            connection.create_function(name, 1, lambda blob, index=index: struct.unpack_from("<4d", blob, 8)[index])
        for statement in statements:
            connection.execute(statement)


@contextmanager
def editing_in_gis(project):
    """QGIS keeps a write-ahead log open for as long as a layer is being edited."""
    with closing(sqlite3.connect(project.store_path)) as connection:
        connection.execute("PRAGMA journal_mode=wal")
        connection.execute("SELECT count(*) FROM labels").fetchall()
        yield


def cli(*arguments):
    command = [sys.executable, "-m", "patchwright_ui", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def cli_json(*arguments):
    done = cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
