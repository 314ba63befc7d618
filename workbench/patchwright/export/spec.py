"""Export settings."""

from typing import Literal

from pydantic import Field

from patchwright.spec import Spec

Format = Literal["geotiff", "png", "coco", "yolo", "arcgis"]
#: The folder of the CP2M copies, beside those of the splits.
AUGMENTED = "augmented"


class ExportSpec(Spec):
    format: Format = Field(default="geotiff", title="Format", description="How images and labels are laid out.")
    copies: int = Field(
        default=0,
        ge=0,
        le=100,
        title="CP2M copies",
        description="How many augmented samples to add for each training patch, in a folder of their own.",
    )
    trust: bool = Field(
        default=False,
        title="Trust rasters",
        description="Beside each mask, write one that is 1 where it is known, and 0 on unverified or ignored ground.",
    )
