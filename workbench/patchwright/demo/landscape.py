"""An invented countryside as shapes, in metres from its north-west corner: x runs east and y south."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely import affinity

from patchwright.arrays import Floats


@dataclass(frozen=True)
class Roof:
    """One gabled rectangle; a house has one or two."""

    centre: Floats
    length: float
    width: float
    angle: float

    def part(self, start: float = -0.5, end: float = 0.5) -> Any:
        """A strip along the ridge, between two shares of the width."""
        strip = shapely.box(-self.length / 2, start * self.width, self.length / 2, end * self.width)
        return affinity.translate(affinity.rotate(strip, self.angle, (0, 0), use_radians=True), *self.centre)


@dataclass(frozen=True)
class House:
    roofs: tuple[Roof, ...]
    #: From the road to the house.
    drive: Any

    @property
    def outline(self) -> Any:
        return shapely.union_all([roof.part() for roof in self.roofs])


@dataclass(frozen=True)
class Landscape:
    fields: list[Any]
    roads: list[Any]
    ponds: list[Any]
    houses: list[House]
    #: (n, 3): x, y and radius.
    trees: Floats


def invent_landscape(width: float, height: float, rng: np.random.Generator) -> Landscape:
    roads = _roads(width, height, rng)
    network = shapely.union_all(roads)
    fields = _fields(shapely.box(-30, -30, width + 30, height + 30), network, rng)
    ponds = _ponds(width, height, network, rng)
    houses = _houses(roads, shapely.union_all([network.buffer(6), *shapely.buffer(ponds, 8)]), rng)
    built = shapely.union_all([network.buffer(5), *ponds, *(house.outline.buffer(3) for house in houses)])
    return Landscape(fields, roads, ponds, houses, _trees(fields, houses, built, rng))


def _roads(width: float, height: float, rng: np.random.Generator) -> list[Any]:
    def winding(extent: float, offset: float) -> Floats:
        along = np.arange(-60, extent + 70, 10.0)
        waves = sum(size * np.sin(along / period + rng.uniform(0, 7)) for size, period in ((55, 230), (12, 75)))
        return np.column_stack([along, offset + waves])

    across = [winding(width, y) for y in np.arange(300, height, 640)]
    down = [winding(height, x + rng.uniform(-90, 90))[:, ::-1] for x in np.arange(380, width, 760)]
    return list(map(shapely.LineString, across + down))


def _fields(area: Any, network: Any, rng: np.random.Generator) -> list[Any]:
    """Halve each block across its longer side until the parcels are field-sized."""
    waiting, fields = list(shapely.get_parts(area.difference(network.buffer(6)))), []
    while waiting:
        parcel = waiting.pop()
        if parcel.area < rng.uniform(5000, 24_000):
            fields.append(parcel)
            continue
        corners = shapely.get_coordinates(parcel.minimum_rotated_rectangle)
        long, short = sorted((corners[1] - corners[0], corners[2] - corners[1]), key=lambda v: -math.hypot(*v))
        middle = corners[:4].mean(axis=0) + long * rng.uniform(-0.15, 0.15)
        direction = short + long * rng.uniform(-0.04, 0.04)
        cut = shapely.LineString([middle - direction, middle + direction]).buffer(1.2)
        waiting += list(shapely.get_parts(parcel.difference(cut)))
    return fields


def _ponds(width: float, height: float, network: Any, rng: np.random.Generator) -> list[Any]:
    ponds: list[Any] = []
    turn = np.linspace(0, 2 * math.pi, 48, endpoint=False)
    for centre in rng.uniform(0, (width, height), (int(width * height / 45_000), 2)):
        wobble = sum(rng.uniform(0, 0.45 / n) * np.sin(n * turn + rng.uniform(0, 7)) for n in (2, 3, 5))
        radius = rng.uniform(11, 32) * np.asarray(1 + wobble)
        pond = shapely.Polygon(centre + np.column_stack([np.cos(turn), np.sin(turn)]) * radius[:, None])
        if shapely.distance(pond, [network, *ponds]).min() > 25:
            ponds.append(pond)
    return ponds


def _houses(roads: list[Any], taken: Any, rng: np.random.Generator) -> list[House]:
    """Villages and lone farms along the roads."""
    houses: list[House] = []
    outlines = [taken]
    for road in roads:
        for centre in np.arange(120, road.length, 230):
            village = rng.random() < 0.55
            for _ in range(34 if village else 3):
                at = centre + rng.normal(0, 42)
                here, ahead = (np.array(road.interpolate(at + step).coords[0]) for step in (0, 2))
                angle = math.atan2(*(ahead - here)[::-1]) + rng.normal(0, 0.05)
                along, aside = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
                aside *= rng.choice([-1, 1])
                big = 2.0 if rng.random() < 0.08 else 1.0
                length, depth = rng.uniform(8, 17) * big, rng.uniform(6, 9.5) * big
                roofs = [Roof(here + aside * rng.choice([15, 17, 20, 31, 44]), length, depth, angle)]
                if length > 12 and rng.random() < 0.45:
                    wing = roofs[0].centre + along * (length / 2 - 3) + aside * (depth / 2 + 1)
                    roofs.insert(0, Roof(wing, 9, 6, angle + math.pi / 2))
                house = House(tuple(roofs), shapely.LineString([here, roofs[-1].centre]))
                if shapely.distance(house.outline, outlines).min() > 2:
                    houses.append(house)
                    outlines.append(house.outline)
    return houses


def _trees(fields: list[Any], houses: list[House], built: Any, rng: np.random.Generator) -> Floats:
    places = [house.roofs[0].centre + rng.normal(0, 14, (3, 2)) for house in houses]
    for field in fields:
        kind = rng.random()
        if kind < 0.07:  # A wood.
            spots = rng.uniform(field.bounds[:2], field.bounds[2:], (int(field.envelope.area / 24), 2))
            places.append(spots[shapely.contains_xy(field, *spots.T)])
        elif kind < 0.5:  # A hedge along part of the edge.
            start = rng.uniform(0, field.length / 2)
            steps = start + np.cumsum(rng.uniform(2.5, 8, rng.integers(8, 36)))
            places.append(shapely.get_coordinates(shapely.line_interpolate_point(field.exterior, steps)))
    xy = np.concatenate(places)
    xy = xy[~shapely.contains_xy(built, *xy.T)]
    return np.column_stack([xy, rng.uniform(2, 4.8, len(xy))])
