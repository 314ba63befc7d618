"""Finding scenes whose files have moved."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from affine import Affine

from patchwright.errors import Cancelled, PatchwrightError
from patchwright.files import IMAGE_SUFFIXES, files_below
from patchwright.geometry import UNKNOWN_CRS, same_crs
from patchwright.imagery.scene import Scene, describe_scene
from patchwright.progress import Cancel, OnEvent, Progress
from patchwright.wording import counted, listed


def missing_scenes(scenes: Sequence[Scene]) -> list[Scene]:
    return [scene for scene in scenes if not scene.path.exists()]


def _is_scene(path: Path, scene: Scene) -> bool:
    with suppress(PatchwrightError):
        found = describe_scene(path, bands=scene.bands)
        return (
            (found.width, found.height, found.dtype) == (scene.width, scene.height, scene.dtype)
            and (found.crs == UNKNOWN_CRS or same_crs(found.crs, scene.crs))
            and (~found.file_transform @ scene.file_transform).almost_equals(Affine.identity(), 1e-3)
        )
    return False


def _shared_tail(first: Path, second: Path) -> int:
    pairs = list(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))


def relinked(
    scenes: tuple[Scene, ...], place: Path, *, on_event: OnEvent, cancel: Cancel
) -> tuple[tuple[Scene, ...], str]:
    """The scenes, with the missing ones where they were found, and what came of the search in words."""
    if not (missing := missing_scenes(scenes)):
        return scenes, "No scene is missing."
    found = _find_moved(scenes, place, on_event=on_event, cancel=cancel)
    left = listed(scene.path.name for scene in missing if scene.path not in found)
    if not found:
        raise PatchwrightError(
            place,
            f"has no file with the size, position and data type of {left}",
            "Choose the folder that the imagery has moved to, or a file itself if it has a new name.",
        )
    outcome = f"Relinked {counted(len(found), 'scene')}." + (f" Still missing: {left}." if left else "")
    return tuple(found.get(scene.path, scene) for scene in scenes), outcome


def _find_moved(scenes: Sequence[Scene], place: Path, *, on_event: OnEvent, cancel: Cancel) -> dict[Path, Scene]:
    """The missing scenes that are found in a folder, or at and around a file, by their old paths.

    A file must have the scene's grid. It must have its name too, unless it is the one that was named: imagery of
    another date often shares a grid. Among equals, the one whose folders are named most alike wins.
    """
    if not place.exists():
        raise PatchwrightError(place, "does not exist", "Check the path.")
    missing, taken = missing_scenes(scenes), {scene.path for scene in scenes}
    suffixes = {*IMAGE_SUFFIXES, *(scene.path.suffix.lower() for scene in missing)}
    by_name: dict[str, list[Path]] = {}
    for path in files_below(place if place.is_dir() else place.parent, suffixes):
        by_name.setdefault(path.name, []).append(path)
    found: dict[Path, Scene] = {}
    for done, scene in enumerate(missing):
        if cancel():
            raise Cancelled(place)
        on_event(Progress(f"Looking for {scene.path.name}", done, len(missing)))
        named = [path for path in by_name.get(scene.path.name, []) if path not in taken and _is_scene(path, scene)]
        likeness = [(path == place, _shared_tail(path, scene.path)) for path in named]
        if likeness.count(max(likeness, default=None) or (False, 0)) > 1:
            raise PatchwrightError(
                place, f"holds several files that could be {scene.path.name}", "Choose the right file itself."
            )
        if named:
            found[scene.path] = replace(scene, path=named[likeness.index(max(likeness))])
            taken.add(found[scene.path].path)
    if place.is_file() and place not in taken:
        for scene in [scene for scene in missing if scene.path not in found and _is_scene(place, scene)][:1]:
            found[scene.path] = replace(scene, path=place)
    return found
