"""CP2M on arrays of your own."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from patchwright.arrays import IGNORE, Image, Mask, is_object
from patchwright.augment.feed import Feed
from patchwright.augment.sample import Sample, warpable
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError

_MEASURED = 200


def cp2m(
    images: Sequence[Image], masks: Sequence[Mask], spec: AugmentSpec | None = None, *, seed: int = 0
) -> Iterator[tuple[Image, Mask]]:
    """Endless augmented pairs, in passes of which each is made for every pair once.

    Images are (size, size, bands), and masks (size, size) with 0 for background and 255 to ignore. Unless the settings
    name the classes to paste, all are.
    """
    spec = spec or AugmentSpec()
    if not 0 < len(images) == len(masks):
        raise PatchwrightError("CP2M", f"got {len(images)} images and {len(masks)} masks", "Give as many of each.")
    shape = np.shape(images[0])

    def load(index: int) -> Sample:
        image, mask = np.asarray(images[index]), np.asarray(masks[index])
        if image.ndim != 3 or image.shape != shape or not image.shape[:2] == mask.shape == mask.shape[::-1]:
            cause = f"pair {index} has the shapes {image.shape} and {mask.shape}"
            raise PatchwrightError(
                "CP2M", cause, "Give equal squares: images of (size, size, bands), masks of (size, size)."
            )
        if not 0 <= mask.min() <= mask.max() <= IGNORE or (mask.dtype.kind == "f" and (mask % 1).any()):
            raise PatchwrightError("CP2M", f"mask {index} has other values than 0 to 255", "Give whole numbers.")
        return Sample(np.ascontiguousarray(warpable(image)), mask.astype(np.uint8))

    some = [load(index) for index in range(0, len(images), len(images) // _MEASURED + 1)]
    deviation = np.concatenate([one.image[::4, ::4] for one in some]).std(axis=(0, 1), dtype=np.float64)
    classes = spec.paste_classes
    if classes is None:
        values = np.unique(np.concatenate([np.unique(load(index).mask) for index in range(len(masks))]))
        classes = tuple(values[is_object(values)].tolist())
    feed = Feed(load, len(images), spec, classes, seed, None if some[0].image.dtype == np.uint8 else deviation)
    return ((sample.image.copy(), sample.mask.copy()) for sample in map(feed.sample, itertools.count()))
