"""Commands that put a model to work: predicting, and holding the labels against it."""

from pathlib import Path
from typing import Annotated, Any

import typer

import patchwright as pw
from patchwright.files import absolute
from patchwright.prediction.spec import PredictSpec
from patchwright.wording import counted
from patchwright_services.reports import describe_prediction
from patchwright_ui.console import aligned, interruptible, print_json, print_result, reporting, tell
from patchwright_ui.options import MODEL_OPTIONS, OUTPUT_OPTIONS, Json, Model, ProjectFolder, parse_bands, with_options

_LISTED = 10


@with_options(MODEL_OPTIONS, OUTPUT_OPTIONS)
def predict(
    model: Model,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="An image file, or a folder of them.")],
    out: Annotated[Path, typer.Option(metavar="FILE.tif", help="The class raster; for several images, a folder.")],
    polygons: Annotated[
        Path | None, typer.Option(metavar="FILE.gpkg", help="Also write the objects: .gpkg, .geojson or .shp.")
    ] = None,
    area: Annotated[Path | None, typer.Option(metavar="FILE", help="Predict only within these polygons.")] = None,
    bands: Annotated[
        str | None, typer.Option(metavar="4,3,2", help="The bands to use; by default, as in training.")
    ] = None,
    nodata: Annotated[float | None, typer.Option(help="A value that is nodata where all bands have it.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Map an image with a model, on the image's own grid. Ctrl+C stops it, and leaves no unfinished file."""
    spec = PredictSpec().overridden(options)
    inputs: dict[str, Any] = {"polygons": polygons, "area": area, "bands": parse_bands(bands), "nodata": nodata}
    if not polygons and (spec.min_area_m2 or spec.simplify_px or spec.squared or spec.separate):
        subject = "--min-area, --simplify, --square and --separate"
        raise pw.PatchwrightError(subject, "change only the polygons", "Add --polygons FILE.gpkg.")
    with reporting() as on_event, interruptible() as cancel:
        result = pw.predict(model, image, out, spec, on_event=on_event, cancel=cancel, **inputs)
    print_result(result, describe_prediction(result), as_json=as_json)


@with_options(MODEL_OPTIONS)
def review(
    project: ProjectFolder,
    model: Annotated[
        str | None, typer.Option(metavar="RUN", help="A run or a model file; by default, the latest run.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.gpkg", help="Write the queue as polygons.")] = None,
    accept_above: Annotated[
        float | None,
        typer.Option(
            metavar="P", help="Back up, then label what is unlabelled and this sure, except on held-out ground."
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Predict the project's scenes, and rank the places where the model takes the labels to be wrong."""
    from patchwright.export.polygon_file import require_free
    from patchwright.learning.runs import earlier_model  # These load GDAL, which --help does without.
    from patchwright.review import decisions
    from patchwright.review.listing import count_kinds, listed_entries, save_queue

    opened = pw.Project(project)
    spec, accepted, held = opened.prediction.overridden(options), 0, 0
    decisions.require_share(accept_above or 0)
    if out:
        require_free(absolute(out), "queue")
    with reporting() as on_event, interruptible() as cancel:
        file = model if model is None or Path(model).exists() else earlier_model(opened.folder, model)
        pw.predict_scenes(opened, file, spec, on_event=on_event, cancel=cancel)
        plan = pw.plan_patches(opened)
        queue = pw.find_proposals(plan, threshold=spec.threshold, on_event=on_event, cancel=cancel)
    if accept_above is not None:
        backup = pw.back_up(opened.folder)
        held = len(decisions.above(plan, opened.content, queue, accept_above)[1])
        accepted = len(opened.apply(decisions.accept_above(plan, opened.content, queue, accept_above)).labels.added)
        queue = queue[queue.is_open(opened.content)]
        tell(f"Accepted {counted(accepted, 'proposal')}, and left {held:,} on held-out ground.")
    if accepted:
        tell(f"To undo that, use 'patchwright restore' with the backup {backup.name}.")
    if out:
        tell(f"Saved {save_queue(queue, opened.content, out)}.")
    counts = count_kinds(queue)
    if as_json:
        entries = listed_entries(queue, opened.content)
        print_json(
            {"counts": counts, "accepted": accepted, "held_out": held, "left_out": queue.left_out, "entries": entries}
        )
        return
    print(
        f"{counted(len(queue), 'entry', 'entries')}: "
        + ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in counts.items())
    )
    if rows := listed_entries(queue[:_LISTED], opened.content):
        cells = [
            [one["kind"], one["class"], f"{one['confidence']:.2f}", f"{one['x']:.9g}", f"{one['y']:.9g}"]
            for one in rows
        ]
        print("\n".join(aligned([["Kind", "Model's class", "Confidence", "x", "y"], *cells])))
