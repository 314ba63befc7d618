"""Right angles for the outlines of buildings."""

from typing import Any

from patchwright.labels.tracing import simplified


def squared(shape: Any, tolerance: float) -> Any:
    return simplified(shape, tolerance)
