"""A pixel size and a patch size that suit the objects."""

from dataclasses import dataclass

import numpy as np

from patchwright.errors import PatchwrightError
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.resolution import automatic_pixel_size
from patchwright.wording import length

#: Coarser pixels train faster and show more context, as long as small and typical objects stay this long.
_SMALL_PX, _TYPICAL_PX = 12, 32
#: Land cover is large and still has fine edges, so the objects' size alone must not blur it without end.
_MOST_COARSENING = 8
_PATCH_SIZES = (64, 128, 256, 512)


@dataclass(frozen=True)
class Suggestion:
    #: None to keep the default.
    pixel_size_m: float | None
    patch_size_px: int
    reason: str


def suggest_sizes(plan: PatchPlan) -> Suggestion:
    """The coarsest whole multiple of the pixel size that keeps objects clear, and a patch that holds 19 in 20."""
    pieces, scenes = plan.layout.pieces, plan.project.scenes
    if not len(pieces):
        raise PatchwrightError(plan.project.folder, "has no labels on its imagery", "Import polygons first.")
    sizes = np.array([scene.pixel_size_m for scene in plan.scenes])[plan.layout.ground_scene[pieces.ground]]
    lengths = ((pieces.label_box[:, 2:] - pieces.label_box[:, :2]).max(axis=1) * sizes)[pieces.part == 0]
    small, typical, large = np.percentile(lengths, [10, 50, 95]).tolist()
    base = automatic_pixel_size(scenes) or float(np.median([scene.pixel_size_m for scene in scenes]))
    room = float(np.median([min(scene.width, scene.height) * scene.pixel_size_m for scene in scenes]))
    coarsest = min(small / _SMALL_PX, typical / _TYPICAL_PX, room / 256)
    factor = int(np.clip(coarsest / base, 1, _MOST_COARSENING))
    pixel = float(f"{base * factor:.3g}")
    possible = [size for size in _PATCH_SIZES if size * pixel <= room] or [_PATCH_SIZES[0]]
    patch = next((size for size in possible if size >= 128 and size * pixel >= 1.1 * large), possible[-1])
    ground = f", which is {length(typical)} at {length(pixel)}" * bool(scenes[0].file_crs)
    reason = (
        f"A typical object is {typical / pixel:.0f} px long{ground}. "
        f"Patches of {patch} px are large enough for {np.mean(lengths <= patch * pixel):.0%} of the objects."
    )
    return Suggestion(pixel if factor > 1 else None, patch, reason)
