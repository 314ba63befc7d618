"""What a run keeps of its project, so that its plan can be made again whatever is edited later."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from patchwright.errors import PatchwrightError
from patchwright.export.plan_layers import write_layers
from patchwright.files import COMPARISONS, PROJECT_FILE, stamped_folder
from patchwright.imagery.scene import Scene
from patchwright.labels.content import Content
from patchwright.labels.schema import SPLITS_LAYER, VETOES
from patchwright.labels.store import STORE_FILE, transaction
from patchwright.learning.runs import Run
from patchwright.project import Project
from patchwright.project_file import ProjectFile, read_project_file, write_project_file
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.planner import plan_patches
from patchwright.sampling.regions import Regions
from patchwright.sampling.stored import add_regions
from patchwright.settings import Settings


def begin_run(plan: PatchPlan, settings: Settings) -> Run:
    """Make a run's folder. Its settings come last, and make it a run."""
    provisional, run = plan.used(plan.layout.provisional), Run(stamped_folder(plan.project.folder / "runs"))
    try:
        freeze(plan, run.folder, settings, content=plan.project.content, provisional=provisional)
        write_layers(plan, run.folder / "plan.gpkg", ("patches", "splits"), indexed=False)
        run.save_settings(settings)
    except BaseException:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise
    return run


def freeze(plan: PatchPlan, folder: Path, settings: Settings, *, content: Content, provisional: Regions) -> None:
    """Make a folder a project, with the split and the vetoes of the plan, which need not be its project's by now."""
    project, layout = plan.project, plan.layout
    project.ledger.copy_to(folder / STORE_FILE, content, source=project.store_path)
    stored = layout.regions[: len(layout.regions) - len(layout.provisional)]
    with transaction(folder / STORE_FILE, write=True) as store:
        store.remove(SPLITS_LAYER)
        add_regions(store, stored + provisional)
        if len(store.read(VETOES)[0]) != len(plan.vetoes):
            store.remove(VETOES)
            store.add(VETOES, [""] * len(plan.vetoes), np.asarray(plan.vetoes))
    write_project_file(folder, ProjectFile(project.scenes, settings, project.generated, project.view))


def reopened(folder: Path, origin: Path) -> Project:
    """A frozen project. Imagery that has moved is taken from where the project that it came from has it now."""
    project = Project(folder)
    if not all(scene.path.exists() for scene in project.scenes):
        present = read_project_file(origin).scenes
        project.scenes = tuple(_relinked(scene, present) for scene in project.scenes)
    return project


def is_resumable(run: Run) -> bool:
    return (run.folder / PROJECT_FILE).is_file()


def plan_again(run: Run) -> PatchPlan:
    if not is_resumable(run):
        raise PatchwrightError(
            run.folder, "has no record of its scenes, so it cannot be resumed", "Fine-tune from it, with --start-from."
        )
    origin = run.folder.parents[1]
    if origin.match(f"{COMPARISONS}/*/seed-*"):  # That is a frozen one itself.
        origin = origin.parents[2]
    return plan_patches(reopened(run.folder, origin), run.settings.sampling)


def _relinked(scene: Scene, present: tuple[Scene, ...]) -> Scene:
    """The project's scene that is alike but for its path, if there is no doubt which."""
    alike = [other for other in present if replace(other, path=scene.path) == scene]
    alike = [other for other in alike if other.name == scene.name] or alike
    return alike[0] if len(alike) == 1 and not scene.path.exists() else scene
