"""Recipes: named values for the sampling, augmentation and training settings that make them up."""

from typing import Any

from patchwright.errors import PatchwrightError
from patchwright.project_file import Settings

_PAPER: dict[str, dict[str, Any]] = {
    "sampling": {"strategy": "object", "keep_whole": False, "boundary_anchors": False},
    "augment": {"p_mosaic": 0, "p_paste": 0, "flips": False, "colour_jitter": 0},
    "training": {
        "architecture": "unet",
        "encoder": "resnet18",
        "schedule": "plateau",
        "learning_rate": 2e-4,
        "batch_size": 32,
        "doubt": False,
    },
}
#: For each preset, the fields that it sets in each group of settings. All presets set the same fields.
PRESETS = {
    "default": {
        group: {name: getattr(getattr(Settings(), group), name) for name in fields} for group, fields in _PAPER.items()
    },
    "paper-unet": _PAPER,
    "paper-deeplab": _PAPER
    | {"training": _PAPER["training"] | {"architecture": "deeplabv3plus", "encoder": "resnet50"}},
}


def with_preset(settings: Settings, name: str) -> Settings:
    """Sizes, the seed, the split and the number of steps stay as they are."""
    if name not in PRESETS:
        raise PatchwrightError("Preset", f"'{name}' is not known", f"Choose one of {', '.join(PRESETS)}.")
    return Settings(**{group: getattr(settings, group).changed(**fields) for group, fields in PRESETS[name].items()})
