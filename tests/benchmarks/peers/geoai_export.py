"""In an environment of its own: check that TorchGeo reads a GeoTIFF export, and print geoai's patches a second.

python geoai_export.py IMAGE LABELS SCRATCH EXPORT
"""

import sys
import time
from pathlib import Path

import numpy as np
import rasterio
from geoai.utils import export_geotiff_tiles
from torchgeo.datasets import RasterDataset

image, labels, scratch, export = sys.argv[1:]


class Masks(RasterDataset):
    is_image = False


for path in sorted(Path(export, "train/images").iterdir())[::100]:
    mask = Path(export, "train/masks", path.name)
    pair = RasterDataset([str(path)]) & Masks([str(mask)])
    sample = pair[pair.bounds]
    with rasterio.open(path) as pixels, rasterio.open(mask) as values:
        assert np.array_equal(sample["image"], pixels.read()) and np.array_equal(
            sample["mask"].squeeze(), values.read(1)
        )

began = time.perf_counter()
export_geotiff_tiles(image, scratch, labels, quiet=True)
print(len(list(Path(scratch, "images").iterdir())) / (time.perf_counter() - began))
