"""`project.json`: the format version, the scenes and the settings."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from affine import Affine
from pydantic import BaseModel, ValidationError

from patchwright.errors import Damaged, PatchwrightError, require_format
from patchwright.files import PROJECT_FILE, write_text
from patchwright.imagery.scene import Scene
from patchwright.prediction.spec import PredictSpec
from patchwright.settings import Settings
from patchwright.view_spec import ViewSpec

FORMAT_VERSION = 4


@dataclass(frozen=True)
class ProjectFile:
    scenes: tuple[Scene, ...] = ()
    settings: Settings = field(default_factory=Settings)
    #: True for the demo, whose imagery and labels show no real place.
    generated: bool = False
    view: ViewSpec = field(default_factory=ViewSpec)
    #: Of the file that this was read from.
    format_version: int = FORMAT_VERSION
    prediction: PredictSpec = field(default_factory=PredictSpec)
    #: Plain images that were removed. Their labels stay, so no other image may take their place.
    removed: tuple[Scene, ...] = ()


class _StoredScene(BaseModel):
    #: Relative, so that a project can move with its imagery.
    path: str
    #: Tried next, so that a project can move without it.
    absolute_path: str
    crs: str
    transform: tuple[float, float, float, float, float, float]
    width: int
    height: int
    bands: tuple[int, ...]
    dtype: str
    nodata: float | None

    def scene(self, folder: Path) -> Scene:
        places = [(folder / self.path).resolve(), Path(self.absolute_path)]
        path = next((place for place in places if place.exists()), places[0])
        return Scene(
            path, self.crs, Affine(*self.transform), self.width, self.height, self.bands, self.dtype, self.nodata
        )


def _stored(scene: Scene, folder: Path) -> dict[str, Any]:
    same_drive = scene.path.anchor == folder.anchor
    path = Path(os.path.relpath(scene.path, folder)) if same_drive else scene.path
    values = vars(scene) | {
        "path": path.as_posix(),
        "absolute_path": str(scene.path),
        "transform": tuple(scene.transform)[:6],
    }
    return _StoredScene(**values).model_dump(mode="json")


def read_project_file(folder: Path) -> ProjectFile:
    path = folder / PROJECT_FILE
    if not path.is_file():
        if any(folder.glob(f"backups/*/{PROJECT_FILE}")):
            raise Damaged(path, "is missing")
        raise PatchwrightError(
            folder, f"is not a project: it has no {PROJECT_FILE}", "Check the path, or create a project there."
        )
    try:
        data = json.loads(path.read_bytes())
        require_format(path, version := data["format_version"], FORMAT_VERSION)
        scenes: Sequence[_StoredScene] = [_StoredScene.model_validate(scene) for scene in data["scenes"]]
        try:
            settings = Settings.from_json(data)
            view, prediction = ViewSpec(**data.get("view", {})), PredictSpec(**data.get("prediction", {}))
        except PatchwrightError as error:
            raise PatchwrightError(path, f"{error.subject}: {error.cause}", error.remedy) from error
        placed = tuple(scene.scene(folder) for scene in scenes)
        removed = tuple(_StoredScene.model_validate(one).scene(folder) for one in data.get("removed_scenes", ()))
        return ProjectFile(placed, settings, bool(data["generated"]), view, version, prediction, removed)
    except (OSError, ValueError, KeyError, TypeError) as error:
        detail = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
        raise Damaged(path, f"cannot be read ({detail})") from error


def refuse_newer(folder: Path) -> None:
    """For a folder whose other files cannot be read: its `project.json`, if it has one, may tell why."""
    path = folder / PROJECT_FILE
    with suppress(OSError, ValueError, KeyError, TypeError):
        require_format(path, json.loads(path.read_bytes())["format_version"], FORMAT_VERSION)


def write_project_file(folder: Path, contents: ProjectFile) -> None:
    data = {
        "format_version": FORMAT_VERSION,
        "generated": contents.generated,
        **contents.settings.as_json(),
        "prediction": contents.prediction.model_dump(mode="json"),
        "view": contents.view.model_dump(mode="json"),
        "scenes": [_stored(scene, folder) for scene in contents.scenes],
        "removed_scenes": [_stored(scene, folder) for scene in contents.removed],
    }
    write_text(folder / PROJECT_FILE, json.dumps(data, indent=2, ensure_ascii=False) + "\n")
