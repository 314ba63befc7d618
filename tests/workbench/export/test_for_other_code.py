import itertools
import json
import pickle

import geopandas as gpd
import numpy as np
import onnx
import onnxruntime
import pytest
import rasterio
import torch
from torch.utils.data import DataLoader

import patchwright as pw
from learners import model_card
from makers import GRID, UTM, make_project, noise, squares, to_world, windows
from patchwright.learning.model import Segmenter, load_model, write_tensors


def as_deepness_does(path, pixels):
    session = onnxruntime.InferenceSession(path)
    about = {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}
    images = ((pixels / 255 - about["standardization_mean"]) / about["standardization_std"]).transpose(0, 3, 1, 2)
    assert session.get_inputs()[0].shape[1:] == [pixels.shape[3], about["tile_size"], about["tile_size"]]
    assert session.get_outputs()[0].shape[1] == len(about["class_names"])
    return session.run(None, {session.get_inputs()[0].name: images.astype(np.float32)})[0], about


def test_onnxruntime_gives_the_torch_models_classes(trained, tmp_path):
    path = pw.export_onnx(trained.folder, tmp_path / "model.onnx")
    with rasterio.open(trained.scenes[0].path) as file:
        pixels = np.stack([file.read().T, file.read().transpose(1, 2, 0)])
    found, about = as_deepness_does(path, pixels)
    with torch.no_grad():
        expected = load_model(pw.list_runs(trained.folder)[0].best_model)(torch.tensor(pixels)).argmax(1).numpy()
    assert len(np.unique(expected)) == 3 and (found.argmax(1) == expected).mean() > 0.9999
    assert about["class_names"] == {"0": "background", "1": "<b>pond", "2": "roof"}
    assert about["model_type"] == "Segmentor" and about["resolution"] == pytest.approx(50, abs=0.1)
    assert onnx.load(path).ir_version <= 9 and onnx.load(path).opset_import[0].version <= 17
    (mine := tmp_path / "mine.onnx").write_text("precious")
    with pytest.raises(pw.PatchwrightError, match="already exists"):
        pw.export_onnx(trained.folder, mine)


@pytest.mark.parametrize("network", ["deeplabv3plus", "segformer"])
def test_other_networks_and_bands_export_too(tmp_path, network):
    model = Segmenter(model_card(5, architecture=network, encoder="mobilenetv2_100"), pretrained=False)
    pixels = noise(512, bands=5).transpose(1, 2, 0)[None]
    write_tensors(
        tmp_path / "m.safetensors", {n: t.contiguous() for n, t in model.state_dict().items()}, model.card, {}
    )
    with torch.no_grad():
        expected = model.eval()(torch.tensor(pixels)).softmax(1)
    assert np.allclose(
        as_deepness_does(pw.export_onnx(tmp_path / "m.safetensors", tmp_path / "m.onnx"), pixels)[0],
        expected,
        atol=1e-4,
    )


@pytest.mark.parametrize("kind", ["geotiff", "yolo", "arcgis"])
def test_a_dataset_is_the_same_over_a_project_and_its_export(tmp_path, kind):
    project = make_project(tmp_path, squares(512, every=64), classes=[7, 30] * 32, patch_size_px=32)
    pw.export_patches(pw.plan_patches(project), tmp_path / "out", pw.ExportSpec(format=kind))
    first, second = (pw.PatchDataset(source, "val") for source in (project.folder, tmp_path / "out"))
    first[0]
    batches = [next(iter(DataLoader(pickle.loads(pickle.dumps(one)), len(one)))) for one in (first, second)]
    assert first.classes == second.classes == ["7", "30"] and batches[0]["mask"].unique().tolist() == [0, 1, 2]
    assert batches[0]["image"].shape[1:] == (3, 32, 32) and all(
        torch.equal(*(b[key] for b in batches)) for key in ("image", "mask")
    )


def test_a_dataset_augments_anew_in_each_epoch(site):
    dataset = pw.PatchDataset(site, augment=pw.AugmentSpec(p_mosaic=1, colour_jitter=0))
    first, again, dataset.epoch = dataset[3], dataset[3], 1
    assert torch.equal(first["image"], again["image"]) and not torch.equal(first["image"], dataset[3]["image"])
    assert ((first["image"][0] > 125) == (first["mask"] == 1)).float().mean() > 0.97


def test_the_sampler_takes_arrays_and_frames(site):
    shapes, spec = squares(768, every=96), site.settings.sampling
    pixels = noise(768, bright=shapes).transpose(1, 2, 0)
    placed = pw.sample_windows(pixels, gpd.GeoDataFrame(geometry=to_world(shapes), crs=UTM), spec, transform=GRID)
    assert set(zip(placed.row, placed.col, placed.kind, placed.split, strict=True)) == {
        one[1:] for one in windows(pw.plan_patches(site))
    }
    plain = pw.sample_windows(pixels, gpd.GeoDataFrame(geometry=shapes), spec)
    assert all(plain.contains(shape).any() for shape in shapes) and (plain.bounds.miny == plain.row).all()


def test_cp2m_takes_arrays_and_leaves_them_alone():
    rng = np.random.default_rng(0)
    masks = rng.integers(0, 4, (6, 4, 4)).repeat(16, 1).repeat(16, 2)
    images = np.stack([masks, masks], axis=-1) * 100.0
    before, spec = images.copy(), pw.AugmentSpec(p_mosaic=1, p_paste=1, colour_jitter=0)
    pairs, again = (list(itertools.islice(pw.cp2m(images, masks, spec, seed=3), 12)) for _ in range(2))
    assert all((np.abs(image[..., 0] - 100.0 * mask) < 1).mean() > 0.8 for image, mask in pairs)
    assert not any((mask == masks).all(axis=(1, 2)).any() for _, mask in pairs)
    assert np.array_equal(pairs[7][0], again[7][0]) and np.array_equal(images, before)
    with pytest.raises(pw.PatchwrightError, match="size, size, bands"):
        pw.cp2m(images.transpose(0, 3, 1, 2), masks)
