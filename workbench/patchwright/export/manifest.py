"""The two files that describe an exported data set."""

import csv
import json
import re
from pathlib import Path

from patchwright.arrays import BACKGROUND, IGNORE
from patchwright.files import DATASET_FILE, MANIFEST_FILE
from patchwright.sampling.plan import PatchPlan
from patchwright.sampling.spec import KINDS, SPLITS


def patch_ids(plan: PatchPlan) -> list[str]:
    """A name per patch that is safe in any file system or spreadsheet, and unique even if scene names repeat."""
    names = [re.sub(r"\W+", "_", scene.name, flags=re.ASCII).strip("_")[:40] or "scene" for scene in plan.scenes]
    rows = zip(plan.patches.scene.tolist(), plan.patches.origin.tolist(), strict=True)
    return [f"{number:06d}_{names[scene]}_r{row}_c{col}" for number, (scene, (col, row)) in enumerate(rows)]


def patch_paths(plan: PatchPlan, suffix: str) -> list[tuple[str, str]]:
    """The image and mask of each patch, relative to the data set's folder."""
    return [
        (f"{SPLITS[split]}/images/{name}{suffix}", f"{SPLITS[split]}/masks/{name}{suffix}")
        for name, split in zip(patch_ids(plan), plan.patches.split.tolist(), strict=True)
    ]


def write_manifest(plan: PatchPlan, paths: list[tuple[str, str]], folder: Path) -> None:
    patches = plan.patches
    with (folder / MANIFEST_FILE).open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "mask", "scene", "row", "col", "kind", "split", "scale"])
        for index, pair in enumerate(paths):
            # An absolute path cannot begin with a character that a spreadsheet would run as a formula.
            scene = plan.scenes[patches.scene[index]]
            place = [scene.path, patches.row[index], patches.col[index]]
            table.writerow([*pair, *place, KINDS[patches.kind[index]], SPLITS[patches.split[index]], scene.scale])
    description = {
        "generated": plan.project.generated,
        "classes": [vars(one) for one in plan.project.classes],
        "background": BACKGROUND,
        "ignore": IGNORE,
        "sampling": plan.spec.model_dump(mode="json"),
        "plan": plan.summary(),
    }
    (folder / DATASET_FILE).write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", "utf-8")
