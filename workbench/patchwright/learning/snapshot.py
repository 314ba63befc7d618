"""What a run keeps of its project, so that its plan can be made again whatever is edited later."""

import itertools
import shutil
import time
from dataclasses import replace

import numpy as np

from patchwright.errors import PatchwrightError, writing
from patchwright.export.plan_layers import export_plan
from patchwright.files import PROJECT_FILE
from patchwright.imagery.scene import Scene
from patchwright.labels.store import SPLITS_LAYER, VETOES, transaction
from patchwright.learning.runs import Run
from patchwright.project import Project
from patchwright.project_file import ProjectFile, read_project_file, write_project_file
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import plan_patches
from patchwright.sampling.stored import add_regions
from patchwright.settings import Settings


def begin_run(plan: PatchPlan, settings: Settings) -> Run:
    """Make a run's folder. Its settings come last, and make it a run."""
    runs, stamp = plan.project.folder / "runs", time.strftime("%Y%m%d-%H%M%S")
    with writing(runs):
        runs.mkdir(exist_ok=True)
        for attempt in itertools.count(1):
            run = Run(runs / (stamp if attempt == 1 else f"{stamp}-{attempt}"))
            try:
                run.folder.mkdir()
                break
            except FileExistsError:
                continue
    try:
        _keep_labels(plan, run)
        write_project_file(run.folder, ProjectFile(plan.project.scenes, settings, plan.project.generated))
        export_plan(plan, run.folder / "plan.gpkg")
        run.save_settings(settings)
    except BaseException:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise
    return run


def _keep_labels(plan: PatchPlan, run: Run) -> None:
    """With the split and the vetoes that the plan was made from, which need not be the project's by now."""
    project, layout = plan.project, plan.layout
    project.ledger.copy_to(run.store_path, project.content, source=project.store_path)
    stored = layout.regions[: len(layout.regions) - len(layout.provisional)]
    with transaction(run.store_path, write=True) as store:
        store.remove(SPLITS_LAYER)
        add_regions(store, stored + plan.used(layout.provisional))
        if len(store.read(VETOES)[0]) != len(plan.vetoes):
            store.remove(VETOES)
            store.add(VETOES, [""] * len(plan.vetoes), np.asarray(plan.vetoes))


def is_resumable(run: Run) -> bool:
    return (run.folder / PROJECT_FILE).is_file()


def plan_again(run: Run) -> PatchPlan:
    if not is_resumable(run):
        raise PatchwrightError(
            run.folder, "has no record of its scenes, so it cannot be resumed", "Fine-tune from it, with --start-from."
        )
    project = Project(run.folder)
    if not all(scene.path.exists() for scene in project.scenes):
        present = read_project_file(run.folder.parents[1]).scenes
        project.scenes = tuple(_relinked(scene, present) for scene in project.scenes)
    return plan_patches(project, run.settings.sampling)


def _relinked(scene: Scene, present: tuple[Scene, ...]) -> Scene:
    """The project's scene that is alike but for its path, if there is no doubt which."""
    alike = [other for other in present if replace(other, path=scene.path) == scene]
    alike = [other for other in alike if other.name == scene.name] or alike
    return alike[0] if len(alike) == 1 and not scene.path.exists() else scene
