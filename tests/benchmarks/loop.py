"""The training loop beside a plain float32 smp loop, on generated arrays. It needs no GDAL, so any GPU machine runs it.

python tests/benchmarks/loop.py [ENCODER]

Each loop has a process of its own, so that neither gains from how the other has set up torch or the allocator.
"""

import statistics
import subprocess
import sys
import time
from types import SimpleNamespace

import harness  # noqa: F401

import numpy as np
import segmentation_models_pytorch as smp
import torch

from learners import RESNET_UNET, model_card
from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample
from patchwright.augment.spec import AugmentSpec
from patchwright.learning.device import choose_hardware
from patchwright.learning.loop import Trainer
from patchwright.learning.model import Segmenter
from patchwright.learning.schedule import fitted

HARDWARE = choose_hardware("auto")
SPEC = fitted(RESNET_UNET.changed(steps=600 if HARDWARE.is_gpu else 30), 2000, 256, gpu=HARDWARE.is_gpu, processes=1)


def plain(encoder):
    """On one batch that is on the device already."""
    model = smp.Unet(f"tu-{encoder}", encoder_weights=None, classes=1).to(HARDWARE.device)
    optimiser = torch.optim.Adam(model.parameters())
    losses = smp.losses.DiceLoss("binary"), torch.nn.BCEWithLogitsLoss()
    images, masks = (torch.rand(SPEC.batch_size, bands, 256, 256, device=HARDWARE.device) for bands in (3, 1))
    times = []
    for _ in range(SPEC.steps // 3):
        optimiser.zero_grad()
        logits = model(images)
        loss = sum(one(logits, masks.round()) for one in losses)
        loss.backward()
        optimiser.step()
        loss.item()
        times.append(time.perf_counter())
    return SPEC.batch_size * (len(times) - 2) / (times[-1] - times[1])


def pace(train):
    """Patches a second by the clock, from the first step's report to the last one's."""
    marks = []
    train(lambda event: marks.append((event.step, time.perf_counter())) if event.kind == "step" else None)
    steps, seconds = np.subtract(marks[-1], marks[0])
    return steps * SPEC.batch_size / seconds


def tuned(encoder):
    rng, samples = np.random.default_rng(0), []
    for _ in range(200):
        mask = np.kron(rng.random((8, 8)) < 0.2, np.ones((32, 32))).astype(np.uint8)
        samples.append(Sample(rng.integers(256, size=(256, 256, 3), dtype=np.uint8), mask))
    feed = Feed(samples.__getitem__, len(samples), AugmentSpec(p_mosaic=0.8, p_paste=0.8), (1,), 0)
    model, busy = Segmenter(model_card(encoder=encoder), pretrained=False), []

    def train(on_event):
        def note(event):
            on_event(event)
            if HARDWARE.device.type == "cuda":
                query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--id=0"]
                busy.append(subprocess.Popen(query, stdout=subprocess.PIPE))

        idle = SimpleNamespace(tick=lambda: None, improved=lambda _: None)
        Trainer(model, HARDWARE, SPEC, feed, on_event=note).fit([], idle)

    rate = pace(train)
    if busy:
        print(f"GPU {statistics.median(int(one.communicate()[0]) for one in busy)}% busy", file=sys.stderr)
    return rate


def compare(ours, encoder):
    """`ours` is a script and its arguments."""
    scripts = ours, [__file__, encoder, "plain"]
    rates = [[float(subprocess.check_output([sys.executable, *script])) for script in scripts] for _ in range(3)]
    first, second = np.median(rates, axis=0)
    ratios = ", ".join(f"{a / b:.2f}" for a, b in rates)
    print(f"{encoder}, batch {SPEC.batch_size}, {HARDWARE}: {first:.1f} patches/s, plain {second:.1f}; ratios {ratios}")


if __name__ == "__main__":
    name, *which = sys.argv[1:] or ["resnet18"]
    print(globals()[which[0]](name)) if which else compare([__file__, name, "tuned"], name)
