"""geoai from imagery and labels to a model, and then its maps of other scenes. Prints the steps and the seconds.

python geoai_train.py IMAGES LABELS OUT SEED
"""

import multiprocessing
import shutil
import sys
import time
from pathlib import Path

from geoai.train import semantic_segmentation, train_segmentation_model
from geoai.utils import export_geotiff_tiles
from torch.optim.optimizer import register_optimizer_step_post_hook

multiprocessing.set_start_method("fork")  # Its loader's workers would otherwise import all of it again.
images, labels, out = map(Path, sys.argv[1:4])
# Its default, ResNet-34, is slower. timm's ResNet-18 has the weights that Patchwright's U-Net starts from.
NETWORK, steps = {"encoder_name": "tu-resnet18"}, []
register_optimizer_step_post_hook(lambda *_: steps.append(1))

began = time.perf_counter()
for image in sorted(images.glob("*_1.tif")):
    tiles = out / image.stem
    export_geotiff_tiles(
        str(image), str(tiles), str(labels / f"{image.stem[:-2]}.geojson"), tile_size=128, stride=64, quiet=True
    )
    for kind in ("images", "labels"):
        (out / kind).mkdir(exist_ok=True)
        for tile in (tiles / kind).iterdir():
            shutil.move(tile, out / kind / f"{image.stem}-{tile.name}")
how = {"batch_size": 16, "num_epochs": 6, "seed": int(sys.argv[4]), "verbose": False}
train_segmentation_model(str(out / "images"), str(out / "labels"), str(out / "model"), **NETWORK, **how)
seconds = time.perf_counter() - began

for image in sorted(images.glob("*_2.tif")):
    semantic_segmentation(str(image), str(out / image.name), str(out / "model/best_model.pth"), **NETWORK, quiet=True)
print(len(steps), seconds)
