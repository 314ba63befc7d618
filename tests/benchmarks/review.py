"""The review queue on the real buildings with 30% of the labels hidden, and one simulated round of review.

python tests/benchmarks/review.py [SEED ...]      about a quarter of an hour for each seed
"""

import sys
import tempfile
from pathlib import Path

import harness  # noqa: F401

import numpy as np
import rasterio
import shapely
from rasterio.features import rasterize
from real import buildings

import patchwright as pw
from learners import RESNET_UNET
from patchwright import edits
from patchwright.prediction.matching import count_matches
from patchwright.review import decisions
from patchwright.review.queue import UNLABELLED

#: Entries that the simulated reviewer looks at.
ROUND = 200
RECIPE = RESNET_UNET.changed(steps=1000, batch_size=16)


def covered(shapes, others):
    """The share of each shape that lies on the others."""
    union = shapely.union_all(others)
    return shapely.area(shapely.intersection(shapes, union)) / shapely.area(shapes)


def held_out_iou(plan, model, truth, folder):
    """On the validation and test scenes, against all labels."""
    both = either = 0
    for scene in {plan.scenes[ground.scene] for ground in plan.grounds if ground.split}:
        with rasterio.open(pw.predict(model, scene.path, folder / "out.tif").rasters[0]) as file:
            found, real = file.read(1) == 1, rasterize(truth, file.shape, transform=file.transform) > 0
        both, either = both + (found & real).sum(), either + (found | real).sum()
    return both / either


def review(plan, queue, truth):
    """Accept an outline as it is if half of it is building, and reject it if not. Held-out ground is skipped."""
    project, accepted = pw.Project(plan.project.folder), 0
    rows = np.sort(decisions.above(plan, project.content, queue, 0)[0])[:ROUND]
    for row, share in zip(rows.tolist(), covered(queue.entries.shapes[rows], truth), strict=True):
        project.apply((decisions.accept if share >= 0.5 else decisions.reject)(project.content, queue, row))
        accepted += share >= 0.5
    return project, accepted


def main(folder, seed):
    project = buildings(folder)
    project.save_settings(sampling=pw.SamplingSpec(patch_size_px=128, seed=seed))
    pw.plan_patches(project)  # Stores the split.
    truth, gone = (
        shapely.make_valid(project.labels.shapes),
        np.random.default_rng(seed).random(len(project.labels)) < 0.3,
    )
    project.apply(edits.delete_labels(project.content, project.labels.ids[gone]))
    hidden = shapely.intersection(truth[gone], shapely.union_all([s.footprint(project.crs) for s in project.scenes]))
    hidden = hidden[shapely.area(hidden) > 0]

    plan = pw.plan_patches(project)
    first = pw.train(plan, RECIPE)
    pw.predict_scenes(project)
    queue = pw.find_proposals(plan)
    shapes, new = shapely.make_valid(queue.entries.shapes), queue.entries.kind == UNLABELLED
    hits = new & (covered(shapes, hidden) >= 0.5)
    print(
        f"seed {seed}: {len(hidden)} hidden, {len(queue)} entries, {hits[:50].sum()} of the first 50 hidden buildings"
    )
    found, matched = (covered(hidden, shapes[new]) >= 0.5).mean(), count_matches(hidden, shapes[new]) / len(hidden)
    print(f"  found {found:.1%}, at IoU 0.5 {matched:.1%}; IoU {held_out_iou(plan, first.model, truth, folder):.3f}")
    print(f"  objects on validation ground: {first.metrics.val.objects}", flush=True)

    again = RECIPE.changed(steps=500, start_from=first.run.name)
    control = pw.train(plan, again)
    project, accepted = review(plan, queue, truth)
    second = pw.train(pw.plan_patches(project), again)
    scores = (held_out_iou(plan, result.model, truth, folder) for result in (second, control))
    print(
        "  accepted {} of {}; IoU after it {:.3f}, after the same steps without {:.3f}".format(accepted, ROUND, *scores)
    )


if __name__ == "__main__":
    for number in sys.argv[1:] or (0, 1, 2):
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), int(number))
