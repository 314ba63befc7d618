import numpy as np
import pytest
import shapely
from rasterio.features import rasterize

from patchwright.learning.candidates import Hints, chosen_outline

SLOPE, ROOF, OTHER = shapely.box(20, 20, 60, 35), shapely.box(20, 20, 60, 50), shapely.box(5, 60, 95, 95)
LEAKED = ROOF | shapely.box(55, 45, 62, 90) | shapely.box(55, 85, 95, 92)


def choose(shapes, *, inside=(), outside=(), box=()):
    masks = np.array([rasterize([shape], (100, 100)) * 8.0 - 4 for shape in shapes])
    hints = Hints(*(np.reshape(xy, (-1, 2)) / 100 for xy in (inside, outside, box)))
    found = chosen_outline(masks, np.linspace(0.9, 0.85, len(shapes)), hints, square=False)
    return shapely.transform(found, lambda xy: xy * 100)


@pytest.mark.parametrize(
    ("shapes", "prompt", "expected"),
    [
        ([SLOPE, LEAKED, ROOF], {"inside": [30, 25]}, ROOF),
        ([SLOPE, ROOF], {"box": [18, 18, 62, 37]}, SLOPE),
        ([SLOPE, ROOF], {"inside": [30, 25, 30, 45]}, ROOF),
        ([ROOF, SLOPE], {"inside": [30, 25], "outside": [30, 45]}, SLOPE),
        ([ROOF | OTHER], {"inside": [30, 25]}, ROOF),
    ],
    ids=["a click means the whole", "a box is unambiguous", "a click adds", "a click removes", "the clicked part"],
)
def test_the_mask_that_was_meant(shapes, prompt, expected):
    assert choose(shapes, **prompt).hausdorff_distance(expected) < 0.5


def test_a_small_hole_stays_only_if_it_was_clicked_out():
    holed = [ROOF - shapely.box(40, 30, 45, 35)]
    assert not choose(holed, inside=[30, 25]).interiors
    assert len(choose(holed, inside=[30, 25], outside=[42, 32]).interiors) == 1


def test_a_mask_that_misses_the_click_is_no_answer():
    assert choose([OTHER], inside=[30, 25]).is_empty
