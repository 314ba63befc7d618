"""Starting from an earlier model, and keeping what it has seen out of the scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely

from patchwright.errors import PatchwrightError, unreadable
from patchwright.files import replacing
from patchwright.geometry import reproject
from patchwright.labels.classes import class_key
from patchwright.labels.plain_paths import plain_input
from patchwright.learning.card import ModelCard
from patchwright.learning.model import Segmenter
from patchwright.learning.runs import Run
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN
from patchwright.wording import counted

_EARLIER_GROUND = "earlier_ground.wkb"


def adapted(earlier: Segmenter, card: ModelCard, *, source: Path) -> Segmenter:
    """The earlier weights for this card's classes. Those of the same name keep their outputs; others get new ones."""
    old = earlier.card
    if len(old.bands) != len(card.bands):
        raise PatchwrightError(
            source,
            f"takes {counted(len(old.bands), 'band')}, and the project's scenes have {len(card.bands)}",
            "Start from a model with as many bands, or from pretrained weights.",
        )
    model = Segmenter(
        card.model_copy(update={"architecture": old.architecture, "encoder": old.encoder}), pretrained=False
    )
    before = {class_key(name): channel for channel, name in enumerate(old.class_names, 1)}
    shared = {0: 0} | {n: before[key] for n, key in enumerate(map(class_key, card.class_names), 1) if key in before}
    weights, fresh = earlier.state_dict(), model.state_dict()
    for name in (name for name in weights if ".segmentation_head." in name):
        fresh[name][list(shared)] = weights[name][list(shared.values())]
        weights[name] = fresh[name]
    model.load_state_dict(weights)
    return model


def inherited_ground(model: Path, crs: str) -> list[Any]:
    """The training ground of the run that a model file lies in, and of the runs that it came from."""
    run = Run(model.parent)
    if not (path := run.folder / "plan.gpkg").is_file():
        return []
    try:
        with plain_input(path) as plain:
            used = pyogrio.read_dataframe(plain, sql="SELECT DISTINCT scene FROM patches WHERE split = 'train'")
            grounds = pyogrio.read_dataframe(plain, layer="splits", where="split = 'train'")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise unreadable(path, error) from error
    shapes = [*grounds.geometry[grounds["scene"].isin(used["scene"])], *stored_ground(run)]
    return list(reproject(np.array(list(dict.fromkeys(shapes)), object), grounds.crs.to_wkt(), crs))


def store_ground(run: Run, shapes: list[Any]) -> None:
    """The run then needs none of those that it came from."""
    with replacing(run.folder / _EARLIER_GROUND) as partial:
        partial.write_bytes(shapely.GeometryCollection(shapes).wkb)


def stored_ground(run: Run) -> list[Any]:
    path = run.folder / _EARLIER_GROUND
    try:
        return list(shapely.from_wkb(path.read_bytes()).geoms) if path.exists() else []
    except (OSError, shapely.errors.GEOSException) as error:
        raise unreadable(path, error) from error


def held_out_now(plan: PatchPlan, shapes: list[Any]) -> list[Any]:
    held = plan.layout.world_tree.geometries[plan.layout.ground_split != TRAIN]
    touching = shapely.STRtree(held).query(shapes, predicate="intersects")[0] if shapes else []
    return [shapes[index] for index in sorted(set(touching))]
