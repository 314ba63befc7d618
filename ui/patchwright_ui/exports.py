"""Commands that write data sets, labels and models for other tools."""

from pathlib import Path
from typing import Annotated, Any

import typer

import patchwright as pw
from patchwright.export.spec import ExportSpec
from patchwright.wording import counted
from patchwright_services.reports import describe_export
from patchwright_ui.console import interruptible, print_result, reporting, tell
from patchwright_ui.options import (
    AUGMENT_OPTIONS,
    EXPORT_OPTIONS,
    PLAN_OPTIONS,
    Json,
    Model,
    ProjectFolder,
    with_options,
)


@with_options(EXPORT_OPTIONS, PLAN_OPTIONS, AUGMENT_OPTIONS)
def export(
    project: ProjectFolder,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write the plan's patches as a data set, with a manifest."""
    opened, spec = pw.Project(project), ExportSpec().overridden(options)
    settings = opened.settings.overridden(options)
    if not spec.copies and settings.augment != opened.settings.augment:
        raise pw.PatchwrightError("Augmentation options", "change only the CP2M copies", "Add --copies N.")
    plan = pw.plan_patches(opened, settings.sampling)
    with reporting() as on_event, interruptible() as cancel:
        result = pw.export_patches(plan, folder, spec, settings.augment, on_event=on_event, cancel=cancel)
    for notice in pw.plan_notices(plan):
        tell(notice)
    print_result(result, [describe_export(result)], as_json=as_json)


def labels(
    project: ProjectFolder, out: Annotated[Path, typer.Option(metavar="FILE", help="A .gpkg, .geojson or .shp.")]
) -> None:
    """Write the labels, with their classes' names."""
    opened = pw.Project(project)
    print(f"Saved {counted(len(opened.labels), 'label')} to {pw.export_labels(opened, out)}.")


def onnx(model: Model, out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")]) -> None:
    """Write a model as ONNX, with the metadata of QGIS's Deepness plug-in."""
    print(f"Saved {pw.export_onnx(model, out)}.")
