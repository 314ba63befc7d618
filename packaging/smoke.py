"""Run the main job with an installed or frozen `patchwright`. This needs nothing but Python, and no network.

python3 packaging/smoke.py PROGRAM
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def main_job(program: str, folder: Path) -> None:
    """Import, train, predict and export in an empty folder, away from the checkout and the user's own data."""
    own = {"PATCHWRIGHT_HOME": str(folder / "home"), "PATCHWRIGHT_CACHE": str(folder / "cache"), "PYTHONPATH": ""}

    def run(line: str) -> Any:
        began = time.monotonic()
        done = subprocess.run([program, *line.split()], cwd=folder, env=os.environ | own, stdout=subprocess.PIPE)
        require(not done.returncode, f"'{line}' ended with exit code {done.returncode}")
        print(f"{time.monotonic() - began:5.1f} s  {line}", flush=True)
        return json.loads(done.stdout) if "--json" in line else None

    run("demo demo --no-window")
    run("labels demo --out labels.geojson")
    run("new site --images demo/imagery --labels labels.geojson")
    labels = len(json.loads((folder / "labels.geojson").read_bytes())["features"])
    require(run("info site --json")["objects"] == labels > 0, "the labels were not all imported")

    trained = run("train site --patch-size 64 --steps 60 --batch-size 8 --no-pretrained --json")
    require(trained["metrics"]["val"]["iou"] > 0.1, "the model has learnt nothing")
    scene = min((folder / "demo/imagery").glob("*.tif")).name
    predicted = run(f"predict site demo/imagery/{scene} --out map.tif --polygons objects.gpkg --json")
    require(predicted["objects"] > 0, "the model has found nothing")
    exported = run("export site patches --patch-size 64 --json")
    require(len(list((folder / "patches").rglob("*.tif"))) >= exported["patches"] > 0, "patches are missing")
    run("onnx site --out model.onnx")
    for name in ("map.tif", "objects.gpkg", "model.onnx"):
        require((folder / name).is_file(), f"{name} is missing")


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"The main job failed: {fault}.")


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or not (program := shutil.which(arguments[0])):
        sys.exit(f"Give the path of a patchwright program.\n\n{__doc__}")
    with tempfile.TemporaryDirectory(prefix="patchwright-") as scratch:
        main_job(str(Path(program).absolute()), Path(scratch))
    print("The main job works.")


if __name__ == "__main__":
    main(sys.argv[1:])
