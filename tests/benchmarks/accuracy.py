"""Held-out IoU on the real buildings, averaged down four times. About a quarter of an hour on two cores.

python tests/benchmarks/accuracy.py
"""

import tempfile
from pathlib import Path

import harness  # noqa: F401

from real import buildings

import patchwright as pw


def main(folder):
    project = buildings(folder)
    for seed, doubt in ((0, True), (1, True), (2, True), (0, False)):
        plan = pw.plan_patches(project, pw.SamplingSpec(patch_size_px=128, seed=seed))
        result = pw.train(plan, pw.TrainSpec(steps=1000, batch_size=16, doubt=doubt))
        print(f"seed {seed}, doubt {doubt}, {result.seconds:.0f} s")
        for split, scores in enumerate((result.metrics.val, result.metrics.test), 1):
            scenes, one = [plan.scenes[g.scene].name for g in plan.grounds if g.split == split], scores.classes[1]
            print(f"  {scenes}: IoU {one.iou:.3f}, precision {one.precision:.3f}, recall {one.recall:.3f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
