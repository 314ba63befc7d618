"""Finding the scene that a file without georeferencing belongs to, by their names."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePath

from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene, open_raster
from patchwright.labels.classes import class_key
from patchwright.wording import listed

#: Words that say what a file is, and not which.
_ROLES = re.compile(r"masks?|labels?|labelids|annotations?|gt|seg|noboundary|images?|imgs?|sat|rgb|irrg|rgbir|ortho")
_SPLITS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def _words(name: str) -> tuple[str, ...]:
    """Numbers without their leading zeros."""
    words = re.findall(r"\d+|[^\W\d_]+", class_key(name))
    return tuple(word.lstrip("0") or "0" for word in words if not _ROLES.fullmatch(word))


def _likeness(first: PurePath, second: PurePath) -> tuple[int, int]:
    """How many folders from the end, and then from the root, are named alike but for their roles."""
    ends = ([words for part in path.parts[-2::-1] if (words := _words(part))] for path in (first, second))
    pairs = zip(*ends, strict=False), zip(first.parts, second.parts, strict=False)
    tail, head = (len(list(takewhile(lambda pair: pair[0] == pair[1], some))) for some in pairs)
    return tail, head


def _split(path: PurePath) -> str | None:
    """Data sets number the images of each split alike."""
    return next((_SPLITS[name] for part in path.parts[-2:-5:-1] if (name := part.lower()) in _SPLITS), None)


def require_one_each(subject: Path, claims: Iterable[tuple[PurePath, Scene]]) -> None:
    taken: dict[Path, PurePath] = {}
    for path, scene in claims:
        if (other := taken.setdefault(scene.path, path)) != path:
            cause = f"{other} and {path} would both go with {scene.path}"
            raise PatchwrightError(subject, cause, "Add the other image too, or import one of them at a time.")


class Pairing:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self._scenes = scenes
        self._named: dict[object, list[Scene]] = {}
        for scene in scenes:
            for key in (scene.name, _words(scene.name)):
                self._named.setdefault(key, []).append(scene)

    def find(self, path: PurePath, subject: Path) -> Scene | None:
        """Where names repeat, the folders decide."""
        found = self._named.get(path.stem) or self._named.get(_words(path.stem), [])
        found = [scene for scene in found if len({_split(path), _split(scene.path)} - {None}) < 2]
        scores = [_likeness(path, scene.path) for scene in found]
        best = [scene for scene, score in zip(found, scores, strict=True) if score == max(scores)]
        if len(best) > 1:
            cause = f"{path.name} could belong to any of {listed((scene.path for scene in best), 3)}"
            raise PatchwrightError(subject, cause, "Give them names of their own, or put each beside its image.")
        return best[0] if best else None

    def require(self, path: Path, *, alone: bool) -> Scene:
        """A lone file goes with a lone scene, whatever their names."""
        scene = self.find(path, path) or (self._scenes[0] if alone and len(self._scenes) == 1 else None)
        if scene is None:
            cause = "touches no scene: it cannot be placed by coordinates, and no scene has its name"
            raise PatchwrightError(
                path, cause, f"Name it after its image, such as {self._scenes[0].name}{path.suffix}."
            )
        return scene


def require_size(subject: Path, what: str, width: int, height: int, scene: Scene) -> None:
    with open_raster(scene.path) as file:
        if file.tags().get("EXIF_Orientation", "1") not in ("0", "1"):
            cause = f"{scene.path.name} asks to be shown turned, which some labelling tools obey and others do not"
            raise PatchwrightError(
                subject, cause, "Save the image as it was seen when labelled, with no EXIF orientation."
            )
    if (width, height) != (scene.width, scene.height):
        cause = f"{what} {width} × {height} px, but {scene.path.name} has {scene.width} × {scene.height}"
        raise PatchwrightError(subject, cause, "Use the image that the labels were made on, at the same size.")
