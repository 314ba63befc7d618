"""Which settings a run goes on with. No torch, so that a refusal is quick."""

from collections.abc import Mapping
from typing import Any

from patchwright.errors import PatchwrightError
from patchwright.learning.runs import Run
from patchwright.learning.spec import MACHINE_FIELDS
from patchwright.settings import FIELDS, Settings


def resumed_settings(run: Run, changes: Mapping[str, Any]) -> Settings:
    """`changes` are by field name. Those that are None, or that repeat the run's own settings, change nothing."""
    old = run.settings
    if unknown := next((name for name in changes if name not in FIELDS), None):
        raise PatchwrightError(unknown, "is not a setting", f"Use one of steps, {', '.join(MACHINE_FIELDS)}.")
    # The run has the earlier model's name where the command had its title or path.
    new = old.overridden({**changes, "start_from": None} if old.training.start_from else changes)
    for group, spec in vars(new).items():
        for name, value in spec.differences(getattr(old, group)).items():
            if name not in ("steps", *MACHINE_FIELDS):
                raise PatchwrightError(
                    FIELDS[name].title or name,
                    f"cannot change to {value} in the middle of a run",
                    "Leave it out, or begin a new run from this one's model with --start-from.",
                )
    return new
