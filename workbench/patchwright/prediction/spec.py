"""Prediction settings."""

from pydantic import Field, field_validator

from patchwright.learning.spec import Device
from patchwright.spec import Spec

#: Windows start on multiples of an encoder's stride, so that a pixel gets the same answer in any of them.
STRIDE_PX = 32


class PredictSpec(Spec):
    threshold: float = Field(
        default=0.5,
        ge=0.01,
        le=0.99,
        title="Threshold",
        description="The least share that the likeliest class needs against background; at 0.5 the likelier wins.",
    )
    flips: bool = Field(
        default=False,
        title="Average four flips",
        description="Predict each window in its four mirror images and average them, which takes four times as long.",
    )
    probabilities: bool = Field(
        default=False,
        title="Keep probabilities",
        description="Also write each class's probability, in percent, to a second GeoTIFF.",
    )
    window_px: int | None = Field(
        default=None,
        ge=64,
        le=4096,
        title="Window",
        description="The side of the windows that the model sees, a multiple of 32; unless set, chosen for the model.",
    )
    overlap_px: int | None = Field(
        default=None,
        ge=32,
        le=2048,
        title="Overlap",
        description="The strip in which two windows are blended, a multiple of 32; at most half a window is used.",
    )
    device: Device = Field(
        default="auto", title="Device", description="Where to predict; auto takes CUDA, then Apple's MPS, then the CPU."
    )
    min_area_m2: float = Field(
        default=0, ge=0, le=1e9, title="Least area", description="Polygons of fewer square metres are left out."
    )
    simplify_px: float = Field(
        default=0,
        ge=0,
        le=100,
        title="Simplify",
        description="How many of the image's pixels an outline may stray; at 0 it follows the pixels' edges.",
    )
    squared: bool = Field(
        default=False,
        title="Square corners",
        description="Turn the sides of each polygon onto its two main axes, as for buildings.",
    )
    separate: bool = Field(
        default=False,
        title="Separate touching objects",
        description="Cut a polygon where it narrows, or where the model is less sure, by a watershed.",
    )

    @field_validator("window_px", "overlap_px")
    @classmethod
    def _on_stride(cls, value: int | None) -> int | None:
        if value and value % STRIDE_PX:
            raise ValueError(f"it should be a multiple of {STRIDE_PX}")
        return value
