"""The values or colours in a set of label masks, and what each most likely means."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rasterio.enums import ColorInterp, Compression, MaskFlags

from patchwright.arrays import MAX_CLASS_VALUE, Image
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.imagery.scene import open_raster, reading
from patchwright.imagery.strips import strips
from patchwright.labels.classes import DEFAULT_CLASS, heir
from patchwright.labels.label_class import LabelClass
from patchwright.progress import Cancel, OnEvent, Progress, ignore, never

#: What a value may become instead of a class. None stands for "ignore".
BACKGROUND_NAME = "background"
#: A colour on less than this share of the pixels is a stray if it is black or nowhere three pixels wide. Where
#: several are that thin, edges were smoothed, and the share is ten times as large.
_STRAY_SHARE = 0.001
_MOST_VALUES, _MOST_CODE = 100_000, 1 << 24


def _palette(file: Any) -> dict[int, tuple[int, ...]] | None:
    return file.colormap(1) if file.colorinterp[0] == ColorInterp.palette else None


def _packed(red: Any, green: Any, blue: Any, alpha: Any = 255) -> Any:
    """What is transparent is black, and so background."""
    return (np.int32(1 << 16) * red + np.int32(1 << 8) * green + blue) * (alpha > 0)


def read_codes(path: Path, *, by_colour: bool) -> Iterator[Image]:
    """Strips of int32: values, with -1 for nodata, or colours as 0xrrggbb."""
    with open_raster(path) as file, reading(path):
        palette = _palette(file)
        for window in strips(file):
            planes = file.read(window=window)
            codes = _colours(planes, palette) if by_colour else _values(planes[0], file.nodata, path)
            # What a picture leaves transparent is background, and what a map hides is unknown.
            if file.count in (2, 4):
                codes[planes[-1] == 0] = -1 if file.driver == "GTiff" else 0
            elif file.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                codes[file.read_masks(1, window=window) == 0] = -1
            yield codes


def _colours(planes: Image, palette: dict[int, tuple[int, ...]] | None) -> Image:
    if len(planes) > 2:
        return np.asarray(_packed(*planes[:3]))
    colours = np.array(list(palette.values())).T if palette else [np.arange(256)] * 3
    return np.asarray(_packed(*colours).astype(np.int32).take(planes[0], mode="clip"))


def _values(band: Image, nodata: float | None, path: Path) -> Image:
    unknown = ~(band >= 0) | ((band == nodata) & ((nodata or 0) >= _MOST_CODE))
    if band.dtype.kind == "f" and (band[~unknown] % 1).any():
        raise PatchwrightError(path, "holds fractions, which are no classes", "Threshold it first, in a GIS.")
    if (band[~unknown] >= _MOST_CODE).any():
        raise PatchwrightError(path, f"holds values of {_MOST_CODE:,} or more", "Declare them as nodata, in a GIS.")
    return np.where(unknown, np.int32(-1), np.where(unknown, 0, band).astype(np.int32))


def _is_by_colour(paths: Sequence[Path]) -> bool:
    """A palette's indices are the classes if all files agree on them, and 0 is not just the first colour met."""
    colours: dict[int, tuple[int, ...]] = {}
    by_colour = False
    for path in paths:
        with open_raster(path) as file:
            lacks_alpha = file.count == 2 and file.colorinterp[1] != ColorInterp.alpha
            if file.count > 4 or lacks_alpha or (file.count > 2 and file.dtypes[0] != "uint8"):
                cause = f"has {file.count} bands of {file.dtypes[0]}, so it is no mask"
                raise PatchwrightError(path, cause, "Give masks of one band, or of 8-bit colours.")
            if file.driver == "JPEG" or file.compression == Compression.jpeg:
                cause = "is compressed as JPEG, which has blurred its classes into other values"
                raise PatchwrightError(path, cause, "Use the mask as it was made, saved as PNG or lossless TIFF.")
            palette = _palette(file) or {}
            clashes = any(colours.setdefault(index, colour) != colour for index, colour in palette.items())
            unordered = bool(palette) and file.driver != "GTiff" and bool(_packed(*palette[0]))
            by_colour |= file.count > 2 or unordered or (clashes and file.driver != "GTiff")
    return by_colour


@dataclass(frozen=True)
class MaskValue:
    #: As `read_codes` gives it, and as users know it: "3", or "#3c1098".
    code: int
    text: str
    pixels: int
    colour: str | None
    is_stray: bool
    #: Many tools declare 0 as nodata and mean background, so that never is.
    is_nodata: bool
    #: Whether it is anywhere three pixels wide.
    is_solid: bool

    @property
    def words(self) -> str:
        return "nodata or negative values" if self.code < 0 else self.text + " (declared as nodata)" * self.is_nodata


@dataclass(frozen=True)
class Census:
    paths: tuple[Path, ...]
    by_colour: bool
    #: In order of code.
    values: tuple[MaskValue, ...]

    @property
    def pixels(self) -> int:
        return sum(one.pixels for one in self.values)

    @property
    def is_smoothed(self) -> bool:
        """Whether these are masks of 0 and 255 with a fringe of greys."""
        solid = {one.text for one in self.values if one.is_solid and not one.is_nodata}
        fringe = [int(one.text) for one in self.values if not one.is_solid and one.text.isdecimal()]
        return solid - {"0"} == {"255"} and len(fringe) > 1 and max(fringe) >= 64

    def named(self, name: object) -> list[MaskValue]:
        """By a number, or by a colour with or without its #."""
        text = str(name).strip().lower()
        if not re.fullmatch(r"-?\d+|#?[0-9a-f]{6}", text):
            raise PatchwrightError("Mask value", f"'{name}' is neither a number nor a colour", "Write 3, or '#9b9b9b'.")
        number = str(int(text)) if re.fullmatch(r"-?\d+", text) else None
        return [one for one in self.values if one.text == number or one.colour == "#" + text.removeprefix("#")]

    def meanings(self, classes: Sequence[LabelClass]) -> dict[str, str | None]:
        """For each value's text: a class name, `BACKGROUND_NAME`, or None to ignore it."""
        is_smoothed = self.is_smoothed
        is_binary = is_smoothed or {one.text for one in self.values if one.code and not one.is_nodata} in (
            {"1"},
            {"255"},
        )
        by_value = {str(one.value): one.name for one in classes}
        meanings: dict[str, str | None] = {}
        for one in self.values:
            if one.is_stray or one.is_nodata or (one.text == "255" and not is_binary):
                meanings[one.text] = None
            elif not one.code or (is_smoothed and int(one.text) < 128):
                meanings[one.text] = BACKGROUND_NAME
            else:
                plain = (classes[0].name if len(classes) == 1 else DEFAULT_CLASS) if is_binary else one.text
                meanings[one.text] = heir(one.text, classes) or by_value.get(one.text, plain)
        return meanings


def take_census(paths: Sequence[Path], *, on_event: OnEvent = ignore, cancel: Cancel = never) -> Census:
    by_colour, counts, solid = _is_by_colour(paths), Counter[int](), set[int]()
    for done, path in enumerate(paths):
        on_event(Progress(f"Reading {path.name}", done, len(paths)))
        for codes in read_codes(path, by_colour=by_colour):
            if cancel():
                raise Cancelled(path)
            counts.update(_counts(codes))
            if len(counts) > _MOST_VALUES:
                raise _too_many(path, f"over {_MOST_VALUES:,}")
            if not solid.issuperset(counts):
                exact, square = codes.astype(np.float32), np.ones((3, 3), np.uint8)
                solid.update(_counts(codes[cv2.erode(exact, square) == cv2.dilate(exact, square)]))
    census = Census(tuple(paths), by_colour, tuple(_described(counts, solid, paths, by_colour=by_colour)))
    strays = [one.pixels for one in census.values if one.is_stray]
    too_many = len(census.values) - len(strays) > MAX_CLASS_VALUE + 2 and not census.is_smoothed
    if too_many or sum(strays) > census.pixels / 4:
        raise _too_many(paths[0], f"{len(census.values):,}")
    return census


def _too_many(path: Path, count: str) -> PatchwrightError:
    return PatchwrightError(
        path,
        f"the masks hold {count} different values, and the limit is {MAX_CLASS_VALUE} classes",
        "Give masks of classes, and not photographs or object numbers. Smooth resizing spoils a mask.",
    )


def _counts(codes: Image) -> dict[int, int]:
    """By runs, which are far fewer than pixels."""
    flat = codes.ravel()
    starts = np.flatnonzero(np.diff(flat, prepend=-2))
    values, which = np.unique(flat[starts], return_inverse=True)
    return dict(
        zip(values.tolist(), np.bincount(which, np.diff(starts, append=len(flat))).astype(int).tolist(), strict=True)
    )


def _described(counts: Counter[int], solid: set[int], paths: Sequence[Path], *, by_colour: bool) -> Iterable[MaskValue]:
    """Colours that are all grey are values that were saved as colours."""
    is_grey = by_colour and all(code == (code & 255) * 0x010101 for code in counts if code >= 0)
    palette, nodata, least = dict[int, tuple[int, ...]](), {-1.0}, _STRAY_SHARE * counts.total()
    for path in paths if not by_colour else ():
        with open_raster(path) as file:
            palette = palette or _palette(file) or {}
            nodata.add(file.nodata or -1)
    thin = least * (10 if len(counts.keys() - solid) > 2 else 1)
    for code, pixels in sorted(counts.items()):
        packed = code if by_colour else int(_packed(*palette[code][:3])) if code in palette else -1
        colour, is_colour = f"#{packed:06x}" if packed >= 0 else None, by_colour and not is_grey and code >= 0
        text = str(colour if is_colour else code & 255 if is_grey and code >= 0 else code)
        stray = is_colour and (pixels < thin and code not in solid if code else pixels < least)
        yield MaskValue(code, text, pixels, colour, stray, code in nodata, code in solid)
