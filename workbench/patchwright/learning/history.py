"""A run's events as one line of history, and as a table."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

from patchwright.progress import Epoch, Event, Started, Step

_STEP_COLUMNS = ("loss", "iou", "learning_rate", "patches_per_s", "memory_bytes", "gpu_memory_bytes")


def history(events: Iterable[Event]) -> list[Event]:
    """Each start undoes how the run ended before, and all that came after the checkpoint that it goes on from."""
    kept: list[Event] = []
    last_epoch = -1
    for event in events:
        if isinstance(event, Started):
            step = event.resumed_from_step
            kept = [old for old in kept if isinstance(old, Step | Epoch) and old.step <= step]
        elif isinstance(event, Epoch):
            if event.step <= last_epoch:  # The checkpoint came just before this validation.
                kept = [old for old in kept if not (isinstance(old, Epoch) and old.step >= event.step)]
            last_epoch = event.step
        kept.append(event)
    return kept


def curves_csv(events: Sequence[Event]) -> str:
    """A class's name follows a prefix, so no spreadsheet takes it for a formula."""
    classes = [f"val_iou_{name}" for event in events if isinstance(event, Started) for name, _ in event.classes]
    rows: dict[int, dict[str, object]] = defaultdict(dict)
    for event in events:
        if isinstance(event, Step):
            rows[event.step] |= {name: getattr(event, name) for name in _STEP_COLUMNS}
        elif isinstance(event, Epoch):
            rows[event.step] |= {"val_loss": event.loss, "val_iou": event.iou}
            rows[event.step] |= zip(classes, event.class_iou, strict=False)
    text = io.StringIO()
    writer = csv.DictWriter(text, ["step", *_STEP_COLUMNS, "val_loss", "val_iou", *classes], lineterminator="\n")
    writer.writeheader()
    writer.writerows({"step": step} | rows[step] for step in sorted(rows))
    return text.getvalue()
