"""Importing real masks, and exporting real patches beside geoai.

python tests/benchmarks/files.py [PYTHON]      PYTHON is that of an environment with geoai and TorchGeo
"""

import sys
import tempfile
from pathlib import Path

from harness import fresh, median_seconds, peer_says

import numpy as np

import patchwright as pw
from makers import DATA, cli

IMAGE, LABELS = DATA / "banepa/banepa_labelled.tif", DATA / "banepa/buildings.geojson"


def masks(folder):
    dubai = {"images": DATA / "dubai", "masks": DATA / "dubai", "ignore": "#9b9b9b"}
    print(f"Dubai's 54 masks: {median_seconds(lambda: pw.Project.create(fresh(folder / 'dubai'), **dubai)):.1f} s")


def exports(folder, peer):
    project, out = pw.Project.create(folder / "banepa", images=IMAGE, labels=LABELS), folder / "out"
    plan = pw.plan_patches(project)

    def rate(plan, runs=3, **spec):
        seconds = [pw.export_patches(plan, fresh(out), pw.ExportSpec(**spec)).seconds for _ in range(runs)]
        return len(plan) / np.median(seconds)

    for _ in range(3):
        line = f"GeoTIFF, {len(plan):,} patches: {(ours := rate(plan)):.0f}/s"
        if peer:
            theirs = float(*peer_says(peer, "geoai_export.py", IMAGE, LABELS, fresh(folder / "peer"), out))
            line += f"; geoai {theirs:.0f}/s, {ours / theirs:.1f} times; TorchGeo read the export"
        print(line, flush=True)
    large = pw.plan_patches(project, pw.SamplingSpec(strategy="random", random_count=10 * len(plan)))
    print(f"GeoTIFF, {len(large):,} patches: {rate(large, 1):.0f}/s")
    print(f"as a command: {len(plan) / median_seconds(lambda: cli('export', project.folder, fresh(out))):.0f}/s")
    for name, own in (
        ("Banepa", plan),
        ("Dubai", pw.plan_patches(pw.Project(folder / "dubai"), pw.SamplingSpec(strategy="grid"))),
    ):
        print(
            name,
            ", ".join(
                f"{kind} {rate(own, 1, format=kind):.0f}/s" for kind in ("geotiff", "png", "coco", "yolo", "arcgis")
            ),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        masks(Path(scratch))
        exports(Path(scratch), *sys.argv[1:] or [None])
