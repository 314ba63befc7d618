"""A training run's folder. No torch, so the window can reopen runs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from patchwright.errors import PatchwrightError, unreadable, writing
from patchwright.files import LOCK_FILE, PathName, absolute, project_folder, write_text
from patchwright.labels.store import STORE_FILE
from patchwright.learning.history import curves_csv, history
from patchwright.progress import EVENT_JSON, Event, Failed, Started, Trained
from patchwright.project_file import refuse_newer
from patchwright.settings import Settings
from patchwright.wording import listed

_LONGEST_TITLE = 200


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def name(self) -> str:
        """The time at which it began, which never changes."""
        return self.folder.name

    @property
    def best_model(self) -> Path:
        return self.folder / "best.safetensors"

    @property
    def last_model(self) -> Path:
        return self.folder / "last.safetensors"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def store_path(self) -> Path:
        """The project's GeoPackage as it was when the run began."""
        return self.folder / STORE_FILE

    @property
    def _events_path(self) -> Path:
        return self.folder / "events.jsonl"

    @property
    def title(self) -> str:
        with suppress(OSError):
            return " ".join((self.folder / "title.txt").read_text("utf-8-sig", "replace").split()) or self.name
        return self.name

    def rename(self, title: str) -> None:
        """An empty title brings back the name. The folder stays, so that paths to its models keep working."""
        title = " ".join(title.split())
        if len(title) > _LONGEST_TITLE:
            raise PatchwrightError("Run title", f"has more than {_LONGEST_TITLE} characters", "Shorten it.")
        if any(title in (run.title, run.name) for run in list_runs(self.folder.parents[1]) if run != self):
            raise PatchwrightError("Run title", f"'{title}' is that of another run", "Choose another.")
        write_text(self.folder / "title.txt", title + "\n")

    @property
    def settings(self) -> Settings:
        path = self.folder / "settings.json"
        try:
            return Settings.from_json(json.loads(path.read_bytes()))
        except (OSError, ValueError, KeyError, TypeError, PatchwrightError) as error:
            refuse_newer(self.folder)
            raise unreadable(path, error) from error

    def save_settings(self, settings: Settings) -> None:
        write_text(self.folder / "settings.json", json.dumps(settings.as_json(), indent=2) + "\n")

    def record(self, event: Event) -> None:
        if isinstance(event, Trained):
            result = EVENT_JSON.dump_python(event, mode="json")
            write_text(self.folder / "metrics.json", json.dumps(result["metrics"], indent=2) + "\n")
        with writing(self._events_path), self._events_path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            cut_short = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * cut_short + EVENT_JSON.dump_json(event) + b"\n")

    def _recorded(self) -> Iterator[Event]:
        """Less lines that a crash cut short."""
        with suppress(OSError), self._events_path.open("rb") as file:
            for line in file:
                with suppress(ValidationError):
                    yield self._here(EVENT_JSON.validate_json(line))

    def events(self) -> list[Event]:
        """What the run reported, less the steps that were taken again after a crash."""
        return history(self._recorded())

    @property
    def patches(self) -> int:
        """How many it trains on. This reads no further than its first start."""
        return next((event.patches for event in self._recorded() if isinstance(event, Started)), 0)

    @property
    def last_finish(self) -> Trained | None:
        """It may have been given more steps since."""
        return next((e for e in reversed([*self._recorded()]) if isinstance(e, Trained) and not e.stopped), None)

    def _here(self, event: Event) -> Event:
        """The project may have moved since."""
        if isinstance(event, Trained):
            return replace(event, run=self.folder, model=event.model and self.best_model)
        return replace(event, run=self.folder) if event.kind == "started" else event

    @property
    def ending(self) -> Trained | Failed | None:
        """None for a run that was killed, or that is being trained."""
        with suppress(OSError, ValidationError), self._events_path.open("rb") as file:
            *_, line = b"", *file
            if isinstance(event := self._here(EVENT_JSON.validate_json(line)), Trained | Failed):
                return event
        return None

    @property
    def result(self) -> Trained | None:
        """Of a run that finished or was stopped."""
        return ending if isinstance(ending := self.ending, Trained) else None

    @property
    def finish(self) -> Trained | None:
        """Of a run that has taken all its steps."""
        return result if (result := self.result) and not result.stopped else None

    @property
    def is_finished(self) -> bool:
        return self.finish is not None

    @property
    def is_training(self) -> bool:
        try:
            with FileLock(self.folder / LOCK_FILE, timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def save_curves(self, path: PathName) -> None:
        """As CSV, with a row for each step that was reported."""
        write_text(absolute(path), curves_csv(self.events()))


def list_runs(project: PathName) -> list[Run]:
    """Oldest first."""
    return [Run(path.parent) for path in sorted(project_folder(project).glob("runs/*/settings.json"))]


def find_run(project: PathName, name: PathName) -> Run:
    """By its name, its title, or its folder, which may be given from the project's."""
    runs = list_runs(project)
    found = [run for run in runs if str(name) in (run.name, run.title)]
    for place in (project_folder(project) / "runs" / name, project_folder(project) / name, absolute(name)):
        with suppress(OSError):  # A name too long for a path.
            found += [Run(absolute(place))] if (place / "settings.json").is_file() else []
    if not found:
        known = listed(run.title for run in reversed(runs)) or "it has none yet"
        raise PatchwrightError("Run", f"'{name}' is not known", f"Choose one of the project's runs ({known}).")
    return found[0]


def earlier_model(project: Path, name: str) -> Path:
    """A model file, or the best model of a run."""
    if name.endswith(".safetensors"):
        path = next((path for path in (absolute(name), project / name) if path.is_file()), None)
        if path is None:
            raise PatchwrightError(absolute(name), "does not exist", "Check the path.")
        return path
    run = find_run(project, name)
    if not run.best_model.is_file():
        raise PatchwrightError(run.folder, "has no model yet", "Resume it, or choose another run.")
    return run.best_model
