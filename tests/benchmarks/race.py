"""From imagery and labels to a trained model, beside geoai and for as many steps.

python tests/benchmarks/race.py PYTHON [SEEDS, default 3]      PYTHON is that of an environment with geoai

Both learn from the five `_1` scenes of the real buildings, averaged down four times, and are scored on the `_2` scenes.
Neither time includes importing libraries.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import peer_says

import geopandas as gpd
import numpy as np
import rasterio
import real
from rasterio.features import rasterize

import patchwright as pw
from learners import RESNET_UNET
from makers import DATA

SITES = DATA / "buildings-five-sites"
NETWORKS = {"default": pw.TrainSpec(), "resnet": RESNET_UNET}


def pooled_iou(folder):
    both = either = 0
    for path in sorted(folder.glob("*_2.tif")):
        with rasterio.open(path) as file:
            labels = gpd.read_file(SITES / "labels" / f"{path.stem[:-2]}.geojson").to_crs(file.crs).make_valid()
            truth, found = rasterize(labels, file.shape, transform=file.transform) > 0, file.read(1) == 1
        both, either = both + (truth & found).sum(), either + (truth | found).sum()
    return both / either


def ours(images, out, network, steps, seed):
    create, plan_patches, train = pw.Project.create, pw.plan_patches, pw.train
    began = time.perf_counter()
    project = create(out / "project", images=sorted(images.glob("*_1.tif")), labels=SITES / "labels")
    plan = plan_patches(project, pw.SamplingSpec(patch_size_px=128, seed=seed))
    result = train(plan, NETWORKS[network].changed(steps=steps, batch_size=16))
    print(time.perf_counter() - began)
    for image in images.glob("*_2.tif"):
        pw.predict(result.model, image, out / image.name)


def race(folder, python, seeds):
    for path in sorted(SITES.glob("images/*.tif")):
        real.averaged(path, folder, 4)
    (folder / "mended").mkdir()
    for path in SITES.glob("labels/*.geojson"):  # geoai stops at the one invalid polygon.
        gpd.read_file(path).make_valid(method="structure").to_file(folder / "mended" / path.name)
    rows = {name: [] for name in ("geoai", *NETWORKS)}
    for seed in range(seeds):
        (out := folder / f"geoai-{seed}").mkdir()
        steps, seconds = peer_says(python, "geoai_train.py", folder / "images", folder / "mended", out, seed)
        rows["geoai"].append((float(seconds), pooled_iou(out)))
        for network in NETWORKS:
            out = folder / f"{network}-{seed}"
            command = [sys.executable, __file__, "--ours", folder / "images", out, network, steps, str(seed)]
            rows[network].append((float(subprocess.check_output(command)), pooled_iou(out)))
        print(
            f"{steps} steps:",
            *(f"{name} {row[-1][0]:.0f} s, IoU {row[-1][1]:.3f};" for name, row in rows.items()),
            flush=True,
        )
    for name in NETWORKS:
        ratios = np.array(rows["geoai"])[:, 0] / np.array(rows[name])[:, 0]
        print(f"{name}: {np.median(ratios):.1f} times sooner ({ratios.min():.1f} to {ratios.max():.1f})")


if __name__ == "__main__":
    if sys.argv[1] == "--ours":
        ours(*map(Path, sys.argv[2:4]), sys.argv[4], *map(int, sys.argv[5:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            race(Path(scratch), sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 3)
