"""Augmentation settings."""

from collections.abc import Collection
from typing import Any, Self

from pydantic import Field, field_validator

from patchwright.spec import Spec


class AugmentSpec(Spec):
    p_mosaic: float = Field(
        default=0.5,
        ge=0,
        le=1,
        title="Mosaic probability",
        description="How often a sample is put together from half-size crops of four training patches.",
    )
    p_paste: float = Field(
        default=0.5,
        ge=0,
        le=1,
        title="Paste probability",
        description="How often objects from another training patch are pasted into a sample.",
    )
    k: int = Field(
        default=10, ge=1, le=50, title="Objects to paste (k)", description="The most objects pasted into a sample."
    )
    paste_classes: tuple[int, ...] | None = Field(
        default=None,
        title="Pasted classes",
        description="Values of the classes to paste; unless set, those whose typical object fits in half a patch.",
    )
    flips: bool = Field(
        default=True,
        title="Flips and quarter turns",
        description="Mirror and turn each sample at random; imagery seen from above has no up.",
    )
    colour_jitter: float = Field(
        default=0.35,
        ge=0,
        le=0.5,
        title="Colour jitter",
        description="The greatest random change of brightness and contrast; each band varies by a third of it.",
    )

    @field_validator("paste_classes", mode="before")
    @classmethod
    def _parse_classes(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        values = [] if value.strip().lower() == "none" else value.replace(",", " ").split()
        if not all(map(str.isdecimal, values)):
            raise ValueError("it should be class values, such as 1,2, which 'patchwright info' lists, or none")
        return values

    def among(self, values: Collection[int]) -> Self:
        """Without the pasted classes that no longer exist. If none is left, the choice is automatic again."""
        kept = tuple(value for value in self.paste_classes or () if value in values)
        return self if values and self.paste_classes in (None, kept) else self.changed(paste_classes=kept or None)
