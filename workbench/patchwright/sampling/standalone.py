"""The sampler on an image and a GeoDataFrame of your own."""

import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import rasterio
from affine import Affine

from patchwright.arrays import Image
from patchwright.errors import PatchwrightError
from patchwright.files import PathName
from patchwright.geometry import apply, boxes
from patchwright.project import Project
from patchwright.sampling.planner import plan_patches
from patchwright.sampling.spec import KINDS, SPLITS, SamplingSpec


def sample_windows(
    image: Image | PathName,
    labels: Any,
    spec: SamplingSpec | None = None,
    *,
    transform: Affine | None = None,
    class_field: str | None = None,
) -> Any:
    """A GeoDataFrame of footprints with `row`, `col`, `size`, `kind` and `split`, in the image's own pixels.

    The image is a file, or (height, width, bands). An array's `transform` leads to the labels' coordinates; with none,
    they are its columns and rows. The windows are those that a project would get, by way of a temporary one.
    """
    if transform is None and labels.crs is not None and not isinstance(image, str | os.PathLike):
        raise PatchwrightError("Labels", "have a CRS, but the array has no transform", "Give its transform.")
    with tempfile.TemporaryDirectory(prefix="patchwright-") as scratch:
        path, shapes = Path(scratch, "image.tif"), Path(scratch, "labels.gpkg")
        if isinstance(image, str | os.PathLike):
            path = Path(image)
        else:
            _write(path, np.atleast_3d(image), transform, labels.crs if transform else None)
        if class_field is not None and class_field not in labels:
            raise PatchwrightError("Labels", f"have no column '{class_field}'", "Name one that they have.")
        columns = {"kind": labels[class_field].astype(str).to_numpy()} if class_field else {}
        with warnings.catch_warnings(action="ignore"):  # That it has no CRS.
            geopandas.GeoDataFrame(columns, geometry=labels.geometry.to_numpy(), crs=labels.crs).to_file(shapes)
        project = Project.create(
            Path(scratch, "project"), images=path, labels=shapes, class_field=class_field and "kind"
        )
        project.save_settings(sampling=spec)
        plan = plan_patches(project)
    (scene,), patches = plan.scenes, plan.patches
    row, col, size = (np.rint(n * scene.scale).astype(int) for n in (patches.row, patches.col, plan.spec.patch_size_px))
    columns = {
        "row": row,
        "col": col,
        "size": size,
        "kind": np.array(KINDS)[patches.kind],
        "split": np.array(SPLITS)[patches.split],
    }
    return geopandas.GeoDataFrame(columns, geometry=apply(scene.file_transform, boxes(plan.bounds)), crs=scene.file_crs)


def _write(path: Path, image: Image, transform: Affine | None, crs: Any) -> None:
    height, width, bands = image.shape
    if bands > min(height, width):
        raise PatchwrightError("Image", f"has the shape {image.shape}", "Give it as (height, width, bands).")
    with rasterio.open(
        path, "w", "GTiff", width, height, bands, crs, transform, image.dtype, photometric="minisblack"
    ) as file:
        file.write(image.transpose(2, 0, 1))
