"""A plan as GeoPackage layers, to inspect in a GIS."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from patchwright.arrays import Floats, Ints, Shapes
from patchwright.errors import PatchwrightError
from patchwright.files import PathName, absolute
from patchwright.labels.plain_paths import plain_input, plain_output
from patchwright.sampling.ground import members
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import KINDS, SPLITS

_FIELDS = {"scene", "split", "kind", "row", "col", "label", "class", "anchor", "cluster", "members", "spectrum"}


class _Layer(NamedTuple):
    kind: str
    grounds: Ints
    shapes: Shapes
    columns: Mapping[str, Any]


def _patches(plan: PatchPlan) -> _Layer:
    patches = plan.patches
    columns = {"kind": np.array(KINDS, object)[patches.kind], "row": patches.row, "col": patches.col}
    return _Layer("Polygon", patches.ground, _footprints(plan), columns)


def _points(plan: PatchPlan, grounds: Ints, xy: Floats | Ints, columns: Mapping[str, Any]) -> _Layer:
    return _Layer("Point", grounds, shapely.points(_in_world(plan, grounds, xy)), columns)


def _centroids(plan: PatchPlan) -> _Layer:
    anchors, pieces = plan.anchors, plan.layout.pieces
    columns = {
        "label": plan.project.labels.ids[pieces.label[anchors.piece]],
        "class": pieces.value[anchors.piece],
        "anchor": np.where(anchors.number == 0, "centroid", "outline").astype(object),
        "cluster": plan.anchor_cluster,
    }
    return _points(plan, pieces.ground[anchors.piece], anchors.xy, columns)


def _clusters(plan: PatchPlan) -> _Layer:
    found = plan.clusters
    return _points(plan, found.ground, found.xy, {"cluster": np.arange(len(found)), "members": found.members})


def _candidates(plan: PatchPlan) -> _Layer:
    found = plan.candidates[~plan.vetoed]
    return _points(plan, found.ground, found.origin + plan.spec.patch_size_px / 2, {"spectrum": found.cluster})


def _splits(plan: PatchPlan) -> _Layer:
    moves = (partial(plan.scenes[ground.scene].points_to_world, crs=plan.layout.crs) for ground in plan.grounds)
    outlines = np.array(list(map(shapely.transform, (ground.shape for ground in plan.grounds), moves)), object)
    return _Layer("Polygon", np.arange(len(outlines)), outlines, {})


_LAYERS = {
    "patches": _patches,
    "centroids": _centroids,
    "clusters": _clusters,
    "background_candidates": _candidates,
    "splits": _splits,
}


def export_plan(plan: PatchPlan, path: PathName) -> Path:
    """Write the plan in the project's CRS. An earlier plan file is replaced; any other file is left alone.

    A GeoPackage gets all layers, and GeoJSON or a Shapefile the patches alone.
    """
    target = absolute(path)
    if target.suffix.lower() != ".gpkg":
        return _export_footprints(plan, target)
    if not target.parent.is_dir():
        raise PatchwrightError(target, "its folder does not exist", "Create the folder first.")
    if target.exists() and not _is_plan(target):
        raise PatchwrightError(target, "already exists and holds other data than a plan", "Choose another name.")
    write_layers(plan, target, _LAYERS, indexed=True)
    return target


def write_layers(plan: PatchPlan, target: Path, names: Iterable[str], *, indexed: bool) -> None:
    import geopandas  # These load pandas and a second GDAL, which planning does not need.
    import pyogrio

    layout, paths = plan.layout, np.array([str(scene.path) for scene in plan.scenes], object)
    options = {"dataset_options": {"VERSION": "1.2"}, "layer_options": {"SPATIAL_INDEX": indexed}}
    with plain_output(target) as new:
        for name in names:
            kind, grounds, shapes, columns = _LAYERS[name](plan)
            places = {
                "scene": paths[layout.ground_scene[grounds]],
                "split": np.array(SPLITS, object)[layout.ground_split[grounds]],
            }
            try:
                frame = geopandas.GeoDataFrame({**places, **columns}, geometry=shapes, crs=plan.project.crs)
                frame.to_file(new, layer=name, geometry_type=kind, **options)
            except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
                raise OSError(str(error)) from error


def _in_world(plan: PatchPlan, grounds: Ints, xy: Floats | Ints) -> Floats:
    """Rows of one or more points, each row in the pixels of its ground's scene."""
    world = xy.astype(float)
    for index, rows in members(plan.layout.ground_scene[grounds]):
        points = plan.scenes[index].points_to_world(world[rows].reshape(-1, 2), plan.project.crs)
        world[rows] = points.reshape(-1, *world.shape[1:])
    return world


def _footprints(plan: PatchPlan) -> Shapes:
    corners = plan.bounds[:, [[2, 1], [2, 3], [0, 3], [0, 1]]]
    return np.asarray(shapely.polygons(_in_world(plan, plan.patches.ground, corners)))


def _export_footprints(plan: PatchPlan, target: Path) -> Path:
    from patchwright.export.polygon_file import polygon_file

    fields = {"scene": object, "split": object, "kind": object, "row": np.int64, "col": np.int64}
    with polygon_file(target, "patches", plan.project.crs, fields, multi=False) as writer:
        patches, paths = plan.patches, np.array([str(scene.path) for scene in plan.scenes], object)
        words = {"split": np.array(SPLITS)[patches.split], "kind": np.array(KINDS)[patches.kind]}
        writer.add(_footprints(plan), {"scene": paths[patches.scene], **words, "row": patches.row, "col": patches.col})
    return target


def _is_plan(path: Path) -> bool:
    """Not if the user has added a layer or a field to it."""
    import pyogrio

    try:
        with plain_input(path) as plain:
            if not path.is_file() or not path.stat().st_size:
                return path.is_file()
            return set(pyogrio.list_layers(plain)[:, 0]) == set(_LAYERS) and all(
                _FIELDS.issuperset(pyogrio.read_info(plain, layer=layer)["fields"]) for layer in _LAYERS
            )
    except pyogrio.errors.DataSourceError:
        return False
