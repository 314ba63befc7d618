"""Variants: named changes to the settings that a comparison starts from."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from patchwright.errors import PatchwrightError
from patchwright.learning.spec import ENCODERS, MACHINE_FIELDS, Architecture
from patchwright.presets import PRESETS, with_preset
from patchwright.settings import FIELDS, Settings
from patchwright.wording import counted

MOST_VARIANTS, _LONGEST_NAME = 64, 200
#: Alike in all runs, or their scores would answer different questions.
SHARED_FIELDS = ("seed", "split", "pixel_size_m", "steps", "epochs", "start_from", *MACHINE_FIELDS)
_WORDS = {"object": "object-centric", "grid": "sliding window", "dice_ce": "Dice + CE", "ce": "cross-entropy"}


@dataclass(frozen=True)
class Variant:
    name: str
    #: By the field names of `SamplingSpec`, `AugmentSpec` and `TrainSpec`. A "preset" is applied first.
    changes: dict[str, Any]

    def applied(self, settings: Settings) -> Settings:
        preset = self.changes.get("preset")
        groups = vars(settings if preset is None else with_preset(settings, preset)).items()
        return Settings(
            **{
                group: spec.changed(**{n: value for n, value in self.changes.items() if n in type(spec).model_fields})
                for group, spec in groups
            }
        )


def _described(name: str, value: Any) -> str:
    if name == "preset":
        return f"preset {value}"
    title = (FIELDS[name].title or name).lower()
    if isinstance(value, bool):
        return f"{title} {'on' if value else 'off'}"
    if name == "strategy":
        return str(_WORDS.get(value, value))
    shown = f"{value:g}" if isinstance(value, float) else "auto" if value is None else _WORDS.get(value, value)
    return f"{title} {shown}"


def variant(name: str | None = None, /, **changes: Any) -> Variant:
    """Values may be text, such as "0.2" or "off". Unless it is given a name, it is named after its changes."""
    for key in changes:
        if key in SHARED_FIELDS:
            raise PatchwrightError(key, "must be the same for all variants", "Set it for the comparison as a whole.")
        if key not in (*FIELDS, "preset"):
            known = ", ".join(n for n in ("preset", *FIELDS) if n not in SHARED_FIELDS)
            raise PatchwrightError(key, "is not a setting", f"Use one of {known}.")
    # The largest patch puts no limit on the sizes that depend on it. The real one does later.
    widest = Settings().overridden({"patch_size_px": 2048})
    values = Variant("", changes).applied(widest).by_field()
    changes = {key: values.get(key, value) for key, value in changes.items()}
    name = " ".join((name or "").split()) or ", ".join(itertools.starmap(_described, changes.items()))
    return Variant(name[:_LONGEST_NAME].strip() or "present settings", changes)


def vary(**values: Sequence[Any]) -> list[Variant]:
    """A variant for each combination, as in `vary(strategy=["grid", "object"], doubt=[False, True])`."""
    values = {name: [some] if isinstance(some, str | int | float) else some for name, some in values.items()}
    return _counted(variant(**dict(zip(values, one, strict=True))) for one in itertools.product(*values.values()))


def _counted(variants: Iterable[Variant]) -> list[Variant]:
    found = list(itertools.islice(variants, MOST_VARIANTS + 1))
    if len(found) > MOST_VARIANTS:
        raise PatchwrightError("Variants", f"are more than {MOST_VARIANTS}", "Compare one thing at a time.")
    return found


def distinct(variants: Iterable[Variant], base: Settings) -> list[Variant]:
    """The first of those that come to the same settings. At least two must be left."""
    by_settings: dict[Settings, Variant] = {}
    for one in _counted(variants):
        by_settings.setdefault(one.applied(base), one)
    kept = list(by_settings.values())
    if len(kept) < 2:
        cause = f"there is nothing to compare in {counted(len(kept), 'recipe')}"
        raise PatchwrightError("Variants", cause, "Give at least two that differ.")
    names = [one.name for one in kept]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PatchwrightError("Variants", f"two different ones are named '{twice}'", "Give each its own name.")
    return kept


_UNMIXED = {"p_mosaic": 0, "p_paste": 0}
#: Ready sets of variants, with their titles. The first four are the papers' experiments.
EXPERIMENTS: Mapping[str, tuple[str, list[Variant]]] = {
    "strategies": ("Sampling strategies", vary(strategy=["grid", "random", "object"])),
    "background": (
        "Background ratios",
        [variant(f"background {n}%", strategy="object", background_ratio=n / 100) for n in range(0, 50, 10)],
    ),
    "cp2m": (
        "CP2M, step by step",
        [
            variant("no augmentation", **_UNMIXED, flips=False, colour_jitter=0),
            variant("flips and turns", **_UNMIXED, flips=True, colour_jitter=0),
            variant("mosaic", p_mosaic=0.8, p_paste=0, flips=False, colour_jitter=0),
            variant("CP2M", p_mosaic=0.8, p_paste=0.8, flips=False, colour_jitter=0),
        ],
    ),
    "mosaic": ("Mosaic probabilities", vary(p_mosaic=[n / 5 for n in range(6)])),
    "paste": ("Paste probabilities", vary(p_paste=[0, 0.5, 1])),
    "losses": (
        "Losses",
        [
            variant("cross-entropy", loss="ce", doubt=False),
            variant("Dice + CE", loss="dice_ce", doubt=False),
            variant("Dice + CE with doubt", loss="dice_ce", doubt=True),
        ],
    ),
    "networks": ("Networks", vary(architecture=get_args(Architecture))),
    "encoders": ("Encoders", vary(encoder=list(ENCODERS))),
    "presets": ("Presets", vary(preset=list(PRESETS))),
}


def experiment(name: str) -> list[Variant]:
    if name not in EXPERIMENTS:
        raise PatchwrightError("Experiment", f"'{name}' is not known", f"Choose one of {', '.join(EXPERIMENTS)}.")
    return list(EXPERIMENTS[name][1])
