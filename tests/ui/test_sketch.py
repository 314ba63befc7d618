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
