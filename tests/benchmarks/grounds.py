"""Make the projects that docs/results.md compares recipes on.

python tests/benchmarks/grounds.py FOLDER
"""

import sys
from pathlib import Path

import harness  # noqa: F401

import numpy as np
import real
import shapely

import patchwright as pw
from patchwright.sampling.regions import regions_from
from patchwright.sampling.spec import TEST, TRAIN, VAL
from patchwright.sampling.stored import extend_split


def where_labels_reach(share):
    """The column that has this share of a scene's labelled area to its left."""

    def column(placed):
        scene = placed.scene
        area = (placed.mask(0, 0, scene.width, scene.height) == 1).sum(axis=0).cumsum()
        return np.clip(np.searchsorted(area, share * area[-1]), 128, scene.width - 64)

    return column


def halves(placed):
    return placed.scene.width // 2


def first_scenes(placed):
    return placed.scene.width * placed.scene.path.stem.endswith("_1")


#: How each is made, which columns of a scene train, and what the rest of it is.
GROUNDS = {
    "buildings": (real.buildings, first_scenes, TEST),
    "first-scenes": (lambda folder: real.buildings(folder, "*_1"), where_labels_reach(0.68), VAL),
    "banepa": (real.banepa, where_labels_reach(0.55), VAL),
    "dubai-buildings": (
        lambda folder: real.dubai(folder, tiles="[1356]", classes=["building"]),
        where_labels_reach(0.68),
        TEST,
    ),
    "dubai": (lambda folder: real.dubai(folder, layout=[(4, 5)]), halves, VAL),
}


def make(folder, name):
    build, cut, rest = GROUNDS[name]
    project, parts = build(folder), []
    project.save_settings(sampling=pw.SamplingSpec(patch_size_px=128), training=pw.TrainSpec(steps=250, batch_size=16))
    for placed in pw.plan_patches(project).layout.placed:
        scene, column = placed.scene, cut(placed)
        for left, right, split in ((0, column, TRAIN), (column, scene.width, rest)):
            if left < right:
                parts.append((scene.to_world(shapely.box(left, 0, right, scene.height), project.crs), split))
    project.clear_split()
    extend_split(project, regions_from(parts))
    plan = pw.plan_patches(project)
    areas = np.bincount(plan.layout.ground_split, [ground.shape.area / 1e6 for ground in plan.grounds], 3)
    print(f"{project.folder}: {areas.round(1)} Mpx and {plan.layout.class_counts.sum(axis=1)} objects by split")


if __name__ == "__main__":
    for one in sys.argv[2:] or GROUNDS:
        make(Path(sys.argv[1]) / one, one)
