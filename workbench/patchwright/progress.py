"""What long operations report while they run, and how they are asked to end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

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
class Exported:
    """The end of an export, and what `export_patches` returns."""

    folder: Path
    manifest: Path
    patches: int
    by_split: dict[str, int]
    seconds: float
    kind: Literal["exported"] = "exported"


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


Event = Progress | Notice | Started | Step | Epoch | Glimpsed | Trained | Exported | Failed | Diagnosis
OnEvent = Callable[[Event], None]
#: Asked often; the operation ends soon after it returns True.
Cancel = Callable[[], bool]

EVENT_JSON: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def ignore(_: Event) -> None:
    """The default `on_event`."""


def never() -> bool:
    """The default `cancel`."""
    return False
