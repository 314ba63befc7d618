"""Every level of detail must draw a shape where it is."""

import numpy as np
import pytest
import shapely

from patchwright_ui.qt.canvas.sketch import Ink, Sketch

DRAW = {
    "markers": lambda sketch, xy, half: sketch.markers(xy, Ink("#ff0000"), "dot", 3),
    "rectangles": lambda sketch, xy, half: sketch.rectangles(np.hstack([xy - half, xy + half]), Ink("#ff0000", 0.5)),
    "polygons": lambda sketch, xy, half: sketch.polygons(
        shapely.box(*(xy - half).T, *(xy + half).T), Ink("#ff0000", 0.5)
    ),
}


@pytest.mark.parametrize("kind", DRAW)
@pytest.mark.parametrize(("count", "half", "ratio"), [(3, 20, 1), (1000, 20, 2), (5000, 20, 1), (20_000, 2, 1.5)])
def test_shapes_land_where_they_are(qapp, kind, count, half, ratio):
    xy = np.random.default_rng(0).uniform((1200, 600), (1600, 800), (count, 2))
    sketch = Sketch((1000, 500, 3000, 1500), 400, 200, ratio)
    DRAW[kind](sketch, xy, half)
    image = sketch.finish()
    painted = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), image.width()) > 0
    places = np.argwhere(painted)[:, ::-1] / ratio * 5 + (1000, 500)
    assert np.abs(places.min(axis=0) - xy.min(axis=0)).max() < 35
    assert np.abs(places.max(axis=0) - xy.max(axis=0)).max() < 35


def test_overlapping_polygons_fill_as_one_and_holes_stay_open(qapp):
    holed = shapely.Polygon(shapely.box(50, 10, 90, 50).exterior, [shapely.box(70, 20, 80, 30).exterior])
    shapes = np.array([shapely.box(10, 10, 40, 40), shapely.box(30, 30, 60, 60, ccw=False), holed], object)
    sketch = Sketch((0, 0, 100, 100), 100, 100)
    sketch.polygons(shapely.segmentize(shapes, 0.05), Ink("#ff0000", 1, 0))
    image = sketch.finish()
    painted = np.frombuffer(image.constBits(), np.uint32).reshape(100, 100) > 0
    x, y = np.meshgrid(np.arange(100) + 0.5, np.arange(100) + 0.5)
    wrong = painted != shapely.contains_xy(shapely.union_all(shapes), x, y)
    assert wrong.sum() < 12 and painted[35, 35] and not painted[25, 75]
