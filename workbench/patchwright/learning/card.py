"""What a model file says about its weights. Reading it needs no torch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from safetensors import SafetensorError, safe_open

from patchwright.arrays import MAX_CLASS_VALUE
from patchwright.errors import Undecodable, require_format
from patchwright.learning.spec import Architecture
from patchwright.metrics import Scores
from patchwright.wording import gist

FORMAT_VERSION = 1
MODEL_REMEDY = "Choose best.safetensors or last.safetensors from a project's runs folder, or update Patchwright."


class Validation(BaseModel):
    """How the weights after one step did on the validation ground that was being watched."""

    step: int
    loss: float
    scores: Scores

    def rank(self, *, labels_complete: bool) -> tuple[float, float]:
        """Against incomplete labels, IoU would reward a model for missing the objects that they miss."""
        return (self.scores.iou if labels_complete else self.scores.g_score) or 0, -self.loss


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class ModelCard(BaseModel):
    """All that is needed to use the weights."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    architecture: Architecture
    encoder: str = Field(pattern=r"^[A-Za-z0-9_.-]+$")
    #: Output channel 0 is background, and channel n is the nth of these.
    class_values: tuple[Annotated[int, Field(ge=1, le=MAX_CLASS_VALUE)], ...]
    class_names: tuple[str, ...]
    class_colours: tuple[Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")], ...]
    bands: tuple[int, ...]
    dtype: str
    band_mean: tuple[float, ...]
    band_std: tuple[float, ...]
    pixel_size_m: float = Field(gt=0)
    patch_size_px: int
    #: Within the file, so that no crash can part a run's best model from its score.
    validation: Validation | None = None
    #: How many bands, but for alpha, the files had that `bands` were chosen from; and their declared nodata value.
    file_bands: int | None = None
    nodata: float | None = None
    #: If the scenes had no CRS, `pixel_size_m` is in their pixels, or else in units that nobody knows.
    in_metres: bool = True
    in_pixels: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 0 < len(self.class_values) == len(self.class_names) == len(self.class_colours):
            raise ValueError("its classes lack names or colours")
        if not 0 < len(self.bands) == len(self.band_mean) == len(self.band_std):
            raise ValueError("its bands lack statistics")
        return self


@contextmanager
def decoding(path: Path, *, what: str = "a model", remedy: str = MODEL_REMEDY) -> Iterator[None]:
    """If the block finds a file of tensors wanting, the error names the file."""
    try:
        yield
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise Undecodable(path, f"is not {what} that this Patchwright can read ({gist(error)})", remedy) from error


def card_in(path: Path, entries: Mapping[str, str]) -> ModelCard:
    """From the entries of text of the file at `path`. A later format need share only its version."""
    text = entries["patchwright"]
    require_format(path, _Versioned.model_validate_json(text).format_version, FORMAT_VERSION)
    return ModelCard.model_validate_json(text)


def read_card(path: Path) -> ModelCard:
    with decoding(path), safe_open(path, "np") as file:
        return card_in(path, file.metadata() or {})
