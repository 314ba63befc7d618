"""SAM 2.1, which turns clicks and boxes on a picture into masks (Ravi et al. 2024, arXiv:2408.00714)."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from patchwright.arrays import Bools, Floats, Image
from patchwright.learning.assist_files import unusable
from patchwright.learning.candidates import Hints, chosen_outline
from patchwright.learning.device import choose_hardware

_MEAN, _STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
#: The logit of a pixel that is surely no part of the object.
_NOT_OBJECT = -8.0
#: People leave room around an object and SAM fills its box, so each side moves in by this share of the box.
_BOX_INSET = 0.03


@dataclass(frozen=True)
class Embedding:
    """An encoded picture: 8 to 16 MB on the model's device."""

    features: list[torch.Tensor]
    #: On the grid of the logits.
    valid: Bools


class Assistant:
    """The model in a folder (see `model_folder`). It belongs to one thread.

    `meanwhile` is called between the encoder's layers, and may call `outline`: a prompt then waits for one layer and
    not for the whole picture, and the two never compete for cores.
    """

    def __init__(self, folder: Path, *, meanwhile: Callable[[], None]) -> None:
        self._hardware = choose_hardware("auto")
        self._network = _load(folder).to(self._hardware.device)
        self._side_px: int = self._network.config.prompt_encoder_config.image_size
        # Half precision would round a position to the nearest few pixels.
        in_full = torch.autocast(self._hardware.device.type, enabled=False)
        for positions in (self._network.shared_image_embedding, self._network.prompt_encoder.shared_embedding):
            positions.forward = in_full(positions.forward)
        # One pass makes four masks, of which transformers gives out one or three. This is where it would pick the one.
        self._network.mask_decoder._dynamic_multimask_via_stability = lambda masks, scores: (masks, scores)
        for layer in self._network.vision_encoder.modules():
            layer.register_forward_pre_hook(lambda *_: meanwhile())

    def encode(self, rgba: Image) -> Embedding:
        """Takes (height, width, 4) uint8, transparent on nodata."""
        colours = cv2.resize(rgba[..., :3], (self._side_px,) * 2, interpolation=cv2.INTER_CUBIC)
        pixels = self._tensor((colours - _MEAN) / _STD).permute(2, 0, 1)[None]
        with torch.inference_mode(), self._hardware.autocast():
            features = self._network.get_image_embeddings(pixels)
        alpha = cv2.resize(rgba[..., 3], tuple(features[0].shape[-2:]), interpolation=cv2.INTER_AREA)
        return Embedding(features, alpha > 127)

    def outline(self, embedding: Embedding, hints: Hints, *, square: bool) -> Any:
        """The object's shape in shares of the picture's width and height. It may be empty."""
        clicks = np.vstack([hints.inside, hints.outside])
        box = hints.box + (hints.box[::-1] - hints.box) * _BOX_INSET
        points, corners = (self._tensor(xy * self._side_px - 0.5) for xy in (clicks, box))
        labels = self._tensor(np.arange(len(clicks)) < len(hints.inside)).int()
        with torch.inference_mode(), self._hardware.autocast():
            result = self._network(
                image_embeddings=embedding.features,
                input_points=points[None, None] if len(clicks) else None,
                input_labels=labels[None, None] if len(clicks) else None,
                input_boxes=corners.reshape(1, 1, 4) if len(box) else None,
                multimask_output=False,
            )
        masks, scores = (found[0, 0].float().cpu().numpy() for found in (result.pred_masks, result.iou_scores))
        return chosen_outline(np.where(embedding.valid, masks, _NOT_OBJECT), scores, hints, square=square)

    def _tensor(self, values: Floats | Bools) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._hardware.device)


def _load(folder: Path) -> Any:
    """Runs no code from the folder."""
    try:
        network, report = Sam2Model.from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            attn_implementation="sdpa",  # The folder's own choice could name code on the hub.
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise ValueError("some of its weights are missing")
    except Exception as error:  # transformers raises types of its own, which change between releases.
        raise unusable(folder, error) from error
    return network
