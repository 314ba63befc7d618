"""Training settings."""

from typing import Literal

from pydantic import Field

from patchwright.spec import Spec

#: Short names, with the timm weights that they stand for.
ENCODERS = {
    "convnext_atto": "convnext_atto.d2_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "mobilenetv2_100": "mobilenetv2_100.ra_in1k",
}
#: The encoder "auto" is the first of these whose weights can be had.
AUTO, AUTO_ENCODERS = "auto", ("convnext_atto", "resnet18")
Architecture = Literal["light_unet", "unet", "deeplabv3plus", "segformer"]
Device = Literal["auto", "cpu", "cuda", "mps"]
#: The settings that say how a run is carried out on one machine, and not what it learns.
MACHINE_FIELDS = ("device", "processes", "at_once")


class TrainSpec(Spec):
    architecture: Architecture = Field(
        default="light_unet",
        title="Network",
        description="The segmentation network; the light U-Net interpolates from a quarter of the resolution.",
    )
    encoder: str = Field(
        default=AUTO,
        pattern=r"^[A-Za-z0-9_.-]+$",
        title="Encoder",
        description="A timm model; auto takes convnext_atto, or resnet18 where only its weights can be had.",
    )
    pretrained: bool = Field(
        default=True,
        title="Pretrained weights",
        description="Start from ImageNet weights, downloaded once from Hugging Face.",
    )
    start_from: str | None = Field(
        default=None,
        min_length=1,
        title="Start from",
        description="Fine-tune the best model of this run, or this model file, which decides the network and encoder.",
    )
    steps: int | None = Field(
        default=None,
        ge=1,
        le=10_000_000,
        title="Steps",
        description="Optimiser steps; unless set, chosen from the number of patches and the device.",
    )
    epochs: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        title="Passes",
        description="Passes over the training patches, where the steps are not set; unless set, the schedule's own.",
    )
    batch_size: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        title="Batch size",
        description="Patches in each step, over all processes; unless set, 8 on the CPU and up to 32 on each GPU.",
    )
    learning_rate: float = Field(
        default=2e-3, ge=1e-6, le=1, title="Learning rate", description="The highest that the schedule reaches."
    )
    encoder_rate: float | None = Field(
        default=None,
        ge=1e-6,
        le=1,
        title="Encoder's rate",
        description="Its own learning rate; unless set, at most 0.0004 for a pretrained ConvNeXt and 0.001 for others.",
    )
    schedule: Literal["one_cycle", "plateau", "constant"] = Field(
        default="one_cycle",
        title="Schedule",
        description="One cycle of AdamW; Adam that slows down on a plateau and stops early; or Adam at one rate.",
    )
    weight_decay: float | None = Field(
        default=None,
        ge=0,
        le=1,
        title="Weight decay",
        description="Unless set, 0.01 for one cycle, where it is decoupled, and else no L2 penalty.",
    )
    loss: Literal["dice_ce", "ce"] = Field(
        default="dice_ce", title="Loss", description="Dice plus cross-entropy, or cross-entropy alone."
    )
    class_weights: bool = Field(
        default=False,
        title="Weigh rare classes more",
        description="Weigh each class in the cross-entropy by the median share of pixels over its own.",
    )
    doubt: bool = Field(
        default=True,
        title="Doubt unverified ground",
        description="Treat ground that has no polygon, outside complete areas, as only probably background.",
    )
    device: Device = Field(
        default="auto", title="Device", description="Where to train; auto takes CUDA, then Apple's MPS, then the CPU."
    )
    processes: int = Field(
        default=1, ge=1, le=64, title="Processes", description="How many processes share each batch: one for each GPU."
    )
    at_once: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        title="Patches at once",
        description="A larger batch is taken in pieces, whose gradients add up; unless set, as many as fit in memory.",
    )

    @property
    def encoder_share(self) -> float:
        """Of the learning rate. A pretrained encoder forgets what it knows at a rate that suits a new decoder."""
        most = 1.0 if not self.pretrained else 4e-4 if self.encoder.startswith("convnext") else 1e-3
        return (self.encoder_rate or min(self.learning_rate, most)) / self.learning_rate

    @property
    def keeps_filters(self) -> bool:
        """Whether the 7 × 7 filters of a pretrained ConvNeXt stay. Their gradients take a fifth of a CPU's time."""
        return self.pretrained and self.encoder.startswith("convnext") and self.encoder_rate is None

    def least_at_once(self, patch_size_px: int) -> int:
        """Batch normalisation needs two values, and some networks pool a patch down to one."""
        return 2 if patch_size_px <= 32 or self.architecture == "deeplabv3plus" else 1
