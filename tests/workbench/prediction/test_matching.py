import numpy as np
import shapely
from rasterio.features import rasterize

import patchwright as pw
from learners import QUICK
from makers import make_project
from patchwright import edits
from patchwright.prediction.matching import TileObjects, count_objects
from patchwright_services.reports import describe_training


def test_objects_match_once_by_class_and_across_tiles(tmp_path):
    box = shapely.box
    labels = [
        box(50, 50, 80, 80),
        box(0, 0, 20, 20),
        box(20, 0, 40, 20),
        box(100, 0, 120, 20),
        box(0, 100, 20, 120),
        box(100, 100, 120, 120),
    ]
    placed = pw.plan_patches(make_project(tmp_path, labels, size=128)).layout.placed[0]
    # Across four tiles; one for two labels, each at 0.5; just under 0.5; a crumb; off the scored ground; another class.
    found = [box(52, 52, 80, 80), box(0, 0, 40, 20), box(100, 0, 120, 9), box(90, 40, 93, 43), labels[4]]
    predicted = rasterize([*((shape, 1) for shape in found), (labels[5], 2)], (128, 128), dtype="uint8")
    scored = np.ones((128, 128), bool)
    scored[95:, :30] = False
    tiles = [
        TileObjects.of(predicted[y : y + 64, x : x + 64], scored[y : y + 64, x : x + 64], x, y)
        for x in (0, 64)
        for y in (0, 64)
    ]
    assert count_objects(tiles, placed, 16)[1:3].tolist() == [[5, 3, 2], [0, 1, 0]]


def test_a_run_scores_objects_and_says_which_held_out_labels_came_from_a_model(trained):
    (run,) = pw.list_runs(trained.folder)
    val = run.result.metrics.val
    assert val.objects.f1 > 0.9 and val.objects.labelled == val.labels > 5 and val.labels_from_model == 0
    assert sum(one.objects.matched for one in val.classes[1:]) == val.objects.matched

    layout = pw.plan_patches(trained).layout
    rows = trained.labels[layout.pieces.label[layout.ground_split[layout.pieces.ground] == 1][:3]]
    trained.apply(edits.delete_labels(trained.content, rows.ids))
    trained.apply(edits.add_labels(trained.content, rows.shapes, "roof", from_model=True))
    result = pw.train(pw.plan_patches(trained), QUICK)
    assert (result.metrics.val.labels_from_model, result.metrics.test.labels_from_model) == (3, 0)
    assert f"3 of its {val.labels} labels came from a model" in describe_training(result)[1]
