"""What the command line prints. Results go to standard output; progress and notices to standard error."""

import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars

from patchwright.processes import STOP_SIGNALS
from patchwright.progress import (
    EVENT_JSON,
    Cancel,
    Epoch,
    Event,
    Notice,
    OnEvent,
    Progress,
    Result,
    Started,
    Step,
    Trial,
)
from patchwright.wording import counted, duration, ratio


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def result_json(result: Result) -> Any:
    return EVENT_JSON.dump_python(result, mode="json", exclude={"kind"})


def print_result(result: Result, lines: list[str], *, as_json: bool) -> None:
    if as_json:
        print_json(result_json(result))
    else:
        print("\n".join(lines))


def aligned(rows: list[list[str]]) -> list[str]:
    """As columns: the first to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]) for name, *cells in rows]


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def reporting() -> Iterator[OnEvent]:
    """Prints events as lines, under which a terminal also gets a progress bar."""
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bars = Bars(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    task, steps = bars.add_task("", total=None), 0

    def show(event: Event) -> None:
        nonlocal steps
        match event:
            case Progress():
                bars.update(task, description=event.task, completed=event.done, total=event.total or None)
            case Notice():
                tell(event.text)
            case Trial():
                tell(f"Comparison {event.comparison.name}, run {event}")
            case Started():
                steps = event.steps
                tell(f"Training on {event.device}: {counted(steps, 'step')} over {event.patches:,} patches.")
                if event.run:
                    resumed = f", from step {event.resumed_from_step:,}" if event.resumed_from_step else ""
                    tell(f"Run {event.run.name}{resumed}.")
            case Step():
                left = "" if event.seconds_left is None else f", {duration(event.seconds_left)} left"
                text = f"step {event.step:,} of {steps:,}, loss {event.loss:.3f}{left}"
                bars.update(task, description=text, completed=event.step, total=steps)
            case Epoch():
                best = " (best so far)" if event.best else ""
                tell(f"Step {event.step:,}: validation loss {event.loss:.3f}, IoU {ratio(event.iou)}{best}")

    with bars:
        yield show


@contextmanager
def interruptible() -> Iterator[Cancel]:
    """The first Ctrl+C asks the work to end in good order; the second interrupts it."""
    asked = threading.Event()

    def ask(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    heeded = [n for n in STOP_SIGNALS if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]  # As by nohup.
    before = {number: signal.signal(number, ask) for number in heeded}
    try:
        yield asked.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
