import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from patchwright.labels.simplifying import simplified
from patchwright.labels.squaring import squared
from patchwright.labels.tracing import traced


def test_a_border_lies_between_pixels():
    rows, cols = np.indices((40, 60)) + 0.5
    disc = traced(9.3 - np.hypot(cols - 31.2, rows - 17.7))
    assert np.allclose(np.hypot(*(shapely.get_coordinates(disc) - (31.2, 17.7)).T), 9.3, atol=0.02)


def test_specks_and_pinholes_go_but_courtyards_and_what_stands_in_them_stay():
    mask = np.zeros((50, 50))
    mask[5:45, 5:45], mask[15:35, 15:35], mask[22:28, 22:28] = 1, 0, 1
    mask[1, 1], mask[8, 8] = 1, 0
    assert sorted(len(part.interiors) for part in traced(mask - 0.5).geoms) == [0, 0, 2]
    clean = traced(mask - 0.5, least_area_px=2)
    assert sorted((round(part.area, -1), len(part.interiors)) for part in clean.geoms) == [(40, 0), (1200, 1)]


def test_a_shape_ends_on_the_edge_of_the_grid():
    assert traced(np.full((20, 30), 7.0)).bounds == (0, 0, 30, 20)


def test_no_positive_score_gives_nothing():
    nothing = traced(np.zeros((9, 9)))
    assert nothing.is_empty and simplified(nothing, 1).is_empty and squared(nothing, 1).is_empty


@given(st.integers(0, 10_000), st.floats(0.6, 5), st.floats(0.3, 3))
def test_any_scores_give_valid_shapes(seed, blur, tolerance):
    scores = gaussian_filter(np.random.default_rng(seed).normal(size=(40, 40)), blur).round(2)
    shape = traced(scores)
    rows, cols = np.indices(scores.shape) + 0.5
    assert shapely.intersects_xy(shape, cols, rows)[scores > 0].all()
    assert not shapely.contains_xy(shape, cols, rows)[scores < 0].any()
    for result in (shape, simplified(shape, tolerance), squared(shape, tolerance)):
        assert result.is_valid and result.is_empty == shape.is_empty
        assert result.is_empty or shape.buffer(8 * tolerance).covers(result)
