import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import shapely
from affine import Affine
from rasterio.features import rasterize
from safetensors.numpy import save_file
from shapely import affinity

import patchwright as pw
from makers import GRID, noise, write_scene
from patchwright.imagery.display import Stretch
from patchwright.imagery.scene import describe_scene
from patchwright.learning.assist_files import model_folder
from patchwright_services import outliner as module
from patchwright_services.outliner import DEFAULT_MODEL, Outliner, Prompt, Sight

ROOF = affinity.rotate(shapely.box(300, 200, 420, 270), 25)
SHED = shapely.box(90, 300, 160, 380)
ON_ROOF, ON_SHED = Prompt(inside=((360, 235),)), Prompt(inside=((125, 340),))
COLOUR = Stretch((0, 1, 2), None)


def iou(first, second):
    return first.intersection(second).area / first.union(second).area


def sight_of(path, pixels, stretch=COLOUR, **profile):
    scene = describe_scene(write_scene(path, pixels, **profile))
    return Sight(scene, stretch, (20.5, 60, 620.5, 460))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def sight(tmp_path):
    return sight_of(tmp_path / "scene.tif", noise((900, 600), bright=[ROOF, SHED]))


@pytest.fixture
def outliner():
    with closing(Outliner()) as outliner:
        yield outliner


@pytest.fixture
def hub(monkeypatch):
    """A hub that refuses connections or, once told to listen, never answers."""
    model_folder(DEFAULT_MODEL)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "5")
        yield server


def test_clicks_and_boxes_outline_quietly_from_cached_weights(hub, outliner, sight, capfd):
    hub.listen()
    assert not outliner.is_ready(sight)
    outliner.prepare(sight)
    assert outliner.is_ready(sight)
    for prompt, truth in ((ON_ROOF, ROOF), (ON_SHED, SHED), (Prompt(box=(166, 386, 85, 295)), SHED)):
        found = outliner.outline(sight, prompt)
        assert found.is_valid and iou(found, truth) > 0.93 and len(found.exterior.coords) <= 7
    sides = np.diff(outliner.outline(sight, ON_ROOF, squared=True).exterior.coords, axis=0)
    assert len(sides) == 4 and np.allclose((sides * np.roll(sides, 1, axis=0)).sum(axis=1), 0, atol=0.1)

    both = shapely.union(ROOF, SHED).bounds
    for keep, drop, truth in ((ON_ROOF, ON_SHED, ROOF), (ON_SHED, ON_ROOF, SHED)):
        assert iou(outliner.outline(sight, Prompt(keep.inside, drop.inside, both)), truth) > 0.9

    assert outliner.is_ready(replace(sight, view=(40, 90, 600, 470)))
    assert not outliner.is_ready(replace(sight, view=(300, 200, 450, 300)))
    assert not outliner.is_ready(replace(sight, stretch=Stretch((2, 1, 0), None)))
    hub.setblocking(False)
    with pytest.raises(BlockingIOError):
        hub.accept()
    assert capfd.readouterr() == ("", "")


def test_the_shown_bands_nodata_and_oblong_pixels_count_with_a_model_from_a_folder(tmp_path):
    pixels = noise((900, 600), bands=6, dtype="uint16") * 20 + 3000
    pixels[3:, rasterize([ROOF, SHED], (600, 900)) > 0] += 2400
    pixels[:, :, :120] = 0
    stretch = Stretch((5, 4, 3), ((3000, 8000),) * 3)
    sight = sight_of(tmp_path / "scene.tif", pixels, stretch, nodata=0, transform=GRID @ Affine.scale(0.6, 1))
    with closing(Outliner(str(model_folder(DEFAULT_MODEL)))) as outliner:
        assert iou(outliner.outline(sight, ON_ROOF), ROOF) > 0.9
        assert iou(outliner.outline(sight, Prompt(box=(85, 295, 165, 385))), shapely.box(120, 300, 160, 380)) > 0.85
        assert outliner.outline(sight, Prompt(inside=((60, 200),))).is_empty
        on_ground = np.diff(outliner.outline(sight, Prompt(((140, 340),)), squared=True).exterior.coords, axis=0)
        on_ground *= sight.scene.pixel_extent_m
        assert np.allclose((on_ground * np.roll(on_ground, 1, axis=0)).sum(axis=1), 0, atol=0.1)


def test_a_prompt_overtakes_an_encoding_and_the_oldest_frame_goes(outliner, sight, monkeypatch):
    monkeypatch.setattr(module, "_MOST_FRAMES", 2)
    near_roof, near_shed = replace(sight, view=(250, 150, 480, 320)), replace(sight, view=(-50, 250, 220, 420))
    outliner.prepare(sight)
    with ThreadPoolExecutor() as pool:
        encoding, answers = pool.submit(outliner.prepare, near_roof), 0
        while not encoding.done() and answers < 5:
            assert iou(outliner.outline(sight, ON_SHED), SHED) > 0.9
            answers += 1
            time.sleep(0.02)
    assert answers == 5, "were prompts to queue, one or two would come before the encoding and one after it"
    assert outliner.is_ready(near_roof) and outliner.is_ready(sight)
    assert iou(outliner.outline(near_shed, ON_SHED), SHED) > 0.9
    assert not outliner.is_ready(near_roof)
    assert iou(outliner.outline(near_shed, ON_ROOF), ROOF) > 0.9, "a click that a pan has left behind"


def test_nothing_to_outline_starts_no_child(outliner, sight):
    away = replace(sight, view=(-900, 0, -100, 500))
    outliner.prepare(away)
    assert outliner.is_ready(away)
    for prompt in (Prompt(), Prompt(outside=((50, 90),)), Prompt(inside=((-5, 9),)), Prompt(box=(50, 90, 50, 200))):
        assert outliner.outline(sight, prompt).is_empty
    assert not multiprocessing.active_children()


def test_a_crashed_child_is_reported_and_replaced(outliner, sight):
    outliner.prepare(sight)
    (child,) = multiprocessing.active_children()
    child.kill()
    with pytest.raises(pw.PatchwrightError, match="ended unexpectedly"):
        outliner.outline(sight, ON_ROOF)
    assert not outliner.is_ready(sight)
    assert iou(outliner.outline(sight, ON_ROOF), ROOF) > 0.9


def test_closing_cancels_those_who_wait(outliner, sight):
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(outliner.prepare, sight), pool.submit(outliner.outline, sight, ON_ROOF)]
        wait_until(multiprocessing.active_children)
        outliner.close()
        calls.append(pool.submit(outliner.prepare, sight))
        assert all(isinstance(call.exception(), pw.Cancelled) for call in calls)
    assert not multiprocessing.active_children()


def test_with_no_network_and_no_weights_it_says_how_to_get_them(hub, outliner, sight, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    with pytest.raises(pw.PatchwrightError, match="could not be downloaded") as caught:
        outliner.outline(sight, ON_ROOF)
    assert f"https://huggingface.co/{DEFAULT_MODEL}" in caught.value.remedy and "model folder" in caught.value.remedy
    assert not outliner.is_ready(sight)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "no such folder"),
        ({"config.json": '{"model_type": "sam2"}', "pytorch_model.bin": ""}, "lacks model.safetensors"),
        ({"config.json": '{"model_type": "bert"}', "model.safetensors": ""}, "something else"),
        ({"config.json": "{", "model.safetensors": ""}, "Expecting"),
        ({"config.json": '{"model_type": "sam2", "transformers_weights": "a.bin"}', "model.safetensors": ""}, "other"),
    ],
)
def test_a_folder_without_the_model_is_refused(tmp_path, files, cause):
    for name, text in (files or {}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(pw.PatchwrightError, match=f"{cause}.*Download config.json"):
        model_folder(str(tmp_path if files else tmp_path / "gone"))


def test_weights_of_another_model_are_refused(sight, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "sam2"}))
    save_file({"weight": np.zeros(3, np.float32)}, tmp_path / "model.safetensors")
    with closing(Outliner(str(tmp_path))) as outliner, pytest.raises(pw.PatchwrightError, match="weights are missing"):
        outliner.prepare(sight)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_the_parent_loads_no_torch_and_the_child_dies_with_it_even_while_downloading(hub, sight, tmp_path):
    script = """if True:
        import sys, threading
        from pathlib import Path
        from patchwright.imagery.scene import describe_scene
        from patchwright_services.outliner import Outliner, Sight, Stretch
        sight = Sight(describe_scene(Path(sys.argv[1])), Stretch((0, 1, 2), None), (0, 0, 300, 200))
        threading.Thread(target=Outliner().prepare, args=(sight,)).start()
        input()
        print("torch" in sys.modules, flush=True)"""
    hub.listen()
    hub.settimeout(120)
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_ETAG_TIMEOUT": "600"}
    command = [sys.executable, "-c", script, sight.scene.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as parent:
        try:
            download, _ = hub.accept()
            os.write(parent.stdin.fileno(), b"\n")
            assert parent.stdout.readline().strip() == b"False"
        finally:
            parent.send_signal(signal.SIGKILL)
    with download:
        download.settimeout(60)
        while download.recv(4096):  # Until the child's end closes.
            pass
