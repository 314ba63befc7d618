"""Checking image files before they join a project."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from patchwright.errors import Cancelled, PatchwrightError
from patchwright.geometry import WGS84, crs_name
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene, describe_scene
from patchwright.imagery.survey import survey
from patchwright.progress import Cancel, OnEvent, Progress
from patchwright.wording import counted


def check_scenes(
    paths: Sequence[Path],
    known: Sequence[Scene],
    *,
    bands: Sequence[int] | None,
    nodata: float | None,
    on_event: OnEvent,
    cancel: Cancel,
) -> tuple[list[Scene], list[str]]:
    """The new scenes, and notes on them. Each is read once, so a damaged file is refused now and not mid-run."""
    present = {scene.path for scene in known}
    scenes = [describe_scene(path, bands=bands, nodata=nodata) for path in paths if path not in present]
    notes = []
    if len(scenes) < len(paths):
        notes.append(f"Skipped {counted(len(paths) - len(scenes), 'scene')} that the project already has.")
    for scene in scenes:
        _require_alike(scene, (known or scenes)[0])
    with Reader() as reader:
        for done, scene in enumerate(scenes):
            if cancel():
                raise Cancelled(scene.path)
            on_event(Progress(f"Reading {scene.path.name}", done, len(scenes)))
            survey(scene, reader, cancel=cancel)
    return scenes, notes


def _require_alike(scene: Scene, first: Scene) -> None:
    if (len(scene.bands), scene.dtype) != (len(first.bands), first.dtype):
        raise PatchwrightError(
            scene.path,
            f"has {counted(len(scene.bands), 'band')} of {scene.dtype}, but {first.path.name} has "
            f"{len(first.bands)} of {first.dtype}, and one model needs the same from every scene",
            "Choose matching bands, convert the file, or use a separate project.",
        )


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
