"""A short run of each preset on each real data set. About a quarter of an hour on two cores.

python tests/benchmarks/presets.py [buildings] [dubai] [flood]
"""

import sys
import tempfile
from pathlib import Path

import harness  # noqa: F401

import real

import patchwright as pw

#: The preset, other settings, and steps enough for about a minute.
RUNS = (
    ("default", {}, 400),
    ("default", {"architecture": "segformer"}, 300),
    ("paper-unet", {}, 100),
    ("paper-deeplab", {}, 50),
    ("paper-cp2m", {}, 50),
)

if __name__ == "__main__":
    for name in sys.argv[1:] or ("buildings", "dubai", "flood"):
        with tempfile.TemporaryDirectory() as scratch:
            project = getattr(real, name)(Path(scratch))
            project.save_settings(sampling=pw.SamplingSpec(patch_size_px=128))
            pw.plan_patches(project).settle_split()
            for preset, changes, steps in RUNS:
                settings, events = pw.with_preset(project.settings, preset), []
                plan, spec = (
                    pw.plan_patches(project, settings.sampling),
                    settings.training.changed(steps=steps, **changes),
                )
                result = pw.train(plan, spec, settings.augment, on_event=events.append)
                first, *_, last = (event.loss for event in events if event.kind == "step")
                scores = f"IoU: validation {result.metrics.val.iou:.3f}, test {result.metrics.test.iou:.3f}"
                print(f"{name}, {preset} {changes or ''}: loss {first:.2f} to {last:.2f}; {scores}", flush=True)
