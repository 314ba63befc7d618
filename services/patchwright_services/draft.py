"""Settings as a window shows them: the stored ones, with the user's latest changes on top."""

from dataclasses import fields
from typing import Any

from patchwright.errors import PatchwrightError
from patchwright.prediction.spec import PredictSpec
from patchwright.project import Project
from patchwright.settings import Settings
from patchwright.spec import Spec
from patchwright.view_spec import ViewSpec

#: New values by group and field.
Changes = dict[tuple[str, str], Any]


def _groups(project: Project) -> dict[str, Any]:
    return vars(project.settings) | {"view": project.view, "prediction": project.prediction}


def _with(spec: Spec, group: str, changes: Changes) -> Spec:
    try:
        return spec.changed(**{name: value for (owner, name), value in changes.items() if owner == group})
    except PatchwrightError:  # Another window's change rules this one out.
        return spec


def store_changes(project: Project, changes: Changes) -> None:
    """Only the changed fields are written, so two windows keep each other's settings."""
    project.reload()
    if changes:
        project.save_settings(**{group: _with(spec, group, changes) for group, spec in _groups(project).items()})  # type: ignore[arg-type]


class Draft:
    def __init__(self, project: Project) -> None:
        self._specs = _groups(project)
        self.unsaved: Changes = {}

    @property
    def settings(self) -> Settings:
        return Settings(*(self._specs[group.name] for group in fields(Settings)))

    @property
    def view(self) -> ViewSpec:
        view: ViewSpec = self._specs["view"]
        return view

    @property
    def prediction(self) -> PredictSpec:
        prediction: PredictSpec = self._specs["prediction"]
        return prediction

    def adjust(self, group: str, changes: dict[str, Any]) -> bool:
        """Whether that changed anything."""
        old = self._specs[group]
        self._specs[group] = old.changed(**changes)
        differences = self._specs[group].differences(old)
        self.unsaved |= {(group, name): value for name, value in differences.items()}
        return bool(differences)

    def follow(self, project: Project, stored: Changes) -> list[str]:
        """Take in the project's settings once these changes are stored, and say which groups are now different."""
        self.unsaved = {key: value for key, value in self.unsaved.items() if (key, value) not in stored.items()}
        old = self._specs
        self._specs = {group: _with(spec, group, self.unsaved) for group, spec in _groups(project).items()}
        return [group for group, spec in old.items() if spec != self._specs[group]]
