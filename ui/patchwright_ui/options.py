"""Command-line options. Their help texts come from the settings that they set."""

import inspect
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from patchwright.augment.spec import AugmentSpec
from patchwright.comparing.spec import CompareSpec
from patchwright.errors import PatchwrightError
from patchwright.export.spec import ExportSpec
from patchwright.learning.spec import TrainSpec
from patchwright.prediction.spec import PredictSpec
from patchwright.presets import PRESETS, with_preset
from patchwright.sampling.spec import SamplingSpec
from patchwright.settings import Settings
from patchwright.spec import Spec

if TYPE_CHECKING:
    from patchwright.project import Project

ProjectFolder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, a run's folder, or a project's latest run.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help=f"{', '.join(PRESETS)}. Other options override it.")]
Defaults = Annotated[bool, typer.Option("--defaults", help="Leave the project's own settings aside.")]
#: For each field its option, and for a switch the option that turns it off.
_FLAGS: dict[str, list[str]] = {}


def _options(spec: type[Spec], panel: str, **fields: tuple[type, str]) -> list[inspect.Parameter]:
    """A parameter for each field, from its type and its usage, such as "--patch-size N"."""
    parameters = []
    for name, (kind, usage) in fields.items():
        flag, _, metavar = usage.partition(" ")
        _FLAGS[name] = flag.split("/")
        text = spec.model_fields[name].description
        option = typer.Option(flag, help=text, metavar=metavar or None, show_default=False, rich_help_panel=panel)
        annotation: Any = Annotated[kind | None, option]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


PLAN_OPTIONS = _options(
    SamplingSpec,
    "Plan options, for this call alone",
    strategy=(str, "--strategy object|grid|random"),
    patch_size_px=(int, "--patch-size N"),
    d_min_px=(int, "--d-min N"),
    jitter_px=(int, "--jitter N"),
    background_ratio=(float, "--background-ratio R"),
    split=(str, "--split 70/20/10"),
    seed=(int, "--seed N"),
    pixel_size_m=(float, "--pixel-size METRES"),
    min_object_px=(int, "--min-object N"),
    keep_whole=(bool, "--keep-whole/--no-keep-whole"),
    boundary_anchors=(bool, "--outlines/--no-outlines"),
    stride_px=(int, "--stride N"),
    random_count=(int, "--count N"),
)
AUGMENT_OPTIONS = _options(
    AugmentSpec,
    "Augmentation options",
    p_mosaic=(float, "--p-mosaic P"),
    p_paste=(float, "--p-paste P"),
    k=(int, "--k N"),
    paste_classes=(str, "--paste-classes 1,2|none"),
    flips=(bool, "--flips/--no-flips"),
    colour_jitter=(float, "--colour-jitter R"),
)
TRAIN_OPTIONS = _options(
    TrainSpec,
    "Training options",
    architecture=(str, "--network light_unet|unet|deeplabv3plus|segformer"),
    schedule=(str, "--schedule one_cycle|plateau|constant"),
    encoder=(str, "--encoder NAME"),
    pretrained=(bool, "--pretrained/--no-pretrained"),
    start_from=(str, "--start-from RUN"),
    steps=(int, "--steps N"),
    epochs=(int, "--passes N"),
    batch_size=(int, "--batch-size N"),
    learning_rate=(float, "--learning-rate RATE"),
    encoder_rate=(float, "--encoder-rate RATE"),
    weight_decay=(float, "--weight-decay R"),
    loss=(str, "--loss dice_ce|ce"),
    class_weights=(bool, "--class-weights/--no-class-weights"),
    doubt=(bool, "--doubt/--no-doubt"),
    device=(str, "--device auto|cpu|cuda|mps"),
    processes=(int, "--processes N"),
    at_once=(int, "--at-once N"),
)
COMPARE_OPTIONS = _options(
    CompareSpec,
    "Comparison options",
    seeds=(int, "--seeds N"),
    hide=(float, "--hide SHARE"),
    hiding=(str, "--hiding random|clumps"),
    rank_by=(str, "--rank-by auto|iou|g_score"),
)
EXPORT_OPTIONS = _options(
    ExportSpec,
    "Export options",
    format=(str, "--format geotiff|png|coco|yolo|arcgis"),
    copies=(int, "--copies N"),
    trust=(bool, "--trust/--no-trust"),
)
MODEL_OPTIONS = _options(
    PredictSpec,
    "Prediction options",
    threshold=(float, "--threshold P"),
    flips=(bool, "--flips/--no-flips"),
    window_px=(int, "--window N"),
    overlap_px=(int, "--overlap N"),
    device=(str, "--device auto|cpu|cuda|mps"),
)
OUTPUT_OPTIONS = _options(
    PredictSpec,
    "Output options",
    probabilities=(bool, "--probabilities/--no-probabilities"),
    min_area_m2=(float, "--min-area M2"),
    simplify_px=(float, "--simplify PIXELS"),
    squared=(bool, "--square/--no-square"),
    separate=(bool, "--separate/--no-separate"),
)


def with_options[F: Callable[..., None]](*groups: list[inspect.Parameter]) -> Callable[[F], F]:
    """Show typer these options in place of a command's `**options`, which then receives them by field name."""

    def extend(command: F) -> F:
        *own, _ = inspect.signature(command).parameters.values()
        signature = inspect.Signature([*own, *(parameter for group in groups for parameter in group)])
        command.__signature__ = signature  # type: ignore[attr-defined]
        return command

    return extend


def field_named(option: str) -> str:
    """The field that an option sets, such as "patch_size_px" for "patch-size". Other names are left as they are."""
    flag = "--" + option.lower().lstrip("-").replace("_", "-")
    return next((name for name, flags in _FLAGS.items() if flags[0] == flag), option.lower())


def chosen_settings(project: Project, options: dict[str, Any], *, preset: str | None, defaults: bool) -> Settings:
    settings = Settings() if defaults else project.settings
    if options["architecture"] or options["encoder"]:  # An earlier model in the project's settings would decide.
        settings = replace(settings, training=settings.training.changed(start_from=None))
    return (settings if preset is None else with_preset(settings, preset)).overridden(options)


def train_command(project: Path, settings: Settings) -> str:
    """For this system's shell: a command that trains with these settings, whatever the project's own are by then."""
    words = ["patchwright", "train", str(project), "--defaults"]
    for group, spec in vars(settings).items():
        for name, value in spec.differences(getattr(Settings(), group)).items():
            if isinstance(value, tuple):
                value = ("/" if name == "split" else ",").join(map(str, value)) or "none"
            words += [_FLAGS[name][not value]] if isinstance(value, bool) else [_FLAGS[name][0], str(value)]
    if sys.platform != "win32":
        return shlex.join(words)
    # For PowerShell, in whose single quotes nothing expands. It takes curly ones for quotes too.
    quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in words)
    return " ".join(
        word if re.fullmatch(r"[\w.:/\\-]+", word) else safe for word, safe in zip(words, quoted, strict=True)
    )


def parse_bands(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(int(number) for number in text.split(","))
    except ValueError:
        raise PatchwrightError("--bands", f"'{text}' is not a list of band numbers", "Write it as 4,3,2.") from None


def parse_map(pairs: list[str]) -> dict[str, str | None]:
    for pair in pairs:
        if "=" not in pair:
            raise PatchwrightError("--map", f"'{pair}' has no '='", "Write it as VALUE=CLASS.")
    return {value: name or None for value, _, name in (pair.rpartition("=") for pair in pairs)}
