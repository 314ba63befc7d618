"""What the tests of training share."""

import torch
from safetensors.torch import load_file

import patchwright as pw
from patchwright.learning.card import ModelCard

QUICK = pw.TrainSpec(steps=4, batch_size=4, pretrained=False)
#: The network that the benchmarks share with their peers.
RESNET_UNET = pw.TrainSpec(architecture="unet", encoder="resnet18", learning_rate=1e-3)
QUICK_OPTIONS = ("--batch-size", 4, "--no-pretrained")


def model_card(bands=3, **changes):
    fields = {
        "architecture": "unet",
        "encoder": "resnet18",
        "class_values": (1,),
        "class_names": ("object",),
        "class_colours": ("#ffffff",),
        "bands": range(1, bands + 1),
        "dtype": "uint8",
        "band_mean": (100,) * bands,
        "band_std": (50,) * bands,
        "pixel_size_m": 1,
        "patch_size_px": 256,
    }
    return ModelCard(**fields | changes)


def same_weights(first, second):
    """Of two model files, to the last bit."""
    first, second = load_file(first), load_file(second)
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def stopped_run(plan, spec, *, after):
    """A run that is stopped once it has reported this step."""
    events = []
    result = pw.train(
        plan, spec, on_event=events.append, cancel=lambda: any(e.kind == "step" and e.step >= after for e in events)
    )
    assert result.stopped
    return pw.find_run(plan.project.folder, result.run)


def notices(events):
    return " ".join(event.text for event in events if event.kind == "notice")
