"""Training settings."""

from typing import Literal

from pydantic import Field

from patchwright.spec import Spec

#: Short names, with the timm weights that they stand for.
ENCODERS = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "mobilenetv2_100": "mobilenetv2_100.ra_in1k",
}
Architecture = Literal["unet", "deeplabv3plus"]
Device = Literal["auto", "cpu", "cuda", "mps"]


class TrainSpec(Spec):
    architecture: Architecture = Field(default="unet", title="Network", description="The segmentation network.")
    encoder: str = Field(
        default="resnet18",
        pattern=r"^[A-Za-z0-9_.-]+$",
        title="Encoder",
        description="The network's encoder: resnet18, resnet50, mobilenetv2_100 or another timm model.",
    )
    pretrained: bool = Field(
        default=True,
        title="Pretrained weights",
        description="Start from ImageNet weights, downloaded once from Hugging Face.",
    )
    steps: int | None = Field(
        default=None,
        ge=1,
        le=10_000_000,
        title="Steps",
        description="Optimiser steps; unless set, chosen from the number of patches and the device.",
    )
    batch_size: int = Field(default=8, ge=1, le=1024, title="Batch size", description="Patches in each step.")
    learning_rate: float = Field(
        default=1e-3, ge=1e-6, le=1, title="Learning rate", description="The highest that the schedule reaches."
    )
    schedule: Literal["one_cycle", "plateau"] = Field(
        default="one_cycle",
        title="Schedule",
        description="One cycle of a known length, or the sampling paper's: slow down on a plateau and stop early.",
    )
    doubt: bool = Field(
        default=True,
        title="Doubt unverified ground",
        description="Treat ground that has no polygon, outside complete areas, as only probably background.",
    )
    device: Device = Field(
        default="auto", title="Device", description="Where to train; auto takes CUDA, then Apple's MPS, then the CPU."
    )
