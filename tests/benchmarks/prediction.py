"""Prediction of Banepa with a U-Net on ResNet-18, which is trained first if FOLDER has none.

python tests/benchmarks/prediction.py speed FOLDER [PYTHON]   PYTHON is that of an environment with geoai
python tests/benchmarks/prediction.py memory FOLDER           40,000 px square; about 12 minutes and 6 GB of disk
"""

import statistics
import subprocess
import sys
from pathlib import Path
from unittest import mock

from harness import median_seconds, peak_gb, peer_says, timed

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from rasterio.features import rasterize
from rasterio.windows import Window

import patchwright as pw
from learners import RESNET_UNET
from makers import DATA, cli_json
from patchwright.prediction.matching import count_matches

IMAGE, LABELS = DATA / "banepa/banepa_labelled.tif", DATA / "banepa/buildings.geojson"
SIDE = 40_000


def trained(folder):
    if not (folder / "project.json").exists():
        pw.train(
            pw.plan_patches(pw.Project.create(folder, images=IMAGE, labels=LABELS)), RESNET_UNET.changed(steps=600)
        )
    return pw.list_runs(folder)[-1].best_model


def through_window(folder):
    from PySide6.QtWidgets import QApplication

    from driver import Driver

    _application, ui = QApplication.instance() or QApplication([]), Driver()
    for path in folder.glob("predictions/*"):
        path.unlink()
    ui.open(folder)
    ui.tab("Review")
    reviewer = ui.map.reviewer
    first = timed(lambda: (ui.click(ui.space.predict.controls.start), ui.until(lambda: reviewer.source)))
    rest = timed(lambda: ui.until(lambda: reviewer.desk.queue and ui.session.idle))
    print(f"window: first piece after {first:.1f} s, all and the queue after {first + rest:.1f} s")
    for layer in ("Classes", "Errors"):
        ui.choose(ui.control("prediction_layer").box, layer)
        ui.settle()
        times = []
        ui.slide("threshold", range(5, 60, 5), lambda times=times: times.append(timed(ui.settle)))
        print(f"  {layer}: threshold to map {statistics.median(times) * 1000:.0f} ms")
    ui.control("threshold").reset.click()
    ui.press("D")
    times = [timed(lambda: (ui.press("D"), ui.settle())) for _ in range(15)]
    print(f"  to the next entry, drawn: {statistics.median(times) * 1000:.0f} ms")
    ui.close()


def speed(folder, peer=None):
    model, out, shapes = trained(folder), folder / "out.tif", folder / "out.gpkg"
    with rasterio.open(IMAGE) as file:
        labels = gpd.read_file(LABELS).to_crs(file.crs).make_valid()
        truth, mpx = rasterize(labels, file.shape, transform=file.transform) > 0, file.width * file.height / 1e6

    def classes(**settings):
        pw.predict(model, IMAGE, out, pw.PredictSpec(**settings))
        with rasterio.open(out) as file:
            return file.read(1) == 1

    def iou(found):
        return (found & truth).sum() / (found | truth).sum()

    ours, whole = classes(), classes(window_px=4096)
    with mock.patch("patchwright.learning.device._cpu_has_bfloat16", return_value=False):
        careful = classes(window_px=512, overlap_px=256, device="cpu")
    print(f"IoU {iou(ours):.4f}; half-overlap float32 {iou(careful):.4f}; flips {iou(classes(flips=True)):.4f}")
    print(f"pixels equal to one window over the whole image: {(ours == whole).mean():.3%}")
    for _ in range(3):
        seconds = median_seconds(lambda: pw.predict(model, IMAGE, out))
        line = f"Python {mpx / seconds:.2f} Mpx/s"
        if peer:
            version, theirs = peer_says(peer, "geoai_predict.py", model, IMAGE, folder / "geoai.tif")
            line += f", geoai {version} {mpx / float(theirs):.3f} Mpx/s: {float(theirs) / seconds:.1f} times"
        print(line, flush=True)
    print(f"command line: {median_seconds(lambda: cli_json('predict', model, IMAGE, '--out', out)):.1f} s")
    through_window(folder)
    for options in ({}, {"separate": True}, {"separate": True, "squared": True}):
        spec = pw.PredictSpec(min_area_m2=4, **options)
        seconds = median_seconds(lambda spec=spec: pw.save_predictions(pw.Project(folder), None, spec, polygons=shapes))
        found = gpd.read_file(shapes).geometry.to_numpy()
        f1 = 2 * count_matches(labels.to_numpy(), found) / (len(labels) + len(found))
        vertices = np.median(shapely.get_num_coordinates(found))
        print(f"polygons {options}: {seconds:.1f} s, {len(found)} of {vertices:.0f} vertices, object F1 {f1:.3f}")


def memory(folder):
    """In strips and uncompressed, which makes the largest reads."""
    model, huge = trained(folder), folder / "huge.tif"
    if not huge.exists():
        with rasterio.open(IMAGE) as file:
            pixels, place = file.read(), (file.crs, file.transform, "uint8")
        with rasterio.open(huge, "w", "GTiff", SIDE, SIDE, 3, *place, bigtiff="yes") as file:
            for row in range(0, SIDE, 500):
                strip = pixels.take(range(row, row + 500), 1, mode="wrap").take(range(SIDE), 2, mode="wrap")
                file.write(strip, window=Window(0, row, SIDE, 500))
    subprocess.run([sys.executable, __file__, "measure", folder, model], check=True)


def measure(folder, model):
    result = pw.predict(model, folder / "huge.tif", folder / "huge-out.tif", polygons=folder / "huge-out.gpkg")
    rate = result.pixels / result.seconds / 1e6
    print(f"{result.seconds:.0f} s, {rate:.2f} Mpx/s, {result.objects:,} polygons, peak {peak_gb():.2f} GB")


if __name__ == "__main__":
    {"speed": speed, "memory": memory, "measure": measure}[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
