"""What long operations report while they run, and how they are asked to end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from patchwright.comparing.outcome import Summary
from patchwright.labels.label_class import LabelClass
from patchwright.metrics import Metrics


@dataclass(frozen=True)
class Progress:
    task: str
    done: int = 0
    #: 0 where the amount of work is not known.
    total: int = 0
    kind: Literal["progress"] = "progress"


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Literal["notice"] = "notice"


@dataclass(frozen=True)
class Started:
    """Training has its model and its device."""

    device: str
    steps: int
    patches: int
    kind: Literal["started"] = "started"
    run: Path | None = None
    resumed_from_step: int = 0
    #: The name and colour of each class, in the order of `Epoch.class_iou`.
    classes: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Step:
    """Loss and IoU of the training batches since the last such event."""

    step: int
    loss: float
    iou: float | None
    patches_per_s: float
    seconds_left: float | None
    kind: Literal["step"] = "step"
    learning_rate: float | None = None
    #: Of the leading process, at the fullest moment of the step.
    memory_bytes: int | None = None
    gpu_memory_bytes: int | None = None


@dataclass(frozen=True)
class Epoch:
    """The score on validation ground after a stretch of steps."""

    step: int
    loss: float
    iou: float | None
    best: bool
    kind: Literal["epoch"] = "epoch"
    class_iou: tuple[float | None, ...] = ()


@dataclass(frozen=True)
class Glimpsed:
    """The run's folder has new predictions of a few patches."""

    step: int
    kind: Literal["glimpsed"] = "glimpsed"


@dataclass(frozen=True)
class Trained:
    """The end of a training run, and what `train` returns."""

    run: Path
    #: None when the run was stopped before its first step.
    model: Path | None
    device: str
    steps: int
    seconds: float
    stopped: bool
    #: None with no held-out ground.
    metrics: Metrics | None
    resumed_from_step: int = 0
    kind: Literal["trained"] = "trained"
    peak_memory_bytes: int | None = None
    peak_gpu_bytes: int | None = None


@dataclass(frozen=True)
class Trial:
    """A comparison begins one of its runs, whose events follow."""

    comparison: Path
    variant: str
    seed: int
    #: Counted from 1.
    number: int
    total: int
    kind: Literal["trial"] = "trial"

    def __str__(self) -> str:
        return f"{self.number} of {self.total}: {self.variant}, seed {self.seed}"


@dataclass(frozen=True)
class Compared:
    """The end of a sitting of a comparison, and what `compare` returns."""

    comparison: Path
    report: Path
    summary: Summary
    seconds: float
    kind: Literal["compared"] = "compared"


@dataclass(frozen=True)
class Exported:
    """The end of an export, and what `export_patches` returns."""

    folder: Path
    manifest: Path
    patches: int
    by_split: dict[str, int]
    seconds: float
    kind: Literal["exported"] = "exported"
    #: Augmented samples, which are not among the patches.
    copies: int = 0
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Saved:
    """The end of writing one file."""

    path: Path
    kind: Literal["saved"] = "saved"


@dataclass(frozen=True)
class Streamed:
    """A finished piece of a scene's prediction, thinned out for the map."""

    scene: Path
    classes: tuple[LabelClass, ...]
    #: Of all that is being predicted, in the scene's pixels; a preview of it takes every `step`th of them.
    bounds: tuple[int, int, int, int]
    step: int
    #: Column, row, width and height in that preview.
    window: tuple[int, int, int, int]
    #: As `Evidence.planes`.
    planes: bytes = field(repr=False)
    kind: Literal["streamed"] = "streamed"


@dataclass(frozen=True)
class Predicted:
    """The end of a prediction, or of saving one."""

    #: None where nothing had to be predicted.
    device: str | None
    scenes: int
    pixels: int
    seconds: float
    #: The class rasters that were written, one for each scene.
    rasters: tuple[Path, ...] = ()
    probabilities: tuple[Path, ...] = ()
    polygons: Path | None = None
    #: How many polygons that file has.
    objects: int | None = None
    warnings: tuple[str, ...] = ()
    kind: Literal["predicted"] = "predicted"


@dataclass(frozen=True)
class Queued:
    """The project has a new review queue."""

    entries: int
    kind: Literal["queued"] = "queued"


@dataclass(frozen=True)
class Failed:
    message: str
    cancelled: bool = False
    kind: Literal["failed"] = "failed"
    #: Whether it could go ahead from random weights.
    lacks_weights: bool = False


@dataclass(frozen=True)
class Diagnosis:
    """What this computer can train on."""

    #: Names and values.
    facts: tuple[tuple[str, str], ...]
    verdict: str
    #: False if it has a GPU that cannot be used, or if the trial failed.
    healthy: bool
    kind: Literal["diagnosis"] = "diagnosis"


#: What an operation ends with.
Result = Trained | Compared | Exported | Saved | Predicted | Queued | Diagnosis
Event = Progress | Notice | Trial | Started | Step | Epoch | Glimpsed | Streamed | Failed | Result
OnEvent = Callable[[Event], None]
#: Asked often; the operation ends soon after it returns True.
Cancel = Callable[[], bool]

EVENT_JSON: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def ignore(_: Event) -> None:
    """The default `on_event`."""


def never() -> bool:
    """The default `cancel`."""
    return False
