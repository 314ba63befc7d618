"""The network, and its file: safetensors weights with a JSON card, so that loading runs no code."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import segmentation_models_pytorch as smp
import timm
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from patchwright.errors import NoPretrainedWeights, PatchwrightError
from patchwright.files import replacing
from patchwright.learning.card import ModelCard, card_in, decoding
from patchwright.learning.folding import fold_upsampling
from patchwright.learning.hub import fetched
from patchwright.learning.light_unet import light_unet
from patchwright.learning.spec import AUTO, AUTO_ENCODERS, ENCODERS, TrainSpec
from patchwright.wording import gist

_NETWORKS = {"light_unet": light_unet, "unet": smp.Unet, "deeplabv3plus": smp.DeepLabV3Plus, "segformer": smp.Segformer}
_HUB_FILE = "model.safetensors"

# It warns about the weights of the classifier, which an encoder has no use for.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


class Segmenter(torch.nn.Module):
    """Takes (batch, height, width, bands) in the imagery's own values; gives (batch, channels, height, width)."""

    mean: torch.Tensor
    std: torch.Tensor
    network: Any

    def __init__(self, card: ModelCard, *, pretrained: bool) -> None:
        super().__init__()
        self.card = card
        self.register_buffer("mean", torch.tensor(card.band_mean), persistent=False)
        self.register_buffer("std", torch.tensor(card.band_std), persistent=False)
        self.network = _network(card, pretrained=pretrained).to(memory_format=torch.channels_last)
        fold_upsampling(self.network)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        scaled = ((images.float() - self.mean) / self.std).permute(0, 3, 1, 2)
        height, width = scaled.shape[2:]
        stride = self.network.encoder.output_stride
        if self.card.architecture != "unet" and (width % stride or height % stride):  # Only the U-Net takes any size.
            scaled = torch.nn.functional.pad(scaled, (0, -width % stride, 0, -height % stride))
        logits: torch.Tensor = self.network(scaled)
        return logits[..., :height, :width]


def _network(card: ModelCard, *, pretrained: bool) -> torch.nn.Module:
    name = ENCODERS.get(card.encoder, card.encoder)
    remedy = f"Choose {', '.join(ENCODERS)}, or another convolutional model of timm."
    if not timm.is_model(name):
        raise PatchwrightError("Encoder", f"'{card.encoder}' is not known", remedy)

    def build(**weights: Any) -> torch.nn.Module:
        channels = len(card.class_values) + 1
        network: torch.nn.Module = _NETWORKS[card.architecture](
            f"tu-{name}", in_channels=len(card.bands), classes=channels, **weights
        )
        return network

    try:
        if not pretrained:
            return build(encoder_weights=None)
        # For any other number of bands, timm repeats the first layer's red, green and blue weights and scales them.
        return build(encoder_weights=True, pretrained_cfg_overlay=_pretrained_file(name))
    except Exception as error:  # The hub's client raises types of its own, which change between releases.
        try:
            build(encoder_weights=None)
        except Exception as misfit:
            cause = f"'{card.encoder}' does not fit this network ({gist(misfit)})"
            raise PatchwrightError("Encoder", cause, remedy) from error
        raise NoPretrainedWeights(
            f"Pretrained weights timm/{name}",
            f"could not be loaded ({gist(error)})",
            "Connect to huggingface.co once, after which they are cached, or turn pretrained weights off.",
        ) from error


def with_encoder(spec: TrainSpec) -> tuple[TrainSpec, list[str]]:
    """With "auto" decided, and what to tell the user about that. A machine without a network has what it has cached."""
    if spec.encoder != AUTO:
        return spec, []
    first = AUTO_ENCODERS[0]
    for encoder in AUTO_ENCODERS if spec.pretrained else ():
        with suppress(Exception):  # As in `_network`, which reports it if there are no weights at all.
            _pretrained_file(ENCODERS[encoder])
            notice = f"The weights of {first} could not be fetched, so the encoder is {encoder}."
            return spec.changed(encoder=encoder), [notice] * (encoder != first)
    return spec.changed(encoder=first), []


def _pretrained_file(name: str) -> dict[str, str]:
    """timm would ask the hub about cached weights too, and wait long for it where there is no network."""
    source = timm.get_pretrained_cfg(name)
    if not (source and source.hf_hub_id) or source.hf_hub_filename:
        return {}
    return {"file": str(fetched(source.hf_hub_id, [_HUB_FILE]) / _HUB_FILE)}


def write_tensors(path: Path, tensors: dict[str, torch.Tensor], card: ModelCard, entries: dict[str, str]) -> None:
    """The tensors are contiguous and on the CPU."""
    with replacing(path) as partial:
        partial.touch()
        mode = partial.stat().st_mode  # safetensors would let nobody else read the file.
        try:
            save_file(tensors, partial, {"patchwright": card.model_dump_json(), **entries})
        except SafetensorError as error:
            raise OSError(gist(error)) from error
        with suppress(OSError):  # Not every file system has modes.
            partial.chmod(mode)


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    """A file's tensors and its entries of text."""
    with safe_open(path, "pt") as file:
        # Copies, or the file would stay mapped, and Windows could not replace it.
        return {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata() or {}  # noqa: SIM118


def model_from(card: ModelCard, tensors: dict[str, torch.Tensor]) -> Segmenter:
    model = Segmenter(card, pretrained=False)
    model.load_state_dict(tensors)
    return model.eval()


def load_model(path: Path) -> Segmenter:
    """A saved model on the CPU, in evaluation mode."""
    with decoding(path):
        tensors, entries = read_tensors(path)
        return model_from(card_in(path, entries), tensors)
