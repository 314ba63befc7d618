"""Checking image files before they join a project."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely

from patchwright.errors import Cancelled, NoValidPixel, PatchwrightError
from patchwright.geometry import WGS84, crs_name, is_pixels
from patchwright.imagery.gathering import Gathered
from patchwright.imagery.placing import placed
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, data_bands, describe_scene, open_raster
from patchwright.imagery.stacking import share_ground
from patchwright.imagery.survey import glance, survey
from patchwright.progress import Cancel, OnEvent, Progress
from patchwright.wording import counted

MAX_SCENES = 100_000


def check_scenes(
    gathered: Gathered,
    known: Sequence[Scene],
    removed: Sequence[Scene],
    *,
    bands: Sequence[int] | None,
    nodata: float | None,
    crs: str | None,
    hurry: bool,
    on_event: OnEvent,
    cancel: Cancel,
) -> list[Scene]:
    """The new scenes; what else there is to say goes to `gathered`. Bands and nodata are by default the project's."""
    present = {scene.path for scene in known}
    paths = [path for path in gathered.files if path not in present]
    if len(paths) < len(gathered.files):
        gathered.notes.append(
            f"Skipped {counted(len(gathered.files) - len(paths), 'scene')} that the project already has."
        )
    if len(known) + len(paths) > MAX_SCENES:
        raise PatchwrightError(
            paths[-1].parent, f"would make more than {MAX_SCENES:,} scenes", "Join tiles into a VRT."
        )
    like = known[0] if known and known[0].path.exists() else None
    count = like and len(data_bands(like.path))

    def describe(path: Path) -> Scene:
        if like and count == len(data_bands(path)):
            with suppress(PatchwrightError):
                return describe_scene(path, bands=bands or like.bands, nodata=like.nodata if nodata is None else nodata)
        return describe_scene(path, bands=bands, nodata=nodata)

    scenes = without_plain(gathered, list(map(describe, paths)), known)
    scenes, notes = placed(scenes, (*known, *removed), crs)
    gathered.notes += notes
    if any(len(one.bands) == 1 and share_ground(one, other) for one, other in pairwise(scenes)):
        gathered.notes.append(
            "Some are single bands of one ground: --stack, or Data > Add bands as one scene, joins them."
        )
    _require_alike([*known[:1], *scenes])
    empty = _survey_all(scenes, spare=gathered.found, hurry=hurry, on_event=on_event, cancel=cancel)
    gathered.skip(empty, "with no valid pixel")
    return [scene for scene in scenes if scene.path not in empty]


def with_bands(
    known: Sequence[Scene], bands: Sequence[int] | None, nodata: float | None, *, on_event: OnEvent, cancel: Cancel
) -> tuple[Scene, ...]:
    """The same scenes with other bands and another nodata value, checked as new ones are."""
    scenes = []
    for old in known:
        new = describe_scene(old.path, bands=bands, nodata=nodata)
        scenes.append(replace(old, bands=new.bands, dtype=new.dtype, nodata=new.nodata))
    _require_alike(scenes)
    _survey_all(scenes, on_event=on_event, cancel=cancel)
    return tuple(scenes)


def without_plain(gathered: Gathered, scenes: list[Scene], known: Sequence[Scene] = ()) -> list[Scene]:
    """A folder of maps often holds previews too."""
    if any(not is_pixels(scene.crs) for scene in (*known, *scenes)):
        gathered.skip({one.path for one in scenes if is_pixels(one.crs)} & gathered.found, "with no georeferencing")
    kept = set(gathered.files)
    return [scene for scene in scenes if scene.path in kept]


def _survey_all(
    scenes: Sequence[Scene], *, spare: Collection[Path] = (), hurry: bool = False, on_event: OnEvent, cancel: Cancel
) -> set[Path]:
    """Read each once, so that a damaged file is refused now and not mid-run. Gives the empty ones of `spare`."""
    empty: set[Path] = set()
    with Reader() as reader:
        for done, scene in enumerate(scenes):
            if cancel():
                raise Cancelled(scene.path)
            on_event(Progress(f"Reading {scene.path.name}", done, len(scenes)))
            try:
                glance(scene, reader) if hurry else survey(scene, reader, on_event=on_event, cancel=cancel)
            except NoValidPixel:
                empty.add(scene.path)
                if scene.path not in spare or len(empty) == len(scenes):
                    raise
    return empty


def _scaling(scene: Scene) -> list[tuple[float, float]]:
    with open_raster(scene.path) as file:
        return [(file.scales[band - 1], file.offsets[band - 1]) for band in scene.bands]


def _require_alike(scenes: Sequence[Scene]) -> None:
    """One model needs the same from every scene."""
    scaling = next((_scaling(scene) for scene in scenes if scene.path.exists()), None)
    for scene in scenes[1:]:
        first = scenes[0]
        if is_pixels(scene.crs) != is_pixels(first.crs):
            has, lacks = (first, scene) if is_pixels(scene.crs) else (scene, first)
            cause = f"is not georeferenced, but {has.path.name} is"
            raise PatchwrightError(lacks.path, cause, "Georeference it in a GIS, or use a separate project.")
        if (len(scene.bands), scene.dtype) != (len(first.bands), first.dtype):
            raise PatchwrightError(
                scene.path,
                f"has {counted(len(scene.bands), 'band')} of {scene.dtype}, but {first.path.name} has "
                f"{len(first.bands)} of {first.dtype}, and one model needs the same from every scene",
                "Choose matching bands, convert the file, or use a separate project.",
            )
        # A file that states none may have lost its tags, so only two that are stated can disagree.
        own = _scaling(scene)
        if scaling and not np.allclose(own, scaling) and all(set(one) != {(1, 0)} for one in (own, scaling)):
            cause = f"has another scale or offset than {first.path.name}, so equal values mean different things"
            raise PatchwrightError(scene.path, cause, "Apply them to all files, as gdal_translate -unscale does.")


def label_crs(scenes: Sequence[Scene], preferred: str) -> str:
    """The CRS to store labels in: `preferred` if it can express every scene, else longitude and latitude."""
    for crs in (preferred, WGS84):
        misfit = next((scene for scene in scenes if not _survives(scene, crs)), None)
        if misfit is None:
            return crs
    assert misfit is not None
    raise PatchwrightError(
        misfit.path,
        f"is in {crs_name(misfit.crs)}, which cannot be related to the other scenes",
        "Reproject it, or use a separate project.",
    )


def _survives(scene: Scene, crs: str) -> bool:
    """Whether the scene's corners come back from that CRS, around a footprint that is still one polygon."""
    footprint = scene.footprint(crs)
    if not np.isfinite(shapely.get_coordinates(footprint)).all() or not footprint.is_valid:
        return False
    return bool(np.allclose(scene.to_pixels(footprint, crs).bounds, scene.outline.bounds, rtol=0, atol=0.01))
