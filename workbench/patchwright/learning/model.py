"""The network, and its file: safetensors weights with a JSON card, so that loading runs no code."""

from pathlib import Path
from typing import Literal

import segmentation_models_pytorch as smp
import timm
import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from patchwright.errors import PatchwrightError
from patchwright.files import replacing
from patchwright.learning.spec import ENCODERS, Architecture


class ModelCard(BaseModel):
    """All that is needed to use the weights."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    architecture: Architecture
    encoder: str = Field(pattern=r"^[A-Za-z0-9_.-]+$")
    #: Output channel 0 is background, and channel n is the nth of these.
    class_values: tuple[int, ...]
    class_names: tuple[str, ...]
    class_colours: tuple[str, ...]
    bands: tuple[int, ...]
    dtype: str
    band_mean: tuple[float, ...]
    band_std: tuple[float, ...]
    pixel_size_m: float
    patch_size_px: int


class Segmenter(torch.nn.Module):
    """Takes (batch, height, width, bands) in the imagery's own values; gives (batch, channels, height, width)."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, card: ModelCard, *, pretrained: bool) -> None:
        super().__init__()
        self.card = card
        self.register_buffer("mean", torch.tensor(card.band_mean), persistent=False)
        self.register_buffer("std", torch.tensor(card.band_std), persistent=False)
        self.network = _network(card, pretrained=pretrained).to(memory_format=torch.channels_last)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        scaled = ((images.float() - self.mean) / self.std).permute(0, 3, 1, 2)
        height, width = scaled.shape[2:]
        if self.card.architecture != "unet":  # DeepLabV3+ needs sides that are multiples of 16.
            scaled = torch.nn.functional.pad(scaled, (0, -width % 16, 0, -height % 16))
        logits: torch.Tensor = self.network(scaled)
        return logits[..., :height, :width]


def _network(card: ModelCard, *, pretrained: bool) -> torch.nn.Module:
    name = ENCODERS.get(card.encoder, card.encoder)
    remedy = f"Choose {', '.join(ENCODERS)}, or another convolutional model of timm."
    if not timm.is_model(name):
        raise PatchwrightError("Encoder", f"'{card.encoder}' is not known", remedy)

    def build(weights: bool | None) -> torch.nn.Module:
        channels = len(card.class_values) + 1
        kind = smp.Unet if card.architecture == "unet" else smp.DeepLabV3Plus
        network: torch.nn.Module = kind(
            f"tu-{name}", encoder_weights=weights, in_channels=len(card.bands), classes=channels
        )
        return network

    try:
        return build(pretrained or None)
    except Exception as error:  # The hub's client raises types of its own, which change between releases.
        try:
            build(None)
        except Exception:
            raise PatchwrightError(
                "Encoder", f"'{card.encoder}' does not fit this network ({error})", remedy
            ) from error
        raise PatchwrightError(
            f"Pretrained weights timm/{name}",
            f"could not be loaded ({str(error).splitlines()[0][:200]})",
            "Connect to huggingface.co once, after which they are cached, or turn pretrained weights off.",
        ) from error


def save_model(model: Segmenter, path: Path) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    with replacing(path) as partial:
        partial.write_bytes(save(weights, {"patchwright": model.card.model_dump_json()}))


def load_model(path: Path) -> Segmenter:
    """A saved model on the CPU, in evaluation mode."""
    try:
        with safe_open(path, "pt") as file:
            model = Segmenter(ModelCard.model_validate_json((file.metadata() or {})["patchwright"]), pretrained=False)
            model.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise PatchwrightError(
            path,
            f"is not a model that this Patchwright can read ({str(error).splitlines()[0]})",
            "Choose a .safetensors file from a project's runs folder, or update Patchwright.",
        ) from error
    return model.eval()
