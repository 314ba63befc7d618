"""The command line: parse, call, print."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import patchwright as pw
from patchwright.wording import counted, length
from patchwright_services.demo import demo_project
from patchwright_services.reports import describe_affected, describe_splits
from patchwright_ui import compare, exports, learn, predict, upkeep
from patchwright_ui.console import print_json, reporting, tell
from patchwright_ui.desktop import explained_start
from patchwright_ui.options import (
    PLAN_OPTIONS,
    Json,
    ProjectFolder,
    parse_bands,
    parse_map,
    with_options,
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Paths = list[Path] | None


def _open_window(project: Path | None) -> None:
    with explained_start():
        from patchwright_ui.qt.application import run  # Only the window pays for loading Qt.

    raise typer.Exit(run(project))


def _plan(project: pw.Project, options: dict[str, Any]) -> pw.PatchPlan:
    return pw.plan_patches(project, project.settings.sampling.overridden(options))


@app.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    """See which patches a model will learn from, tune them, train, and export. With no command, open the window."""
    if context.invoked_subcommand is None:
        _open_window(None)


@app.command()
def gui(project: Annotated[Path | None, typer.Argument(help="A project to open.")] = None) -> None:
    """Open the window."""
    _open_window(project)


@app.command()
def demo(
    project: Annotated[Path | None, typer.Argument(help="Where to put it; by default, with your user data.")] = None,
    no_window: Annotated[bool, typer.Option("--no-window", help="Only generate it.")] = False,
) -> None:
    """Generate a sample project and open it."""
    with reporting() as on_event:
        made = demo_project(project, on_event=on_event)
    print(f"The demo project is in {made.folder}. Its imagery and labels are generated and show no real place.")
    if not no_window:
        _open_window(made.folder)


@app.command()
def new(
    project: ProjectFolder,
    images: Annotated[list[Path], typer.Option(help="An image file or a folder of them. May repeat.")],
    labels: Annotated[Paths, typer.Option(help="A polygon file in any CRS, or a folder. May repeat.")] = None,
    masks: Annotated[Paths, typer.Option(help="A mask of class values or colours, or a folder. May repeat.")] = None,
    class_field: Annotated[str | None, typer.Option(help="The field that holds each polygon's class.")] = None,
    complete: Annotated[
        list[str] | None, typer.Option(metavar="PATH|all", help="Polygons around fully labelled ground, or all.")
    ] = None,
    layer: Annotated[str | None, typer.Option(help="The layer to read, where a label file has several.")] = None,
    complete_layer: Annotated[str | None, typer.Option(help="The same for a file of complete areas.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The encoding of a Shapefile that names none.")] = None,
    bands: Annotated[str | None, typer.Option(metavar="4,3,2", help="The bands to use, counted from 1.")] = None,
    nodata: Annotated[float | None, typer.Option(help="A value that is nodata where all bands have it.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="VALUE|#RRGGBB", help="A mask value that is no class. May repeat.")
    ] = None,
    class_map: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="VALUE=CLASS", help="Rename or merge a value; with no class, leave it out. May repeat."
        ),
    ] = None,
    crs: Annotated[str | None, typer.Option("--crs", help="The CRS of images that have only a world file.")] = None,
    stack: Annotated[
        bool, typer.Option("--stack", help="The images are the bands of one scene, in this order.")
    ] = False,
) -> None:
    """Create a project from imagery and labels."""
    if ignore and not masks:
        raise pw.PatchwrightError("--ignore", "applies to masks", "Add --masks, or skip polygons with --map VALUE=.")
    with reporting() as on_event:
        made = pw.Project.create(
            project,
            images=images,
            labels=labels or (),
            complete="all" if complete and "all" in complete else complete or (),
            class_field=class_field,
            layer=layer,
            complete_layer=complete_layer,
            encoding=encoding,
            bands=parse_bands(bands),
            nodata=nodata,
            crs=crs,
            stack=stack,
            masks=masks or (),
            ignore=ignore or (),
            class_map=parse_map(class_map or []),
            on_event=on_event,
        )
    print(f"Created {made.folder} with {counted(len(made.scenes), 'scene')} and {counted(len(made.labels), 'label')}.")


@app.command()
def info(project: ProjectFolder, as_json: Json = False) -> None:
    """List a project's scenes and classes."""
    facts = pw.Project(project).info()
    if as_json:
        print_json(facts)
        return
    print(f"{facts['folder']}{' (generated)' if facts['generated'] else ''}")
    print(counted(len(facts["scenes"]), "scene"))
    for scene in facts["scenes"]:
        size = f" of {length(scene['pixel_size_m'])}" if scene["pixel_size_m"] else ""
        grid = f"{scene['width']:,} x {scene['height']:,} px{size}"
        print(f"  {scene['path']}: {grid}, {counted(scene['bands'], 'band')} of {scene['dtype']}, {scene['crs']}")
    print(counted(facts["objects"], "object"))
    for one in facts["classes"]:
        print(f"  {one['name']} (value {one['value']}): {one['objects']:,}")


@app.command()
@with_options(PLAN_OPTIONS)
def plan(
    project: ProjectFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.gpkg", help="Write the plan: .gpkg, or the patches alone as .geojson or .shp."),
    ] = None,
    remake_split: Annotated[bool, typer.Option("--remake-split", help="Discard the stored split first.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Place the patches and count them."""
    from patchwright.learning.runs import list_runs  # Loads GDAL, which --help does without.

    opened = pw.Project(project)
    if remake_split:
        opened.settings.sampling.overridden(options)  # A refused option must not cost the split.
        opened.clear_split()
        if runs := list_runs(opened.folder):
            tell(describe_affected([run.name for run in runs]))
    planned = _plan(opened, options)
    if out is not None:
        pw.export_plan(planned, out)
    counts, notices = planned.summary(), pw.plan_notices(planned)
    for notice in notices:
        tell(notice)
    if as_json:
        print_json(counts | {"notices": notices})
        return
    print(f"{counted(len(planned), 'patch', 'patches')}: {describe_splits(planned.by_split)}")
    if planned.spec.strategy == "object":
        print("  {object_patches:,} on objects, {background_patches:,} on background".format_map(counts))
    shown = "{objects_whole:,} whole in a patch, {objects_cut:,} cut, {objects_missed:,} missed".format_map(counts)
    print(f"{counted(len(planned.project.labels), 'object')}: {shown}")


for command in (learn.train, learn.runs, compare.compare, predict.predict, predict.review, learn.doctor):
    app.command()(command)
for chore in (exports.export, exports.labels, exports.onnx, upkeep.check, upkeep.backup, upkeep.restore, upkeep.relink):
    app.command()(chore)


def main() -> None:
    os.environ.setdefault("GDAL_CACHEMAX", "256")  # Megabytes; GDAL's own default is 5% of the memory.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the console cannot show is no failure.
    try:
        app(prog_name="patchwright")
    except pw.PatchwrightError as error:
        tell(f"Error: {error}")
        sys.exit(1)
