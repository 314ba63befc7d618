"""What the tests of prediction and review share."""

from contextlib import nullcontext

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from rasterio.features import rasterize
from safetensors.numpy import save_file

import patchwright as pw
from learners import model_card
from makers import make_project, noise, squares, to_world

ROOFS = squares(512, every=64)[::2]
PONDS = squares(512, every=64)[1::2]


class Colours:
    """Stands in for a network where the right answer must be known: class n's probability is band n over 255."""

    hardware = "stand-in"

    def __init__(self, classes):
        self.classes = classes

    running = nullcontext

    def __call__(self, image):
        shares = np.ascontiguousarray(image[..., : self.classes].transpose(2, 0, 1)) / np.float32(255)
        return np.concatenate([1 - shares.sum(axis=0, keepdims=True), shares])


def stand_in(monkeypatch, folder, names=("roof", "pond"), values=(1, 2), **card):
    """A model file that `Colours` answers for."""
    from patchwright.learning.inference import Inference

    monkeypatch.setattr(Inference, "of_file", lambda *_: Colours(len(names)))
    classes = {"class_values": values, "class_names": names, "class_colours": ("#ff0000", "#00ff00")[: len(names)]}
    about = model_card(pixel_size_m=0.5, band_mean=(40,) * 3, **classes).model_copy(update=card).model_dump_json()
    save_file({"none": np.zeros(1)}, path := folder / "model.safetensors", {"patchwright": about})
    return path


def painted(size, *layers, level=240):
    """Three bands, of which the nth is bright on the nth list of shapes."""
    width, height = (size, size) if isinstance(size, int) else size
    pixels = np.full((3, height, width), 5, np.uint8)
    for band, shapes in zip(pixels, layers, strict=False):
        if len(shapes):
            rasterize(shapes, out=band, default_value=level)
    return pixels


def read_band(path):
    with rasterio.open(path) as file:
        return file.read(1)


def burnt_back(polygons, raster):
    with rasterio.open(raster) as file:
        frame = gpd.read_file(polygons).to_crs(file.crs)
        assert frame.is_valid.all()
        return rasterize(zip(frame.geometry, frame["value"], strict=True), file.shape, transform=file.transform)


def train_village(folder):
    """Red roofs and green ponds on noise, with a real model that has learnt them."""
    pixels = noise(512) + painted(512, ROOFS, PONDS, level=140)
    names = ["roof"] * len(ROOFS) + ["<b>pond"] * len(PONDS)
    project = make_project(folder, ROOFS + PONDS, classes=names, pixels=pixels, patch_size_px=64)
    project.save_settings(training=pw.TrainSpec(steps=100, batch_size=8, pretrained=False, learning_rate=3e-3))
    pw.train(pw.plan_patches(project))


def label_at(project, shape):
    """The id of the label over the middle of a shape in pixels, if there is one."""
    labels = project.labels
    return next(iter(labels.ids[shapely.intersects(labels.shapes, to_world([shape])[0].centroid)].tolist()), None)
