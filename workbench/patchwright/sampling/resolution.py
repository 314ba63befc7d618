"""The working pixel size: one scale for scenes of different resolutions."""

from collections.abc import Sequence

from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene
from patchwright.wording import length

#: Scenes agree when their pixel sizes are within this factor. One zoom level of web tiles varies that much
#: between the equator and 40 degrees of latitude.
_AGREE = 1.3
_MOST_ENLARGEMENT = 8
_LEAST_SIDE_PX = 32


def automatic_pixel_size(scenes: Sequence[Scene]) -> float | None:
    """None where the scenes agree and keep their own pixels, else the coarsest pixel size."""
    sizes = [scene.pixel_size_m for scene in scenes]
    return max(sizes) if sizes and max(sizes) > _AGREE * min(sizes) else None


def at_pixel_size(scene: Scene, size_m: float, remedy: str) -> Scene:
    scale = size_m / scene.pixel_size_m
    if scale < 1 / _MOST_ENLARGEMENT:
        cause = f"has pixels of {length(scene.pixel_size_m)}, far coarser than the pixel size {length(size_m)}"
        raise PatchwrightError(scene.path, cause, remedy)
    # A whole factor averages whole pixels, which is sharper than a factor just beside it.
    return scene.resampled(round(scale) if abs(scale - round(scale)) < 0.03 * scale else scale)


def working_scenes(scenes: Sequence[Scene], pixel_size_m: float | None) -> tuple[Scene, ...]:
    """The scenes on the grids that patches are cut from."""
    target = pixel_size_m or automatic_pixel_size(scenes)
    if target is None:
        return tuple(scenes)
    grids = [at_pixel_size(scene, target, "Choose a larger pixel size, or remove this scene.") for scene in scenes]
    if scenes and all(grid.scale > 1 and min(grid.width, grid.height) < _LEAST_SIDE_PX for grid in grids):
        raise PatchwrightError(
            "Pixel size",
            f"{length(target)} leaves every scene less than {_LEAST_SIDE_PX} px wide",
            f"It is in metres; the imagery's own is {length(scenes[0].pixel_size_m)}.",
        )
    return tuple(grids)
