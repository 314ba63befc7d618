"""Command-line options. Their help texts come from the settings that they set."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.learning.spec import TrainSpec
from patchwright.sampling.spec import SamplingSpec
from patchwright.spec import Spec

F = TypeVar("F", bound=Callable[..., None])
ProjectFolder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def _options(spec: type[Spec], panel: str, **fields: tuple[type, str]) -> list[inspect.Parameter]:
    """A parameter for each field, from its type and its usage, such as "--patch-size N"."""
    parameters = []
    for name, (kind, usage) in fields.items():
        flag, _, metavar = usage.partition(" ")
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
    flips=(bool, "--flips/--no-flips"),
    colour_jitter=(float, "--colour-jitter R"),
)
TRAIN_OPTIONS = _options(
    TrainSpec,
    "Training options",
    architecture=(str, "--network unet|deeplabv3plus"),
    schedule=(str, "--schedule one_cycle|plateau"),
    encoder=(str, "--encoder NAME"),
    pretrained=(bool, "--pretrained/--no-pretrained"),
    steps=(int, "--steps N"),
    batch_size=(int, "--batch-size N"),
    learning_rate=(float, "--learning-rate RATE"),
    doubt=(bool, "--doubt/--no-doubt"),
    device=(str, "--device auto|cpu|cuda|mps"),
)


def with_options(*groups: list[inspect.Parameter]) -> Callable[[F], F]:
    """Show typer these options in place of a command's `**options`, which then receives them by field name."""

    def extend(command: F) -> F:
        *own, _ = inspect.signature(command).parameters.values()
        signature = inspect.Signature([*own, *(parameter for group in groups for parameter in group)])
        command.__signature__ = signature  # type: ignore[attr-defined]
        return command

    return extend


def parse_bands(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(int(number) for number in text.split(","))
    except ValueError:
        raise PatchwrightError("--bands", f"'{text}' is not a list of band numbers", "Write it as 4,3,2.") from None
