"""A run's events as lines to chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from patchwright.progress import Epoch, Event, Started, Step

MEASURES = ("Loss", "IoU", "Validation IoU by class", "Learning rate", "Patches a second", "Memory in GB")
LOSS, IOU, CLASS_IOU, RATE, SPEED, MEMORY = MEASURES


@dataclass(frozen=True)
class Line:
    name: str
    #: Steps and values.
    points: list[tuple[int, float]]
    #: Whether it comes from validations, which are few, as opposed to training steps.
    validated: bool
    #: Of a class.
    colour: str | None = None


def measure(events: Sequence[Event], name: str) -> list[Line]:
    """The lines of one of `MEASURES` that have any points."""

    def line(title: str, kind: type[Step | Epoch], value: Callable[[Any], Any], colour: str | None = None) -> Line:
        points = [
            (event.step, found) for event in events if isinstance(event, kind) and (found := value(event)) is not None
        ]
        return Line(title, points, kind is Epoch, colour)

    def by_class() -> list[Line]:
        classes = next((event.classes for event in events if isinstance(event, Started)), ())
        return [
            line(title, Epoch, lambda e, n=n: e.class_iou[n] if e.class_iou else None, colour)  # type: ignore[misc]
            for n, (title, colour) in enumerate(classes)
        ]

    makers: dict[str, Callable[[], list[Line]]] = {
        LOSS: lambda: [line("training", Step, lambda e: e.loss), line("validation", Epoch, lambda e: e.loss)],
        IOU: lambda: [line("training", Step, lambda e: e.iou), line("validation", Epoch, lambda e: e.iou)],
        CLASS_IOU: by_class,
        RATE: lambda: [line("training", Step, lambda e: e.learning_rate)],
        SPEED: lambda: [line("training", Step, lambda e: e.patches_per_s)],
        MEMORY: lambda: [
            line("training", Step, lambda e: e.memory_bytes and e.memory_bytes / 1e9),
            line("GPU", Step, lambda e: e.gpu_memory_bytes and e.gpu_memory_bytes / 1e9, "#3bceac"),
        ],
    }
    return [one for one in makers[name]() if one.points]
