"""Click-to-outline against people's outlines of the real buildings. About a quarter of an hour on two cores.

python tests/benchmarks/outline.py [--zoom SCREEN_POINTS_PER_PIXEL] [--every NTH_MAP]

Maps of 900 x 600 points tile each scene. A building is outlined in the first one that shows all of it; for those that
straddle two, further maps lie halfway between. Left out are buildings that a scene's edge cuts or that no map holds.
"""

import argparse
import itertools
import time
from collections import defaultdict
from contextlib import closing

from harness import timed

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from makers import DATA
from patchwright.imagery.display import scene_stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import describe_scene
from patchwright_services.outliner import Outliner, Prompt, Sight

MAP = np.array([900, 600])
#: Each side of a box lies up to this share of the building's extent outside it.
SLACK = 0.08


def scenes():
    for path in sorted(DATA.glob("buildings-five-sites/images/*.tif")):
        yield path, path.parent.parent / "labels" / f"{path.stem[:-2]}.geojson"
    yield DATA / "banepa" / "banepa_labelled.tif", DATA / "banepa" / "buildings.geojson"


def was_tuned_on(scene, truth):
    """Settings were chosen on the first scene of each site and the northern half of Banepa."""
    return truth.bounds[1] < scene.height / 2 if "banepa" in scene.name else scene.name.endswith("_1")


def views(scene, truths, zoom):
    size, found = MAP / zoom, defaultdict(list)
    starts = [
        np.add(corner, shift) * size
        for shift in ((0, 0), (0.5, 0.5), (0.5, 0), (0, 0.5))
        for corner in itertools.product(*(range(int(n) + 1) for n in (scene.width, scene.height) / size))
    ]
    maps = shapely.box(*np.hstack([starts, starts + size]).T)
    for truth in truths:
        for view in maps[shapely.contains(maps, truth)][:1]:
            found[view.bounds].append(truth)
    return found


def prompts(truth, rng):
    """A click anywhere that is at least half as deep in the roof as its deepest point, and a slack box."""
    core = truth.buffer(-shapely.maximum_inscribed_circle(truth, 0.5).length / 2)
    while not core.contains(click := shapely.Point(rng.uniform(core.bounds[:2], core.bounds[2:]))):
        pass
    low, high = np.reshape(truth.bounds, (2, 2))
    before, after = rng.uniform(0, SLACK, (2, 2)) * (high - low)
    return {"click": Prompt(inside=((click.x, click.y),)), "box": Prompt(box=(*(low - before), *(high + after)))}


def vertices(shape):
    return sum(len(ring.coords) - 1 for ring in shapely.get_rings(shapely.get_parts(shape)))


def measure(outliner, *, zoom, every):
    rng, rows, encodings, total = np.random.default_rng(0), [], [], 0
    for path, labels in scenes():
        scene, layer = describe_scene(path), gpd.read_file(labels)
        truths = scene.to_pixels(layer.geometry.to_numpy(), layer.crs.to_wkt())
        truths = truths[shapely.is_valid(truths) & shapely.contains_properly(scene.outline, truths)]
        total += len(truths)
        with Reader() as reader:
            stretch = scene_stretch(scene, reader)
        for view, shown in list(views(scene, truths, zoom).items())[::every]:
            sight = Sight(scene, stretch, view)
            if not outliner.is_ready(sight):
                encodings.append(timed(lambda sight=sight: outliner.prepare(sight)))
            for truth in shown:
                for (kind, prompt), squared in itertools.product(prompts(truth, rng).items(), (False, True)):
                    began = time.perf_counter()
                    found = outliner.outline(sight, prompt, squared=squared)
                    rows.append(
                        {
                            "ms": 1000 * (time.perf_counter() - began),
                            "prompt": kind + ", squared" * squared,
                            "data": "banepa" if "banepa" in scene.name else "five sites",
                            "part": "tuned on" if was_tuned_on(scene, truth) else "held out",
                            "iou": found.intersection(truth).area / found.union(truth).area,
                            "vertices": vertices(found),
                            "plain": vertices(found) if vertices(truth) <= 6 else np.nan,
                        }
                    )
    print(f"\nZoom {zoom:g}: {len(rows) // 4} of {total} buildings")
    print(f"{len(encodings)} encodings: first {encodings[0]:.1f} s, median {np.median(encodings):.2f} s")
    return pd.DataFrame(rows)


def report(rows):
    for by in (["prompt"], ["part", "prompt"], ["data", "prompt"]):
        table = rows.groupby(by).agg(
            n=("iou", "size"),
            iou=("iou", "median"),
            mean_iou=("iou", "mean"),
            vertices=("vertices", "median"),
            plain_n=("plain", "count"),
            plain_vertices=("plain", "median"),
            plain_within_12=("plain", lambda counts: (counts.dropna() <= 12).mean()),
            ms=("ms", "median"),
            ms_95=("ms", lambda times: times.quantile(0.95)),
        )
        print(table.round(3).round({"ms": 0, "ms_95": 0}).to_string(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--zoom", type=float, default=1)
    parser.add_argument("--every", type=int, default=1)
    with closing(Outliner()) as outliner:
        report(measure(outliner, **vars(parser.parse_args())))
