"""One scene from several files of one band each, as a VRT that refers to them."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from affine import Affine
from rasterio.dtypes import dtype_rev, typename_fwd

from patchwright.errors import PatchwrightError, writing
from patchwright.files import write_text
from patchwright.geometry import same_crs
from patchwright.imagery.scene import Scene, describe_scene, open_raster

#: How Sentinel and Landsat name a band: B04, B8A, B02_10m, VV.
_BAND = re.compile(r"(?<![a-z0-9])(?:(?:b|band)(\d{1,2})(a?)|(vv|vh|hh|hv))(?:_\d+m|_\(raw\))?$", re.I)
_RESOLUTION_FOLDER = re.compile(r"R\d+m")


def _band(path: Path) -> tuple[int, str] | None:
    found = None if path.name.startswith("MSK_") else _BAND.search(path.stem)
    return found and (int(found[1] or 0), (found[2] or found[3] or "").lower())


def share_ground(first: Scene, second: Scene) -> bool:
    """To within half of the coarser pixel."""
    between, size = ~first.transform @ second.transform, np.array([second.width, second.height])
    corners = np.array([between @ (0, 0), between @ tuple(size)]) - [(0, 0), (first.width, first.height)]
    return same_crs(first.crs, second.crs) and bool(np.abs(corners).max() <= max(between.a, 1) / 2)


def band_groups(files: Sequence[Path]) -> list[list[Scene]]:
    """Files of one band, on the same ground, whose names differ only in the band's. Each band once, at its finest."""
    named: dict[tuple[Path, str], list[Path]] = {}
    for file in filter(_band, files):
        folder = file.parents[bool(_RESOLUTION_FOLDER.fullmatch(file.parent.name))]
        named.setdefault((folder, _BAND.sub("", file.stem)), []).append(file)
    groups = []
    for paths in named.values():
        scenes = [describe_scene(path) for path in paths] if len(set(map(_band, paths))) > 1 else []
        # Plain images all lie in one place, and b1.png may as well be a tile.
        if scenes and all(one.file_crs and len(one.bands) == 1 and share_ground(scenes[0], one) for one in scenes):
            finest = {_band(scene.path) or (0, ""): scene for scene in sorted(scenes, key=lambda scene: scene.width)}
            groups.append([finest[band] for band in sorted(finest)])
    for group in groups[1:]:
        if [_band(one.path) for one in group] != [_band(one.path) for one in groups[0]]:
            cause = f"its image has other bands than that of {groups[0][0].path.name}"
            raise PatchwrightError(group[0].path, cause, "Give the same bands of each image.")
    return groups


def write_stack(scenes: Sequence[Scene], folder: Path) -> Path:
    """On the finest band's grid, to which the others are interpolated."""
    finest = max(scenes, key=lambda scene: scene.width)
    for scene in scenes:
        if not share_ground(finest, scene) or scene.dtype != finest.dtype:
            cause = f"covers other ground than {finest.path.name}, or has another data type"
            raise PatchwrightError(scene.path, cause, "Stack only the bands of one image.")
    root = ElementTree.Element("VRTDataset", rasterXSize=str(finest.width), rasterYSize=str(finest.height))
    ElementTree.SubElement(root, "SRS").text = finest.file_crs
    if finest.file_transform != Affine.identity():
        ElementTree.SubElement(root, "GeoTransform").text = ", ".join(map(repr, finest.transform.to_gdal()))
    for scene in scenes:
        for band in scene.bands:
            _add_band(root, scene, band, finest, folder)
    names = [scene.path.stem for scene in scenes]
    name = os.path.commonprefix([_BAND.sub("", name) for name in names]).strip("_-. ")  # noqa: RUF071
    key = hashlib.sha256(repr([str(scene.path) for scene in scenes]).encode()).hexdigest()[:8]
    path = folder / key / f"{name[:80] or scenes[0].path.parent.name or 'bands'}.vrt"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        write_text(path, ElementTree.tostring(root, "unicode"))
    return path


def _add_band(root: ElementTree.Element, scene: Scene, number: int, grid: Scene, folder: Path) -> None:
    band = ElementTree.SubElement(root, "VRTRasterBand", dataType=typename_fwd[dtype_rev[scene.dtype]])
    band.set("band", str(len(root.findall("VRTRasterBand"))))
    with open_raster(scene.path) as file:
        facts = {"NoDataValue": file.nodata, "Scale": file.scales[number - 1], "Offset": file.offsets[number - 1]}
    for name, value in {"Description": scene.name, **facts}.items():
        if value is not None:
            ElementTree.SubElement(band, name).text = str(value)
    source = ElementTree.SubElement(band, "SimpleSource", resampling="bilinear")
    relative = scene.path.anchor == folder.anchor  # So that a project can move with its imagery.
    place = Path(os.path.relpath(scene.path, folder / "key")) if relative else scene.path
    ElementTree.SubElement(source, "SourceFilename", relativeToVRT=str(int(relative))).text = place.as_posix()
    ElementTree.SubElement(source, "SourceBand").text = str(number)
    for name, one in (("SrcRect", scene), ("DstRect", grid)):
        ElementTree.SubElement(source, name, xOff="0", yOff="0", xSize=str(one.width), ySize=str(one.height))
