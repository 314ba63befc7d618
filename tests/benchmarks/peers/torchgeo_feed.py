"""TorchGeo's patches a second on one core, from polygons and from a ready mask. `training.py feed` runs this."""

import sys
import time

import torch
from torchgeo.datasets import RasterDataset, VectorDataset
from torchgeo.samplers import RandomPatchSampler


class Mask(RasterDataset):
    is_image = False


def rate(dataset):
    places, rates = list(RandomPatchSampler(dataset, size=256, length=300)), []
    for _ in range(4):
        began = time.perf_counter()
        assert all(dataset[place]["mask"].shape[-1] == 256 for place in places)
        rates.append(len(places) / (time.perf_counter() - began))
    return sorted(rates[1:])[1]


if __name__ == "__main__":
    torch.set_num_threads(1)
    image, polygons, mask = sys.argv[1:]
    scene = RasterDataset(image)
    print(rate(scene & VectorDataset(polygons, crs=scene.crs, res=scene.res)), rate(scene & Mask(mask)))
