"""How a comparison is carried out."""

from typing import Literal

from pydantic import Field

from patchwright.spec import Spec


class CompareSpec(Spec):
    seeds: int = Field(
        default=3,
        ge=1,
        le=100,
        title="Seeds",
        description="How often each variant is trained; it takes two to tell a difference from noise.",
    )
    hide: float = Field(
        default=0,
        ge=0,
        le=0.99,
        title="Hide labels",
        description="The share of the training labels to leave out, as if nobody had drawn them.",
    )
    hiding: Literal["random", "clumps"] = Field(
        default="random",
        title="Hide them",
        description="At random, or all but two clumps in each scene, as when someone stops halfway.",
    )
    rank_by: Literal["auto", "iou", "g_score"] = Field(
        default="auto",
        title="Rank by",
        description="Auto takes IoU on complete areas, and else the G score, whose order missing labels do not upset.",
    )
