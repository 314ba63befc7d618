"""Background patches: windows clear of every label, drawn evenly across kinds of ground."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.cluster.vq import kmeans2, vq
from scipy.spatial import cKDTree

from patchwright.arrays import Bools, Floats, Ints
from patchwright.columns import Columns
from patchwright.geometry import TOLERANCE_PX, boxes
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import Survey, survey
from patchwright.labels.placed import PlacedLabels
from patchwright.sampling.balance import rounded_shares
from patchwright.sampling.chance import keyed_uniform
from patchwright.sampling.ground import grounds_in, window_bounds
from patchwright.sampling.layout import Layout

_MOST_CANDIDATES = 250_000
_SPECTRAL_CLUSTERS = 8
_MOST_BANDS = 6
#: A window is judged on this many survey samples along each side.
_SAMPLES = 6
#: The samples of so many windows stay in the processor's cache.
_AT_ONCE = 4000


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    ground: Ints
    origin: Ints
    #: Which cluster of spectral mean and variance the window falls in.
    cluster: Ints


def buffer_px(size: int) -> float:
    """The paper's buffer, √2·S/2: from a patch's centre to its corner."""
    return math.sqrt(2) * size / 2


def find_candidates(layout: Layout, reader: Reader, *, size: int, has_complete: bool) -> Candidates:
    """Windows half a patch apart that may serve as background.

    With complete areas, those inside one that hold no label. Without, those that keep the buffer, on scenes
    that have labels: a scene with none has most likely not been looked at yet.
    """
    stride = max(size // 2, math.ceil(math.sqrt(sum(g.shape.area for g in layout.grounds) / _MOST_CANDIDATES)))
    owners, origins, spectra = [], [], []
    for index, ground in enumerate(layout.grounds):
        labels = layout.placed[ground.scene]
        if has_complete:
            areas = grounds_in(shapely.intersection(ground.shape, labels.complete), ground.scene, ground.split)
        else:
            areas = [ground] if labels.is_labelled else []
        for area in areas:
            found = area.lattice(size, stride)
            found = found[area.covers(window_bounds(found, size))]
            found = found[_clear(found, labels, layout.centre_trees.get(index), size, buffered=not has_complete)]
            for start in range(0, len(found), _AT_ONCE):
                some = found[start : start + _AT_ONCE]
                useful, spectrum = _spectra(some, labels.scene, survey(labels.scene, reader), size)
                owners.append(np.full(np.count_nonzero(useful), index))
                origins.append(some[useful])
                spectra.append(spectrum[useful])
    if not sum(map(len, owners)):
        return Candidates(np.empty(0, np.int64), np.empty((0, 2), np.int64), np.empty(0, np.int64))
    origin = np.concatenate(origins)
    return Candidates(np.concatenate(owners), origin, _cluster(np.concatenate(spectra), origin))


def _clear(origins: Ints, labels: PlacedLabels, inner: cKDTree | None, size: int, *, buffered: bool) -> Bools:
    centres = origins + size / 2
    reach = buffer_px(size) if buffered else size / 2 - TOLERANCE_PX
    clear = np.ones(len(origins), bool)
    if inner is not None:  # A point known to be inside a label rules out most windows far sooner than its outline.
        clear = np.isinf(inner.query(centres, p=2 if buffered else np.inf, distance_upper_bound=reach)[0])
    if not len(rows := np.flatnonzero(clear)):
        return clear
    squares = np.hstack([centres - reach, centres + reach])[rows]
    window, label = labels.near(squares)
    distinct, which = np.unique(label, return_inverse=True)
    shapes = labels.pixels(distinct)[which]
    if buffered:
        hit = shapely.dwithin(shapely.points(centres[rows[window]]), shapes, reach)
    else:
        hit = shapely.intersects(boxes(squares[window]), shapes)
    clear[rows[window[hit]]] = False
    if len(labels.ignored):
        clear[rows[labels.ignored.query(boxes(squares), predicate="intersects")[0]]] = False
    return clear


def _spectra(origins: Ints, scene: Scene, samples: Survey, size: int) -> tuple[Bools, Floats]:
    """Which windows show something, and the mean and deviation of each one's bands."""
    offsets = (np.arange(_SAMPLES) + 0.5) * size / _SAMPLES
    cells = samples.cells(scene, origins[:, None] + offsets[:, None])
    flat = (cells[:, :, None, 1] * samples.valid.shape[1] + cells[:, None, :, 0]).reshape(len(origins), -1)
    bands = np.unique(np.linspace(0, len(scene.bands) - 1, _MOST_BANDS).round().astype(int))
    pixels = samples.samples.reshape(-1, len(scene.bands)).take(flat, axis=0)
    planes = [pixels[..., band].astype(np.float32) for band in bands]
    mean = np.column_stack([plane.mean(axis=1) for plane in planes])
    deviation = np.column_stack([plane.std(axis=1) for plane in planes])

    span = np.diff(samples.value_range, axis=0)[0, bands]
    featureless = (deviation <= span / 255).all(axis=1)
    # A collar that nobody flagged as nodata is black, or white give or take JPEG's noise.
    blank = np.maximum.reduce(np.abs(planes)) == 0
    if pixels.dtype.kind != "f":
        blank |= np.minimum.reduce(planes) >= np.iinfo(pixels.dtype).max - 2
    useful = ~featureless & (blank.mean(axis=1) < 0.1)
    return useful & (samples.nodata_share(scene, window_bounds(origins, size)) == 0), np.hstack([mean, deviation])


def _cluster(spectra: Floats, origins: Ints) -> Ints:
    """k-means. The windows that it is fitted on are picked by position, so an edit barely changes them."""
    sample = spectra[np.argsort(keyed_uniform(0, *origins.T))[:2000]]
    scale = np.maximum(sample.std(axis=0), 1e-12)
    with warnings.catch_warnings(action="ignore"):  # An empty cluster is not a fault.
        centres, _ = kmeans2(sample / scale, sample[:_SPECTRAL_CLUSTERS] / scale, minit="matrix")
    return np.asarray(vq(spectra / scale, centres)[0], np.int64)


def wanted_background(object_patches: Ints, ratio: float) -> Ints:
    """Per split, how many background patches make up `ratio` of the final set."""
    return rounded_shares(object_patches * ratio / (1 - ratio))


def choose_background(candidates: Candidates, splits: Ints, vetoed: Bools, wanted: Ints, seed: int) -> Ints:
    """Rows of the chosen candidates: in each split, one from each spectral cluster in turn."""
    chance = keyed_uniform(seed, candidates.ground, *candidates.origin.T)
    group = splits * _SPECTRAL_CLUSTERS + candidates.cluster
    order = np.argsort(group + chance)
    turn = np.empty(len(order))
    turn[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    # Vetoes are taken out after the turns are dealt, so that every other chosen patch stays.
    order = np.argsort(turn + chance)
    order = order[~vetoed[order]]
    return np.sort(np.concatenate([order[splits[order] == split][:count] for split, count in enumerate(wanted)]))
