"""Recipes: named values for the sampling, augmentation and training settings that make them up."""

from typing import Any

from patchwright.errors import PatchwrightError
from patchwright.settings import Settings

#: The fields that are set in each group of settings.
Recipe = dict[str, dict[str, Any]]


def _with(recipe: Recipe, **groups: dict[str, Any]) -> Recipe:
    return {group: fields | groups.get(group, {}) for group, fields in recipe.items()}


def _defaults(recipe: Recipe) -> Recipe:
    return {group: {name: getattr(getattr(Settings(), group), name) for name in recipe[group]} for group in recipe}


_SAMPLING_PAPER: Recipe = {
    "sampling": {"strategy": "object", "keep_whole": False, "boundary_anchors": False},
    "augment": {"p_mosaic": 0, "p_paste": 0, "flips": False, "colour_jitter": 0},
    "training": {
        "architecture": "unet",
        "encoder": "resnet18",
        "start_from": None,
        "schedule": "plateau",
        "epochs": None,
        "learning_rate": 2e-4,
        "encoder_rate": None,
        "weight_decay": None,
        "batch_size": 32,
        "loss": "dice_ce",
        "doubt": False,
    },
}
PRESETS = {
    "default": _defaults(_SAMPLING_PAPER),
    "paper-unet": _SAMPLING_PAPER,
    "paper-deeplab": _with(_SAMPLING_PAPER, training={"architecture": "deeplabv3plus", "encoder": "resnet50"}),
    "paper-cp2m": _with(
        _SAMPLING_PAPER,
        sampling={"strategy": "grid", "patch_size_px": 512, "stride_px": None},
        augment={"p_mosaic": 0.8, "p_paste": 0.8, "k": 10},
        training={
            "encoder": "mobilenetv2_100",
            "schedule": "constant",
            "learning_rate": 1e-4,
            "weight_decay": 4e-5,
            "batch_size": 8,
            "loss": "ce",
        },
    ),
}


def _applied(settings: Settings, recipe: Recipe) -> Settings:
    return Settings(**{group: getattr(settings, group).changed(**fields) for group, fields in recipe.items()})


def preset_of(settings: Settings) -> str | None:
    return next((name for name, recipe in PRESETS.items() if _applied(settings, recipe) == settings), None)


def with_preset(settings: Settings, name: str) -> Settings:
    """The seed, the split and the number of steps stay as they are, and so do sizes that no preset has set."""
    if name not in PRESETS:
        raise PatchwrightError("Preset", f"'{name}' is not known", f"Choose one of {', '.join(PRESETS)}.")
    if present := preset_of(settings):
        settings = _applied(settings, _defaults(PRESETS[present]))
    return _applied(settings, PRESETS[name])
