"""Label masks as polygons along their pixels' edges, which burn back to the same masks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from patchwright.arrays import BACKGROUND, IGNORE, Mask
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.geometry import UNKNOWN_CRS, apply, is_known, is_pixels, reproject
from patchwright.imagery.scene import Scene, open_raster, place_of
from patchwright.labels.adding import repeated
from patchwright.labels.classes import assign_classes, class_key
from patchwright.labels.content import FROM_MASK, IGNORED, Content, Edit, Swap
from patchwright.labels.label_class import LabelClass
from patchwright.labels.mask_values import BACKGROUND_NAME, Census, read_codes
from patchwright.labels.pairing import Pairing, require_one_each, require_size
from patchwright.labels.table import LabelTable
from patchwright.labels.vector import require_within_limits
from patchwright.outlining import whole_objects
from patchwright.progress import Cancel, OnEvent, Progress
from patchwright.wording import counted, listed


def mask_grids(paths: Sequence[Path], scenes: Sequence[Scene], crs: str) -> list[Scene]:
    """Where each mask lies: by its own georeferencing, or else on the scene of its name."""
    pairing, footprints, grids = Pairing(scenes), shapely.STRtree([scene.footprint(crs) for scene in scenes]), []
    claims: list[tuple[Path, Scene]] = []
    for path in paths:
        with open_raster(path) as file:
            grid = Scene(path, *place_of(file), file.width, file.height, (1,), "uint8")
        if is_pixels(grid.crs) or is_pixels(crs):
            scene = pairing.require(path, alone=len(paths) == 1)
            require_size(path, "has", grid.width, grid.height, scene)
            grid = replace(scene, path=path)
            claims.append((path, scene))
        elif grid.crs == UNKNOWN_CRS or not is_known(crs):
            grid = replace(grid, crs=crs)
        if not len(footprints.query(grid.footprint(crs, margin_px=-0.25), predicate="intersects")):
            raise PatchwrightError(path, "touches no scene", "Add the imagery that it was made for, or check its CRS.")
        grids.append(grid)
    require_one_each(paths[0], claims)
    return grids


def _meanings(
    census: Census, content: Content, ignored: Iterable[object], class_map: Mapping[str, str | None]
) -> tuple[dict[str, str | None], list[str]]:
    meanings, absent = census.meanings(content.classes), []
    for name, target in [*class_map.items(), *((name, None) for name in ignored)]:
        found = census.named(name)
        words = " ".join((target or "").split())
        meanings |= {one.text: None if class_key(words) in ("", "ignore") else words for one in found}
        absent += [] if found or str(name).startswith("-") else [name]
    return meanings, [f"No mask holds {listed(absent)}."] * bool(absent)


def _classes(census: Census, meanings: Mapping[str, str | None], content: Content) -> tuple[Mask, list[LabelClass]]:
    """What each of the census's values is burnt as, and the new classes. They keep a mask's numbers and colours."""
    names = [meanings[one.text] for one in census.values]
    own = [
        (one, name)
        for one, name in zip(census.values, names, strict=True)
        if name and class_key(name) != BACKGROUND_NAME
    ]
    if not own and not content.classes:
        cause = f"the masks hold no class, only {listed(one.words for one in census.values)}"
        raise PatchwrightError(
            census.paths[0],
            cause,
            "0 and black are background. If one of these is a class, say so with --map or in the dialog.",
        )
    firsts = {class_key(name): one for one, name in reversed(own)}
    numbers = {} if census.is_smoothed else firsts
    wanted = {key: int(one.text) for key, one in numbers.items() if one.text.isdecimal() and one.text != "255"}
    values, new = assign_classes(
        [name for _, name in own], content.classes, subject=str(census.paths[0]), wanted=wanted
    )
    for index, made in enumerate(new):
        first = firsts[class_key(made.name)]
        colour = (
            first.colour
            if first.colour and len({first.colour[1:3], first.colour[3:5], first.colour[5:]}) > 1
            else made.colour
        )
        new[index] = replace(made, colour=colour, first_name=first.text)
    found = dict(zip((one.text for one, _ in own), values.tolist(), strict=True))
    codes = [
        found.get(one.text, BACKGROUND if name else IGNORE) for one, name in zip(census.values, names, strict=True)
    ]
    return np.array(codes, np.uint8), new


def importing_masks(
    content: Content,
    census: Census,
    grids: Sequence[Scene],
    *,
    ignored: Iterable[object],
    class_map: Mapping[str, str | None],
    on_event: OnEvent,
    cancel: Cancel,
) -> tuple[Edit, list[str]]:
    """The edit that adds the labels and marks the masks' ground as complete, or as ignored; and notes on it."""
    meanings, notes = _meanings(census, content, ignored, class_map)
    codes, new = _classes(census, meanings, content)
    known = np.array([one.code for one in census.values])
    tables, ends, count, vertices = [], [], 0, 0
    for done, grid in enumerate(grids):
        on_event(Progress(f"Outlining {grid.path.name}", done, len(grids)))
        strips = (codes[np.searchsorted(known, strip)] for strip in read_codes(grid.path, by_colour=census.by_colour))
        tables.append(LabelTable.of(grid.footprint(content.crs), BACKGROUND))
        for objects in whole_objects((strip, strip) for strip in strips):
            if cancel():
                raise Cancelled(grid.path)
            sizes = shapely.get_num_coordinates(objects.shapes)
            count, vertices = count + len(objects), vertices + sizes.sum()
            require_within_limits(grid.path, count, sizes.max(initial=0), vertices)
            tables.append(
                LabelTable.of(reproject(apply(grid.transform, objects.shapes), grid.crs, content.crs), objects.values)
            )
        ends.append(count + done + 1)
    rows = LabelTable.joined(tables)
    files = np.searchsorted(ends, np.arange(len(rows)), "right")
    is_area = np.isin(rows.values, (BACKGROUND, IGNORE))
    labels = rows[~is_area][~repeated(rows[~is_area], files[~is_area], content.labels.table)]
    areas = rows[is_area][~repeated(rows[is_area], files[is_area], content.areas.table)]
    areas = replace(areas, values=np.where(areas.values == IGNORE, IGNORED, FROM_MASK))
    edit = content.edit("the import", added=labels, classes=(*content.classes, *new))
    if twice := int(np.count_nonzero(~is_area)) - len(labels):
        notes.append(f"Skipped {counted(twice, 'polygon')} that the project already has.")
    return replace(edit, areas=Swap(added=areas)), [*_account(census, codes, edit.after), *notes]


def _account(census: Census, codes: Mask, classes: Sequence[LabelClass]) -> list[str]:
    names = {one.value: one.name for one in classes}
    pairs = list(zip(census.values, codes.tolist(), strict=True))
    kept = (
        f"{one.text} is {f'class {code}' if names[code] == one.text else names[code]}"
        if code
        else f"{one.text} is background"
        for one, code in pairs
        if code != IGNORE
    )
    notes = [
        f"The ground of {counted(len(census.paths), 'mask')} counts as fully labelled.",
        f"Of their values, {listed(kept)}.",
    ]
    if census.is_smoothed:
        notes[1] = "Their edges are smoothed, so values from 128 on are the object."
    for stray, what in ((False, ""), (True, "stray colours, ")):
        if left := [one for one, code in pairs if code == IGNORE and one.is_stray == stray]:
            texts = listed((one.words for one in left), 5)
            notes.append(f"Ignored {counted(sum(one.pixels for one in left), 'pixel')} of {what}{texts}.")
    return notes
