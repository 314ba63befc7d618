"""A training run's folder. No torch, so the window can reopen runs."""

import itertools
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from patchwright.errors import writing
from patchwright.export.plan_layers import export_plan
from patchwright.files import write_text
from patchwright.labels.store import STORE_FILE
from patchwright.progress import EVENT_JSON, Event, Trained
from patchwright.project_file import Settings
from patchwright.sampling.plan import PatchPlan


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def best_model(self) -> Path:
        return self.folder / "best.safetensors"

    @property
    def last_model(self) -> Path:
        return self.folder / "last.safetensors"

    @property
    def store_path(self) -> Path:
        """The project's GeoPackage as it was when the run began."""
        return self.folder / STORE_FILE

    def record(self, event: Event) -> None:
        path = self.folder / "events.jsonl"
        with writing(path), path.open("ab") as file:
            file.write(EVENT_JSON.dump_json(event) + b"\n")
        if isinstance(event, Trained):
            result = EVENT_JSON.dump_python(event, mode="json")
            write_text(self.folder / "metrics.json", json.dumps(result["metrics"], indent=2) + "\n")

    def events(self) -> list[Event]:
        """What the run reported, up to a line that a crash cut short."""
        events: list[Event] = []
        try:
            for line in (self.folder / "events.jsonl").read_bytes().splitlines():
                event = EVENT_JSON.validate_json(line)
                if isinstance(event, Trained):  # The project may have moved since.
                    event = replace(event, run=self.folder, model=event.model and self.best_model)
                events.append(event)
        except (OSError, ValidationError):
            pass
        return events


def list_runs(project_folder: Path) -> list[Run]:
    """Oldest first."""
    return [Run(path.parent) for path in sorted(project_folder.glob("runs/*/settings.json"))]


def begin_run(plan: PatchPlan, settings: Settings) -> Run:
    """Make a run's folder, with all that is needed to repeat it."""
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
    plan.project.ledger.copy_to(run.store_path, plan.project.content, source=plan.project.store_path)
    export_plan(plan, run.folder / "plan.gpkg")
    write_text(run.folder / "settings.json", json.dumps(settings.as_json(), indent=2) + "\n")
    return run
