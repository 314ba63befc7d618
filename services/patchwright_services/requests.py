"""The jobs that a child process can do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import patchwright as pw
from patchwright.comparing.comparison import Comparison
from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.variants import Variant
from patchwright.export.spec import ExportSpec
from patchwright.imagery.scene import Scene
from patchwright.learning.runs import Run
from patchwright.learning.spec import MACHINE_FIELDS, Device, TrainSpec
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Cancel, Event, OnEvent, Progress, Result, Saved
from patchwright.settings import Settings


def _plan(project: Path, settings: Settings, on_event: OnEvent) -> pw.PatchPlan:
    """Planning again gives the plan that the window shows."""
    on_event(Progress("Planning"))
    return pw.plan_patches(pw.Project(project), settings.sampling)


@dataclass(frozen=True)
class TrainRequest:
    project: Path
    settings: Settings

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        plan = _plan(self.project, self.settings, on_event)
        on_event(Progress("Loading PyTorch"))
        pw.train(plan, self.settings.training, self.settings.augment, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class ResumeRequest:
    earlier: Run | Comparison
    #: How this machine is to carry it out.
    training: TrainSpec

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        on_event(Progress("Loading PyTorch"))
        machine = {name: getattr(self.training, name) for name in MACHINE_FIELDS}
        if isinstance(self.earlier, Run):
            pw.resume_training(self.earlier, on_event=on_event, cancel=cancel, **machine)
        else:
            pw.resume_comparison(self.earlier, on_event=on_event, cancel=cancel, **machine)


@dataclass(frozen=True)
class CompareRequest:
    project: Path
    settings: Settings
    variants: tuple[Variant, ...]
    spec: CompareSpec

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        pw.compare(pw.Project(self.project), self.variants, self.spec, self.settings, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class DoctorRequest:
    device: Device

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        on_event(pw.diagnose(self.device))


@dataclass(frozen=True)
class ExportRequest:
    project: Path
    settings: Settings
    folder: Path
    spec: ExportSpec = field(default_factory=ExportSpec)

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        plan = _plan(self.project, self.settings, on_event)
        pw.export_patches(plan, self.folder, self.spec, self.settings.augment, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class FileRequest:
    """Write the labels, the plan or a model to one file."""

    project: Path
    settings: Settings
    what: Literal["labels", "plan"] | Path
    path: Path

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        on_event(Progress(f"Writing {self.path.name}"))
        if isinstance(self.what, Path):
            pw.export_onnx(self.what, self.path)
        elif self.what == "plan":
            pw.export_plan(_plan(self.project, self.settings, on_event), self.path)
        else:
            pw.export_labels(pw.Project(self.project), self.path)
        on_event(Saved(self.path))


@dataclass(frozen=True)
class QueueRequest:
    project: Path
    settings: Settings
    threshold: float

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        plan = _plan(self.project, self.settings, on_event)
        pw.find_proposals(plan, threshold=self.threshold, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class PredictRequest:
    """Predict into the project, and then make the review queue."""

    queue: QueueRequest
    model: Path
    spec: PredictSpec
    scenes: tuple[Scene, ...]
    #: A polygon in the project's CRS, or None.
    area: Any

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        def report(event: Event) -> None:
            if not isinstance(event, Result):  # That would end the job.
                on_event(event)

        what: dict[str, Any] = {"scenes": self.scenes, "area": self.area, "streaming": True}
        result = pw.predict_scenes(
            pw.Project(self.queue.project), self.model, self.spec, **what, on_event=report, cancel=cancel
        )
        self.queue.run(report, cancel)
        on_event(result)


@dataclass(frozen=True)
class FolderRequest:
    model: Path
    spec: PredictSpec
    images: Path
    out: Path

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        polygons = self.out / "polygons.gpkg"
        pw.predict(self.model, self.images, self.out, self.spec, polygons=polygons, on_event=on_event, cancel=cancel)


@dataclass(frozen=True)
class SaveRequest:
    project: Path
    spec: PredictSpec
    #: None for all that have a prediction.
    scenes: tuple[Scene, ...] | None
    out: Path | None = None
    polygons: Path | None = None

    def run(self, on_event: OnEvent, cancel: Cancel) -> None:
        what: dict[str, Any] = {"scenes": self.scenes, "polygons": self.polygons}
        pw.save_predictions(pw.Project(self.project), self.out, self.spec, **what, on_event=on_event, cancel=cancel)


Request = (
    TrainRequest
    | ResumeRequest
    | CompareRequest
    | DoctorRequest
    | ExportRequest
    | FileRequest
    | PredictRequest
    | QueueRequest
    | FolderRequest
    | SaveRequest
)
