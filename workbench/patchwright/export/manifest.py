"""The files that describe an exported data set."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from patchwright.arrays import BACKGROUND, IGNORE
from patchwright.export.layout import Layout, Written
from patchwright.export.spec import AUGMENTED, ExportSpec
from patchwright.export.statistics import Statistics
from patchwright.files import DATASET_FILE, MANIFEST_FILE
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import KINDS


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def write_manifests(plan: PatchPlan, written: Sequence[Written], folder: Path) -> None:
    """The plan's patches come first in `written`."""

    def row(one: Written) -> list[Any]:
        # An absolute path cannot begin with a character that a spreadsheet would run as a formula.
        scene, (col, top) = plan.scenes[plan.patches.scene[one.row]], plan.patches.origin[one.row].tolist()
        return [one.image, one.mask, scene.path, top, col, KINDS[plan.patches.kind[one.row]], one.folder, scene.scale]

    header = ["image", "mask", "scene", "row", "col", "kind", "split", "scale"]
    _write_table(folder / MANIFEST_FILE, header, map(row, written[: len(plan)]))
    if copies := written[len(plan) :]:
        rows = ([one.image, one.mask, written[one.row].image, int(one.mosaicked), int(one.pasted)] for one in copies)
        _write_table(folder / f"{AUGMENTED}.csv", ["image", "mask", "source", "mosaic", "paste"], rows)


def write_description(layout: Layout, spec: ExportSpec, statistics: Mapping[str, Statistics], folder: Path) -> None:
    items, plan = layout.items, layout.items.plan
    augment = items.feed.spec.changed(paste_classes=items.feed.paste_classes) if items.copies else None
    description = {
        "generated": plan.project.generated,
        "classes": [vars(one) for one in plan.project.classes],
        "background": BACKGROUND,
        "ignore": IGNORE,
        "bands": plan.scenes[0].bands,
        "dtype": plan.scenes[0].dtype,
        "band_statistics": statistics["train"].band_rows(),
        "mask_pixels": {
            name: {value: count for value, count in enumerate(own.classes[0].tolist()) if count}
            for name, own in statistics.items()
        },
        "sampling": plan.spec.model_dump(mode="json"),
        "augment": augment and augment.model_dump(mode="json"),
        "export": spec.model_dump(mode="json"),
        "plan": plan.summary(),
        "notices": layout.notices,
        **layout.facts,
    }
    (folder / DATASET_FILE).write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", "utf-8")
