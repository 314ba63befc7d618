"""Starting from an earlier model, and keeping what it has seen out of the scores."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pyogrio
import shapely

from patchwright.errors import PatchwrightError
from patchwright.files import absolute
from patchwright.geometry import reproject
from patchwright.labels.classes import class_key
from patchwright.labels.plain_paths import plain_input
from patchwright.learning.model import ModelCard, Segmenter
from patchwright.learning.runs import Run, find_run
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import TRAIN
from patchwright.wording import counted


def earlier_model(project: Path, name: str) -> Path:
    """A model file, or the best model of a run."""
    if name.endswith(".safetensors"):
        path = next((path for path in (absolute(name), project / name) if path.is_file()), None)
        if path is None:
            raise PatchwrightError(absolute(name), "does not exist", "Check the path.")
        return path
    run = find_run(project, name)
    if not run.best_model.is_file():
        raise PatchwrightError(run.folder, "has no model yet", "Resume it, or start from another run.")
    return run.best_model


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


def seen_ground(plan: PatchPlan, project: Path, start_from: str | None) -> list[Any]:
    """Where the runs that a model comes from had their training ground, as far as the plan holds it out."""
    shapes: list[Any] = []
    visited = set()
    with suppress(PatchwrightError):  # The line ends at a run that is gone, or at a model that has left its run.
        while start_from and (run := Run(earlier_model(project, start_from).parent)) not in visited:
            visited.add(run)
            start_from, project = run.settings.training.start_from, run.folder.parents[1]
            shapes += _training_ground(run, plan.project.crs)
    held = plan.layout.world_tree.geometries[plan.layout.ground_split != TRAIN]
    touching = shapely.STRtree(held).query(shapes, predicate="intersects")[0] if shapes else []
    return [shapes[index] for index in sorted(set(touching))]


def _training_ground(run: Run, crs: str) -> list[Any]:
    if not (path := run.folder / "plan.gpkg").is_file():
        return []
    with plain_input(path) as plain:
        used = pyogrio.read_dataframe(plain, sql="SELECT DISTINCT scene FROM patches WHERE split = 'train'")["scene"]
        grounds = pyogrio.read_dataframe(plain, layer="splits", where="split = 'train'")
    shapes = grounds.geometry[grounds["scene"].isin(used)].to_numpy()
    return list(reproject(shapes, grounds.crs.to_wkt(), crs))
