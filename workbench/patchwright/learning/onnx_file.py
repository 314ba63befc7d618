"""A model as ONNX, with the metadata that the QGIS plug-in Deepness reads."""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch

from patchwright.errors import PatchwrightError
from patchwright.files import PathName, absolute, replacing
from patchwright.learning.card import ModelCard
from patchwright.learning.freezing import frozen
from patchwright.learning.model import Segmenter, load_model
from patchwright.learning.predictor import model_file
from patchwright.prediction.spec import STRIDE_PX
from patchwright.wording import gist

#: Deepness pins an onnxruntime that knows nothing newer.
_OPSET, _IR_VERSION = 17, 8
_LEAST_TILE_PX = 512


class _Probabilities(torch.nn.Module):
    """From (batch, bands, size, size) of standardised values."""

    def __init__(self, model: Segmenter) -> None:
        super().__init__()
        self.network = model.network

    def forward(self, images: torch.Tensor) -> Any:
        return self.network(images).softmax(1)


def _metadata(card: ModelCard, size: int) -> dict[str, Any]:
    """Deepness computes (pixel / 255 − mean) / std, whatever the data type."""
    resolution = {"resolution": card.pixel_size_m * 100} if card.in_metres else {}
    return resolution | {
        "model_type": "Segmentor",
        "class_names": dict(enumerate(["background", *card.class_names])),
        "tile_size": size,
        "tiles_overlap": 15,
        "standardization_mean": [mean / 255 for mean in card.band_mean],
        "standardization_std": [deviation / 255 for deviation in card.band_std],
        "seg_thresh": 1 / (1 + len(card.class_names)),
        "patchwright": card.model_dump(mode="json", exclude={"validation"}),
    }


def export_onnx(model: PathName, path: PathName) -> Path:
    """`model` is as for `predict`. An earlier export is replaced; any other file is left alone."""
    target, source = absolute(path), model_file(model)
    if target.suffix.lower() != ".onnx":
        raise PatchwrightError(target, "is not an ONNX file's name", "End it with .onnx.")
    if target.exists() and not _is_ours(target):
        raise PatchwrightError(target, "already exists and is not an earlier export", "Choose another name.")
    loaded = frozen(load_model(source))
    stream: Any = io.BytesIO()
    size = max(_LEAST_TILE_PX, -(-loaded.card.patch_size_px // STRIDE_PX) * STRIDE_PX)
    names: dict[str, Any] = {"input_names": ["images"], "output_names": ["probabilities"]}
    names["dynamic_axes"] = {"images": {0: "batch"}, "probabilities": {0: "batch"}}
    try:
        # The newer exporter writes no opset this old.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            example = (torch.zeros(1, len(loaded.card.bands), size, size),)
            loaded.network(*example)  # The decoder's kernels are constants from now on.
            torch.onnx.export(
                _Probabilities(loaded).eval(), example, stream, opset_version=_OPSET, dynamo=False, **names
            )
    except RuntimeError as error:
        raise PatchwrightError(
            source, f"cannot be put as ONNX ({gist(error)})", "Train with another encoder."
        ) from error
    graph = onnx.load_from_string(stream.getvalue())
    graph.ir_version = _IR_VERSION
    # Deepness takes the number of classes from the output's shape.
    for dimension, length in zip(
        graph.graph.output[0].type.tensor_type.shape.dim[1:],
        (1 + len(loaded.card.class_names), size, size),
        strict=True,
    ):
        dimension.dim_value = length
    onnx.helper.set_model_props(
        graph, {name: json.dumps(value) for name, value in _metadata(loaded.card, size).items()}
    )
    with replacing(target) as partial:
        partial.write_bytes(graph.SerializeToString())
    return target


def _is_ours(path: Path) -> bool:
    try:
        return any(entry.key == "patchwright" for entry in onnx.load(path, load_external_data=False).metadata_props)
    except Exception:  # protobuf's own errors, among others.
        return False
