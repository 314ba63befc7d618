"""Giving a place to images that lack a CRS, or any coordinates."""

from collections.abc import Sequence
from dataclasses import replace

from affine import Affine
from pyproj import CRS
from pyproj.exceptions import CRSError

from patchwright.errors import PatchwrightError
from patchwright.geometry import UNKNOWN_CRS, crs_name, is_known, is_pixels
from patchwright.imagery.scene import PLAIN_PITCH_PX, Scene
from patchwright.wording import counted

_PER_ROW = 64


def _slot(scene: Scene) -> int:
    return int(round(scene.transform.c / PLAIN_PITCH_PX) - _PER_ROW * round(scene.transform.f / PLAIN_PITCH_PX))


def placed(scenes: Sequence[Scene], earlier: Sequence[Scene], crs: str | None = None) -> tuple[list[Scene], list[str]]:
    """The scenes, and what was assumed. `crs` is for those with a world file alone; by default, that of the others.

    A plain image gets a place that none of the `earlier` has had, or else its own again, where its labels still lie.
    """
    try:
        assumed = (
            CRS(crs).to_wkt() if crs else next((one.crs for one in (*earlier, *scenes) if is_known(one.crs)), None)
        )
    except CRSError as error:
        raise PatchwrightError("CRS", f"'{crs}' is not known", "Give a code such as EPSG:4326.") from error
    before = {(one.path, one.width, one.height): _slot(one) for one in earlier if is_pixels(one.crs)}
    free, result, notes = max(map(_slot, (one for one in earlier if is_pixels(one.crs))), default=-1) + 1, [], []
    for scene in scenes:
        if is_pixels(scene.crs):
            slot = before.get((scene.path, scene.width, scene.height), free)
            free += slot == free
            corner = Affine.translation(slot % _PER_ROW * PLAIN_PITCH_PX, -(slot // _PER_ROW) * PLAIN_PITCH_PX)
            result.append(replace(scene, transform=corner @ scene.transform))
        else:
            result.append(replace(scene, crs=assumed) if assumed and scene.crs == UNKNOWN_CRS else scene)
            if not result[-1].pixel_size_m > 0:
                raise PatchwrightError(scene.path, "has coordinates that lie outside that CRS", "Give the right one.")
    if count := sum(is_pixels(scene.crs) for scene in scenes):
        notes.append(f"{counted(count, 'image')} had no georeferencing, so coordinates are pixels.")
    if count := sum(scene.crs == UNKNOWN_CRS for scene in scenes):
        outcome = f"{crs_name(assumed)} was assumed" if assumed else "labels must be in the same coordinates"
        notes += [] if crs else [f"{counted(count, 'image')} had coordinates but no CRS, so {outcome}."]
    return result, notes
