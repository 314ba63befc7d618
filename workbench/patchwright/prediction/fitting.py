"""Whether an image suits a model, and how it must be read for it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from patchwright.errors import PatchwrightError
from patchwright.files import PathNames
from patchwright.geometry import is_pixels
from patchwright.imagery.adding import without_plain
from patchwright.imagery.gathering import gather_images
from patchwright.imagery.placing import placed
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, data_bands, describe_scene
from patchwright.learning.card import ModelCard
from patchwright.prediction.geotiffs import is_prediction
from patchwright.progress import Notice, OnEvent
from patchwright.sampling.resolution import at_pixel_size
from patchwright.wording import counted, listed

#: Pixel sizes within this factor count as the same: the scenes that one model learns from differ as much.
_SAME_SIZE = 1.15
#: A band is unlike the model's where its mean is this many deviations off, or its deviation this many times off.
_FAR_MEAN, _FAR_SPREAD = 2.5, 5.0
_SAMPLES, _SAMPLE_PX = 6, 64


def find_scenes(
    card: ModelCard,
    images: PathNames,
    stacks: Path,
    *,
    bands: Sequence[int] | None,
    nodata: float | None,
    on_event: OnEvent,
) -> list[Scene]:
    """As a project would find them, less earlier predictions. Scenes of several files are written to `stacks`."""
    gathered = gather_images(images, stacks)
    gathered.files = [file for file in gathered.files if not is_prediction(file)] or gathered.files
    scenes = without_plain(gathered, [_scene_for(card, file, bands=bands, nodata=nodata) for file in gathered.files])
    for note in gathered.notes:
        on_event(Notice(note))
    return placed(scenes, ())[0]


def _scene_for(card: ModelCard, path: Path, *, bands: Sequence[int] | None, nodata: float | None) -> Scene:
    """An image with the bands and the nodata value of the model's own scenes, unless others are given."""
    if bands is None:
        own, bands = data_bands(path), card.bands
        chosen = bands != tuple(range(1, len(bands) + 1))
        # A model file of version 0.2 does not say what its bands were chosen from.
        alike = len(own) == card.file_bands if card.file_bands else chosen and max(bands) <= len(own)
        if not alike and (chosen or own != bands):
            among = f" of {card.file_bands}" if card.file_bands and card.file_bands > len(bands) else ""
            which = f" (bands {listed(bands)}{among})" if chosen or among else ""
            raise PatchwrightError(
                path,
                f"has {counted(len(own), 'band')}, and the model takes {len(bands)}{which}",
                "Use a model that was trained on such imagery"
                + (", or say with --bands which to use." if len(own) >= len(bands) else "."),
            )
    if nodata is None and card.nodata is not None:
        with suppress(PatchwrightError):  # Its data type may have no such value.
            return describe_scene(path, bands=bands, nodata=card.nodata)
    return describe_scene(path, bands=bands, nodata=nodata)


def grid_for(card: ModelCard, scene: Scene) -> Scene:
    """The scene at the model's pixel size."""
    if len(scene.bands) != len(card.bands):
        raise PatchwrightError(
            scene.path,
            f"is read with {counted(len(scene.bands), 'band')}, and the model takes {len(card.bands)}",
            "Choose as many bands, or a model that was trained on such imagery.",
        )
    if card.in_metres != bool(scene.file_crs) or card.in_pixels != is_pixels(scene.crs):
        return scene  # Their sizes cannot be compared.
    if 1 / _SAME_SIZE < card.pixel_size_m / scene.pixel_size_m < _SAME_SIZE:
        return scene
    return at_pixel_size(scene, card.pixel_size_m, "Use finer imagery, or train a model at this pixel size.")


def unlike_bands(card: ModelCard, scene: Scene, reader: Reader) -> str | None:
    """A warning if a sample of the scene's values is far from those that the model has learnt from."""
    cols, rows = (
        np.linspace(0, max(side - _SAMPLE_PX, 0), _SAMPLES + 2, dtype=int)[1:-1] for side in (scene.width, scene.height)
    )
    windows = [reader.read(scene, col, row, _SAMPLE_PX, _SAMPLE_PX) for row in rows.tolist() for col in cols.tolist()]
    pixels = np.concatenate([image[valid] for image, valid in windows]).astype(np.float64)
    if not len(pixels):
        return None
    with np.errstate(over="ignore"):
        mean, spread = pixels.mean(axis=0), pixels.std(axis=0)
    shift, ratio = np.abs(mean - card.band_mean) / card.band_std, spread / card.band_std
    # Even ground, like a lake, has little spread too, so that counts only together with a shift.
    far = (shift > _FAR_MEAN) | (ratio > _FAR_SPREAD) | ((ratio < 1 / _FAR_SPREAD**2) & (shift > 1))
    if not far.any():
        return None
    n = int(np.argmax(shift * far))
    kinds = f" It holds {scene.dtype}, and the model's imagery {card.dtype}." * (scene.dtype != card.dtype)
    return (
        f"{scene.path.name} has very different values from those that the model learnt from, so the "
        f"prediction may be poor. Band {scene.bands[n]} has mean {mean[n]:.4g} and deviation {spread[n]:.3g}, against "
        f"{card.band_mean[n]:.4g} and {card.band_std[n]:.3g}.{kinds}"
    )
