"""geoai's default prediction with a Patchwright model's weights. It runs in an environment of its own.

python geoai_predict.py MODEL IMAGE OUT, prints the version and the seconds
"""

import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import torch
from geoai.train import semantic_segmentation
from safetensors.torch import load_file

model, image, out = sys.argv[1:]
# smp's own ResNet and timm's differ only in where their weights are nested.
weights = {name.removeprefix("network.").replace(".model.", "."): one for name, one in load_file(model).items()}
with tempfile.TemporaryDirectory() as scratch:
    torch.save(weights, path := Path(scratch, "model.pth"))
    began = time.perf_counter()
    semantic_segmentation(image, out, str(path), encoder_name="resnet18", quiet=True)
    print(version("geoai-py"), time.perf_counter() - began)
