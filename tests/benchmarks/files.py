"""Import and export, small and at ten times the size.

python tests/benchmarks/files.py [PYTHON]      PYTHON is that of an environment with geoai and TorchGeo
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import median_seconds, timed

import geopandas as gpd
import numpy as np
import shapely

import patchwright as pw
from makers import DATA, GRID, UTM, cli, noise, write_scene

IMAGE, LABELS = DATA / "banepa/banepa_labelled.tif", DATA / "banepa/buildings.geojson"


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def imports(folder):
    image, rng = (
        write_scene(folder / "scene.tif", noise(2000), transform=GRID @ GRID.scale(40)),
        np.random.default_rng(0),
    )
    for count in (100_000, 1_000_000):
        centres = shapely.points(rng.uniform(0, 40_000, (count, 2)) * (1, -1) + (GRID.c, GRID.f))
        frame = gpd.GeoDataFrame(
            {"kind": rng.choice(["a", "b"], count)}, geometry=shapely.buffer(centres, 6, quad_segs=2), crs=UTM
        )
        frame.to_crs(4326).to_file(path := folder / f"{count}.gpkg")

        def once(path=path):
            project = pw.Project.create(fresh(folder / "import"), images=image)
            return timed(lambda: project.import_labels(path, class_field="kind"))

        seconds = np.median([once() for _ in range(3 if count < 1e6 else 1)])
        command = timed(lambda path=path: cli("new", fresh(folder / "import"), "--images", image, "--labels", path))
        print(f"import of {count:,}: {seconds:.1f} s; as a command {command:.1f} s", flush=True)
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
            command = [peer, Path(__file__).with_name("peer_export.py"), IMAGE, LABELS, fresh(folder / "peer"), out]
            theirs = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1])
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
        imports(Path(scratch))
        exports(Path(scratch), *sys.argv[1:] or [None])
