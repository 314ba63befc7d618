"""Sampling settings."""

import re
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from patchwright.spec import Spec

SPLITS = ("train", "val", "test")
#: The same in words.
SPLIT_WORDS = ("training", "validation", "test")
TRAIN, VAL, TEST = range(3)
KINDS = ("object", "background", "grid", "random")
OBJECT, BACKGROUND_PATCH = range(2)
Strategy = Literal["object", "grid", "random"]
MAX_PATCHES = 5_000_000
_LIMITED = ("d_min_px", "jitter_px", "stride_px")


class SamplingSpec(Spec):
    """Everything that decides where patches lie. Pixels are those of the working pixel size."""

    strategy: Strategy = Field(
        default="object",
        title="Strategy",
        description="Centre patches on labelled objects, slide a window over the ground, or draw at random.",
    )
    patch_size_px: int = Field(
        default=256, ge=32, le=2048, title="Patch size", description="The side of each square patch."
    )
    d_min_px: int | None = Field(
        default=None,
        ge=0,
        le=2048,
        title="Merge (d_min)",
        description="Centroids closer than this share one patch; an eighth of the patch size unless set.",
    )
    jitter_px: int | None = Field(
        default=None,
        ge=0,
        le=1024,
        title="Jitter",
        description="The greatest random shift of a patch along each axis; a sixteenth of its size unless set.",
    )
    background_ratio: float = Field(
        default=0.2,
        ge=0,
        le=0.9,
        title="Background ratio",
        description="The share of all patches that hold no labelled object.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        le=2**31 - 1,
        title="Seed",
        description="Fixes the jitter, the choice of background and the order of training.",
    )
    split: tuple[int, int, int] = Field(
        default=(70, 20, 10),
        title="Split",
        description="Percent of the labels for training, validation and test, such as 70/20/10.",
    )
    pixel_size_m: float | None = Field(
        default=None,
        ge=0.001,
        le=100_000,
        title="Pixel size",
        description="Metres of ground per patch pixel; unless set, the scenes' own where they agree.",
    )
    min_object_px: int = Field(
        default=16,
        ge=0,
        le=100_000,
        title="Smallest object",
        description="An object or sliver of fewer pixels anchors no patch, though masks still show it.",
    )
    keep_whole: bool = Field(
        default=True,
        title="Keep objects whole",
        description="Shift a patch by the least that stops it from cutting the objects it was placed for.",
    )
    boundary_anchors: bool = Field(
        default=True,
        title="Follow large outlines",
        description="Add patches along the outline of each object that is larger than a patch.",
    )
    stride_px: int | None = Field(
        default=None,
        ge=1,
        le=2048,
        title="Stride",
        description="The step of the sliding window; the patch size unless set.",
    )
    random_count: int | None = Field(
        default=None,
        ge=1,
        le=MAX_PATCHES,
        title="Patches",
        description="How many random patches to draw; as many as object-centric sampling gives unless set.",
    )

    @field_validator("split", mode="before")
    @classmethod
    def _parse_split(cls, value: Any) -> Any:
        shares = re.split(r"[/,:\s]+", value.replace("%", "").strip()) if isinstance(value, str) else value
        if not isinstance(shares, list | tuple) or len(shares) != 3 or not all(str(n).isdecimal() for n in shares):
            raise ValueError("it should be three whole percentages, such as 70/20/10")
        if sum(map(int, shares)) != 100 or not int(shares[0]):
            raise ValueError("the three shares should add up to 100, with some left for training")
        return shares

    @field_validator(*_LIMITED)
    @classmethod
    def _fit_patch(cls, value: int | None, info: ValidationInfo) -> int | None:
        size = info.data.get("patch_size_px")
        if value is not None and size is not None and value > (most := cls.most(str(info.field_name), size)):
            raise ValueError(f"it should be at most {most} for patches of {size} px")
        return value

    def changed(self, **changes: Any) -> Self:
        """A smaller patch takes down with it the settings that it limits, unless they are given too."""
        size = changes.get("patch_size_px")
        for name in _LIMITED:
            if isinstance(size, int) and name not in changes and getattr(self, name) is not None:
                changes[name] = min(getattr(self, name), self.most(name, size))
        return super().changed(**changes)

    def same_sizes(self, other: "SamplingSpec") -> bool:
        return (self.patch_size_px, self.pixel_size_m) == (other.patch_size_px, other.pixel_size_m)

    @staticmethod
    def most(name: str, patch_size_px: int) -> int:
        """The limit that the patch size puts on d_min, jitter or stride."""
        return patch_size_px // 2 if name == "jitter_px" else patch_size_px

    @property
    def d_min(self) -> int:
        return self.patch_size_px // 8 if self.d_min_px is None else self.d_min_px

    @property
    def jitter(self) -> int:
        return self.patch_size_px // 16 if self.jitter_px is None else self.jitter_px

    @property
    def stride(self) -> int:
        return self.stride_px or self.patch_size_px
