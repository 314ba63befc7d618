"""The speed and memory of training.

python tests/benchmarks/training.py loop [ENCODER]        whole runs on the real buildings, beside a plain smp loop
python tests/benchmarks/training.py feed [PYTHON]         patches a second on one core; PYTHON has TorchGeo installed
python tests/benchmarks/training.py memory                peak memory on scenes of growing size and number
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import median_seconds, peak_gb, peer_says, timed

import cv2
import geopandas as gpd
import loop
import numpy as np
import rasterio
import torch
from inputs import make
from rasterio.features import rasterize

import patchwright as pw
from makers import DATA, write_scene
from patchwright.learning.batches import batches
from patchwright.learning.data import PlanData

PLAIN = pw.AugmentSpec(p_mosaic=0, p_paste=0, flips=False, colour_jitter=0)
CP2M = PLAIN.changed(p_mosaic=1, p_paste=1, paste_classes=[1])


def one_run(folder, encoder):
    """With reading, CP2M, checkpoints and predictions to look at. Like the plain loop, it validates nothing."""
    sites = DATA / "buildings-five-sites"
    project = pw.Project.create(folder / "project", images=sites / "images", labels=sites / "labels")
    plan, spec = pw.plan_patches(project, pw.SamplingSpec(split="100/0/0")), loop.SPEC.changed(encoder=encoder)
    augment, spec = pw.AugmentSpec(p_mosaic=0.8, p_paste=0.8, paste_classes=[1]), spec.changed(steps=3 * spec.steps)
    print(loop.pace(lambda on_event: pw.train(plan, spec, augment, on_event=on_event)))


def stream(feed, count):
    groups = ([partial(feed.sample, n) for n in range(first, first + 8)] for first in range(0, count, 8))
    with closing(batches(groups, torch.device("cpu"))) as found:
        assert sum(len(images) for images, _ in found) >= count


def feed(folder, python=None):
    os.sched_setaffinity(0, {0})
    cv2.setNumThreads(1)
    image, labels = DATA / "banepa" / "banepa_labelled.tif", DATA / "banepa" / "buildings.geojson"
    project = pw.Project.create(folder / "project", images=image, labels=labels)
    with pw.PatchReader(pw.plan_patches(project)) as reader:
        data = PlanData(reader, cache_bytes=2 << 30)
        count = data.feed(PLAIN).count
        print(
            f"first pass over {count:,} patches: {count / timed(lambda: stream(data.feed(PLAIN), count)):,.0f} a second"
        )
        for name, spec in (("later passes", PLAIN), ("mosaic and paste", CP2M), ("default settings", pw.AugmentSpec())):
            print(f"{name}: {4000 / median_seconds(partial(stream, data.feed(spec), 4000), 5):,.0f} a second")
        small = PlanData(reader, cache_bytes=48 << 20).feed(CP2M)
        rate = 2000 / median_seconds(partial(stream, small, 2000))
        print(f"mosaic and paste, with a cache of a sixth of the patches: {rate:,.0f} a second")
    if python:
        with rasterio.open(image) as file:
            mask = rasterize(gpd.read_file(labels).to_crs(file.crs).geometry, file.shape, transform=file.transform)
            write_scene(
                folder / "mask.tif", mask.astype(np.uint8)[None], transform=file.transform, crs=file.crs, tiled=True
            )
        rates = map(float, peer_says(python, "torchgeo_feed.py", image, labels, folder / "mask.tif"))
        print("TorchGeo: {:,.0f} a second from polygons, {:,.0f} from a ready mask".format(*rates))


def one_peak(_, project):
    """Enough samples to fill every cache come first, since a CPU would take minutes to train on as many."""
    plan = pw.plan_patches(pw.Project(project), pw.SamplingSpec(strategy="random", random_count=3000))
    made = PlanData.feed

    def filled(data, spec):
        stream(result := made(data, spec), 3000)
        return result

    PlanData.feed = filled
    events = []
    stop = lambda: any(event.kind == "epoch" for event in events)  # noqa: E731
    pw.train(plan, pw.TrainSpec(steps=30), on_event=events.append, cancel=stop)
    pixels = sum(scene.width * scene.height for scene in plan.scenes)
    print(f"{len(plan.scenes)} scenes of {pixels / 1e6:,.0f} megapixels in all: peak {peak_gb():.2f} GB", flush=True)


def memory(folder):
    for name in ("village", "town", "sheets", "archive"):
        made = make(folder, name)
        project = pw.Project.create(made / "project", images=made / "images", labels=made / "labels.gpkg")
        subprocess.check_call([sys.executable, __file__, "one_peak", project.folder])


if __name__ == "__main__":
    task, *arguments = sys.argv[1:]
    if task == "loop":
        encoder = arguments[0] if arguments else "resnet18"
        loop.compare([__file__, "one_run", encoder], encoder)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[task](Path(scratch), *arguments)
