import numpy as np
import pytest
import shapely
from shapely import affinity

from patchwright.labels.simplifying import simplified
from patchwright.labels.squaring import squared

BLOCK = shapely.box(0, 0, 60, 40)
BUILDINGS = {
    "block": BLOCK,
    "ell": BLOCK - shapely.box(30, 20, 60, 40),
    "step": BLOCK - shapely.box(30, 35, 60, 40),
    "courtyard": BLOCK - shapely.box(15, 12, 45, 28),
}


def as_a_model_draws(shape):
    """With round corners and wavering walls."""
    soft = shapely.segmentize(shape.buffer(-2).buffer(4).buffer(-2), 1)
    return shapely.transform(soft, lambda xy: xy + 0.3 * np.sin(xy[:, ::-1] / 2))


def turns_deg(shape):
    sides = [np.diff(ring.coords, axis=0) @ [1, 1j] for ring in shapely.get_rings(shape)]
    return np.concatenate([np.abs(np.angle(ring / np.roll(ring, 1), deg=True)) for ring in sides])


@pytest.mark.parametrize("angle", [0, 17, 45, 80])
@pytest.mark.parametrize("name", BUILDINGS)
def test_a_building_gets_its_corners_back(name, angle):
    truth = affinity.rotate(BUILDINGS[name], angle)
    drawn = as_a_model_draws(truth)
    plain, square = simplified(drawn, 1), squared(drawn, 1)
    assert len(turns_deg(plain)) <= len(turns_deg(truth)) + 1
    assert plain.area == pytest.approx(truth.area, rel=0.015)
    assert turns_deg(square) == pytest.approx(turns_deg(truth))
    assert square.hausdorff_distance(truth) < 1


def test_a_long_slanted_wall_keeps_its_direction():
    truth = shapely.Polygon([(0, 0), (70, 0), (70, 20), (50, 40), (0, 40)])
    assert sorted(turns_deg(squared(as_a_model_draws(truth), 1))) == pytest.approx([45, 45, 90, 90, 90], abs=3)


@pytest.mark.parametrize("shape", [shapely.Point(0, 0).buffer(30), shapely.Polygon([(0, 0), (60, 0), (30, 52)])])
def test_a_shape_with_no_right_angles_is_only_simplified(shape):
    assert squared(shape, 1).equals(simplified(shape, 1))
    assert squared(shape, 1).hausdorff_distance(shape) < 1.5
