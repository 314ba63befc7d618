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
Device = Literal["auto", "cpu", "cuda", "mps"]


class TrainSpec(Spec):
    encoder: str = Field(
        default="resnet18",
        pattern=r"^[A-Za-z0-9_.-]+$",
        title="Encoder",
        description="The U-Net's encoder: resnet18, resnet50, mobilenetv2_100 or another timm model.",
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
        default=1e-3, ge=1e-6, le=1, title="Learning rate", description="The peak of the one-cycle schedule."
    )
    doubt: bool = Field(
        default=True,
        title="Doubt unverified ground",
        description="Treat ground that has no polygon, outside complete areas, as only probably background.",
    )
    device: Device = Field(
        default="auto", title="Device", description="Where to train; auto takes CUDA, then Apple's MPS, then the CPU."
    )

    def steps_for(self, patches: int, *, gpu: bool) -> int:
        """Unless set: 40 passes over the patches, within what a coffee break allows on the device."""
        least, most = (1000, 20_000) if gpu else (300, 1000)
        return self.steps or min(max(40 * patches // self.batch_size, least), most)
