"""Each feature on one input, as a command, with its start.

python tests/benchmarks/by_command.py INPUT_FOLDER [STEP ...]
"""

import signal
import subprocess
import sys
import time
from pathlib import Path

from harness import fresh, note, run_steps, timed

import geopandas as gpd
import rasterio
import shapely

from makers import cli

FOLDER = Path(sys.argv[1])
PROJECT = FOLDER / "by-command"


def seconds(*arguments):
    def run():
        done = cli(*arguments)
        assert done.returncode == 0, done.stderr

    return timed(run)


def importing():
    inputs = "--images", FOLDER / "images", "--labels", FOLDER / "labels.gpkg"
    note("Add imagery and labels, s", seconds("new", fresh(PROJECT), *inputs))
    note("First plan and split, s", seconds("plan", PROJECT))


def planning():
    note("Open, s", seconds("info", PROJECT))
    note("Open and plan, s", seconds("plan", PROJECT))


def upkeep():
    note("Check labels, s", seconds("check", PROJECT))
    note("Back up, s", seconds("backup", PROJECT))


def exporting():
    note("Export 600 patches, s", seconds("export", PROJECT, fresh(FOLDER / "out"), "--strategy=random", "--count=600"))
    note("Export labels, s", seconds("labels", PROJECT, "--out", FOLDER / "out" / "labels.gpkg"))
    fresh(FOLDER / "out")


def training():
    fresh(PROJECT / "runs")
    began, command = time.perf_counter(), [sys.executable, "-m", "patchwright_ui", "train", PROJECT]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while not any('"kind":"step"' in path.read_text() for path in PROJECT.glob("runs/*/events.jsonl")):
            assert child.poll() is None, "training ended before its first step"
            time.sleep(0.05)
        note("Train to the first step, s", time.perf_counter() - began)
        child.send_signal(signal.SIGINT)


def predicting():
    images, out = sorted((FOLDER / "images").iterdir())[:10], fresh(FOLDER / "out")
    out.mkdir()
    bounds = []
    for image in images:
        with rasterio.open(image) as file:
            side = min(2048, file.width)
            bounds.append(file.window_bounds(((0, side), (0, side))))
    gpd.GeoSeries(shapely.box(*zip(*bounds, strict=True)), crs=file.crs).to_file(out / "area.gpkg")
    options = "--out", out / "map" if images[1:] else out / "map.tif", "--area", out / "area.gpkg"
    note("Predict 4 Mpx, s", seconds("predict", PROJECT, FOLDER / "images" if images[1:] else images[0], *options))
    fresh(out)


if __name__ == "__main__":
    run_steps([importing, planning, upkeep, exporting, training, predicting])
