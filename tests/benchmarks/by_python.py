"""Each feature on one input, from Python.

python tests/benchmarks/by_python.py INPUT_FOLDER [STEP ...]
"""

import itertools
import os
import statistics
import sys
import time
from functools import cache, partial
from pathlib import Path

from harness import fresh, note, peak_gb, run_steps, timed

import numpy as np
import shapely

import patchwright as pw
from patchwright import edits

FOLDER = Path(sys.argv[1])
PROJECT = FOLDER / "by-python"
#: The same amount of work on each input, so that its time shows what the size of the project costs.
SOME = {"strategy": "random", "random_count": 600}


def importing():
    create = pw.Project.create
    note("Add imagery, s", timed(lambda: create(fresh(PROJECT), images=FOLDER / "images")))
    project = pw.Project(PROJECT)
    note("Import labels, s", timed(lambda: project.import_labels(FOLDER / "labels.gpkg")))
    note("First plan and split, s", timed(lambda: pw.plan_patches(project).summary()))


@cache
def planned():
    began = time.perf_counter()
    project = pw.Project(PROJECT)
    note("Open, s", time.perf_counter() - began)
    (plan := pw.plan_patches(project)).summary()
    note("Open and plan, s", time.perf_counter() - began)
    note("Memory after planning, GB", peak_gb())
    return plan


def editing():
    project = planned().project
    shapes = shapely.buffer(project.labels.shapes_at(slice(9)), 1)
    times = [timed(lambda s=s: project.apply(edits.add_labels(project.content, s, "object"))) for s in shapes]
    note("Edit, stored, ms", 1000 * statistics.median(times))
    note("Check labels, s", timed(lambda: pw.check_labels(project)))
    note("Back up, s", timed(lambda: pw.back_up(PROJECT)))


def exporting():
    plan = pw.plan_patches(planned().project, pw.SamplingSpec(**SOME))
    for kind in ("geotiff", "coco"):
        result = pw.export_patches(plan, fresh(FOLDER / "out"), pw.ExportSpec(format=kind))
        note(f"Export {kind}, patches/s", len(plan) / result.seconds)
    fresh(FOLDER / "out")


def feeding():
    from training import CP2M, PLAIN, stream

    from patchwright.learning.data import PlanData

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with pw.PatchReader(pw.plan_patches(planned().project, pw.SamplingSpec(**SOME))) as reader:
        data = PlanData(reader, cache_bytes=2 << 30)
        for name, spec in (("first pass", PLAIN), ("cached", PLAIN), ("mosaic and paste", CP2M)):
            feed = data.feed(spec)
            note(f"Feed, {name}, patches/s", feed.count / timed(partial(stream, feed, feed.count)))
    os.sched_setaffinity(0, cores)


def training():
    plan, train, marks = planned(), pw.train, []

    def mark(event):
        if event.kind == "step":
            marks.append((event.step, time.perf_counter()))

    began = time.perf_counter()
    train(plan, on_event=mark, cancel=lambda: len(marks) > 8)
    note("Train to the first step, s", marks[0][1] - began)
    note("Train, patches/s", 8 * statistics.median((b - a) / (u - t) for (a, t), (b, u) in itertools.pairwise(marks)))


def predicting():
    project = planned().project
    scene = project.scenes[0]
    side, scenes = min(2048, scene.width), project.scenes[:10]
    centre = np.clip(planned().patches.origin[0], 0, scene.width - side)
    area = scene.to_world(shapely.box(*centre, *centre + side), project.crs) if len(scenes) == 1 else None
    fresh(PROJECT / "predictions")
    result = pw.predict_scenes(project, scenes=scenes, area=area)
    note("Predict 4 Mpx, s", result.seconds)
    note("Review queue, s", timed(lambda: pw.find_proposals(planned())))


if __name__ == "__main__":
    run_steps([importing, planned, editing, exporting, feeding, training, predicting])
