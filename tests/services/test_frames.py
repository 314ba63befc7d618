import numpy as np
import pytest
import shapely
from affine import Affine

from makers import GRID, write_scene
from patchwright.imagery.display import Stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import describe_scene
from patchwright_services.frames import PICTURE_PX, frame_around, on_scene, render_frame


@pytest.mark.parametrize(
    ("view", "pixel"),
    [
        ((1490.3, 190.7, 1530.1, 215.2), (1, 1)),
        ((1000.5, -300, 1900.5, 300), (1, 1)),
        ((1200, 0, 1800, 400), (0.5, 1)),
        ((-1e5, -1e5, 1e5, 1e5), (1, 1)),
    ],
)
def test_a_frame_is_square_on_the_ground_holds_the_view_and_shows_things_in_place(tmp_path, view, pixel):
    pixels = np.zeros((1, 500, 3001), np.uint8)
    pixels[:, 180:220, 1480:1540] = 255
    scene = describe_scene(write_scene(tmp_path / "scene.tif", pixels, transform=GRID @ Affine.scale(*pixel)))
    frame = frame_around(scene, Stretch((0, 0, 0), None), on_scene(scene, view))
    outline = shapely.box(*frame.box)
    assert outline.buffer(1e-6).covers(shapely.box(*view) & scene.outline)
    width, height = np.subtract(frame.box[2:], frame.box[:2])
    assert width * pixel[0] == pytest.approx(height * pixel[1], rel=0.01)
    with Reader() as reader:
        picture = render_frame(frame, reader) / 255
    assert picture[..., 3].mean() == pytest.approx((outline & scene.outline).area / outline.area, abs=0.005)
    rows, cols = np.indices(picture.shape[:2]) + 0.5
    centre = [np.average(axis, weights=picture[..., 0]) / PICTURE_PX for axis in (cols, rows)]
    assert frame.to_scene @ centre == pytest.approx((1510, 200), abs=max(0.1, width / 4000))
