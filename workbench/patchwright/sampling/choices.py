"""The user's own say in sampling: moving ground to another split, and vetoing background."""

from typing import Any

import numpy as np
import shapely

from patchwright.errors import PatchwrightError
from patchwright.geometry import parts_of, reproject
from patchwright.labels.schema import SPLITS_LAYER, VETOES
from patchwright.labels.store import transaction
from patchwright.learning.runs import Run, list_runs
from patchwright.project import Project
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.regions import Regions, regions_from
from patchwright.sampling.spec import BACKGROUND_PATCH, SPLITS
from patchwright.sampling.stored import add_regions, extend_split, read_regions


def _split_index(split: str) -> int:
    if split not in SPLITS:
        raise PatchwrightError("Split", f"'{split}' is not known", f"Choose one of {', '.join(SPLITS)}.")
    return SPLITS.index(split)


def region_at(plan: PatchPlan, point: Any) -> tuple[Any, str] | None:
    """The connected region that holds a point of the project's CRS, and its split."""
    regions = plan.layout.regions
    for row in regions.tree.query(point, predicate="intersects"):
        parts = parts_of(regions.shapes[row])
        return parts[shapely.intersects(parts, point)][0], SPLITS[regions.splits[row]]
    return None


def assign_split(plan: PatchPlan, shape: Any, split: str) -> None:
    """Move the ground within a polygon of the project's CRS to "train", "val" or "test", and store that."""
    project, index, provisional = plan.project, _split_index(split), plan.layout.provisional
    plan.require_own_split()
    extend_split(project, provisional[provisional.tree.query(shape, predicate="intersects")])
    with transaction(project.store_path, write=True) as store:
        ids, regions = read_regions(store, project.store_path)
        rows = np.sort(regions.tree.query(shape, predicate="intersects"))
        touched = regions[rows]
        rest = zip(shapely.difference(touched.shapes, shape), touched.splits.tolist(), strict=True)
        moved = shapely.intersection(shapely.union_all(touched.shapes), shape)
        store.remove(SPLITS_LAYER, ids[rows].tolist())
        add_regions(store, regions_from([*rest, (moved, index)]))


def runs_affected(project: Project, shape: Any, split: str) -> list[Run]:
    """The runs that had some of this ground in another split: their scores stop being comparable with new ones."""
    affected = []
    for run in list_runs(project.folder):
        if run.store_path.exists():
            with transaction(run.store_path) as store:
                regions: Regions = read_regions(store, run.store_path)[1]
                other = reproject(
                    regions.shapes[regions.splits != _split_index(split)], store.schema.crs(), project.crs
                )
            if shapely.area(shapely.intersection(other, shape)).sum() > 1e-6 * shape.area:
                affected.append(run)
    return affected


def veto_background(plan: PatchPlan, index: int) -> None:
    """Never use the ground under this background patch as background again; the next plan picks another."""
    if plan.patches.kind[index] != BACKGROUND_PATCH:
        raise PatchwrightError(f"Patch {index}", "is not a background patch", "Only background patches can be vetoed.")
    scene = plan.scenes[plan.patches.scene[index]]
    footprint = scene.to_world(shapely.box(*plan.bounds[index]), plan.project.crs)
    with transaction(plan.project.store_path, write=True) as store:
        store.add(VETOES, [scene.name], np.array([footprint], object))


def undo_veto(project: Project) -> None:
    """Take back the latest veto."""
    with transaction(project.store_path, write=True) as store:
        store.remove(VETOES, store.read(VETOES)[0][-1:].tolist())
