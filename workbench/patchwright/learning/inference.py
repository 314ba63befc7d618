"""A model as a function from pixels to probabilities. It sees only arrays."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

import numpy as np
import torch

from patchwright.arrays import Floats, Image
from patchwright.errors import PatchwrightError
from patchwright.learning.device import Hardware, choose_hardware
from patchwright.learning.freezing import frozen
from patchwright.learning.memory import is_out_of_memory, reusing_memory
from patchwright.learning.model import Segmenter, load_model
from patchwright.prediction.spec import STRIDE_PX, PredictSpec

#: The axes of (batch, height, width, bands) that each of the four views mirrors.
_FLIPS = ((), (1,), (2,), (1, 2))


class Inference:
    def __init__(self, model: Segmenter, hardware: Hardware, *, flips: bool) -> None:
        """The model may be changed, and cannot be trained afterwards."""
        self._model, self.hardware = frozen(model).to(hardware.device), hardware
        for layer in self._model.network.encoder.modules() if hardware.half else ():
            if type(layer) is torch.nn.Conv2d:  # Autocast would convert its weights for every window.
                layer.to(hardware.half)
        self._views = _FLIPS if flips else _FLIPS[:1]

    @classmethod
    def of_file(cls, path: Path, spec: PredictSpec) -> Self:
        hardware = choose_hardware(spec.device)
        return cls(load_model(path), hardware, flips=spec.flips)

    def running(self) -> AbstractContextManager[None]:
        """For a stretch of many windows."""
        return reusing_memory()

    @torch.inference_mode()
    def __call__(self, image: Image) -> Floats:
        """From (height, width, bands) of float32 to (1 + classes, height, width)."""
        height, width = image.shape[:2]
        if height % STRIDE_PX or width % STRIDE_PX:  # The decoder would stretch its features, and so shift outlines.
            image = np.pad(image, ((0, -height % STRIDE_PX), (0, -width % STRIDE_PX), (0, 0)), "reflect")
        try:
            batch = torch.from_numpy(image)[None].to(self.hardware.device)
            total, *others = (self._view(batch, axes) for axes in self._views)
            mean = sum(others, total) / len(self._views) if others else total
            return mean[0, :, :height, :width].cpu().numpy()
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error):
                cause = f"the {self.hardware.memory_name} is too small for a window of {max(height, width)} px"
                raise PatchwrightError(
                    "Prediction", cause, "Choose a smaller window, or close other programs."
                ) from error
            raise

    def _view(self, batch: torch.Tensor, axes: tuple[int, ...]) -> torch.Tensor:
        with self.hardware.autocast():
            logits: torch.Tensor = self._model(batch.flip(axes) if axes else batch)
        probabilities = logits.to(torch.float32, memory_format=torch.contiguous_format).softmax(1)
        return probabilities.flip([axis + 1 for axis in axes]) if axes else probabilities
