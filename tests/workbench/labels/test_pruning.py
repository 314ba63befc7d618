import numpy as np
import pytest
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy.ndimage import gaussian_filter

import patchwright as pw
from makers import GRID, make_project
from patchwright.labels.tracing import traced


@pytest.mark.parametrize("angle", [0, 25])
def test_windows_of_huge_polygons_are_burnt_as_gdal_burns_them_whole(tmp_path, angle):
    rng, grid = np.random.default_rng(angle), GRID @ Affine.rotation(angle)
    # On a grid of half pixels, so that many edges meet pixel centres.
    cover = shapely.set_precision(traced(gaussian_filter(rng.normal(size=(400, 400)), 6) + 0.02), 0.5)
    project = make_project(tmp_path, [cover], size=400, transform=grid)
    assert shapely.get_num_coordinates(project.labels.shapes).max() > 3000
    placed = pw.plan_patches(project).layout.placed[0]
    for col, row, size in rng.integers((0, 0, 1), (380, 380, 90), (150, 3)).tolist():
        whole = rasterize(project.labels.shapes, (size, size), transform=grid @ Affine.translation(col, row))
        assert np.array_equal(placed.mask(col, row, size, size) == 1, whole == 1)
