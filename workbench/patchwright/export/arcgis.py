"""ArcGIS's "Classified Tiles": a whole data set for each split, since its loader splits at random."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from patchwright.arrays import Image, Mask
from patchwright.export.geotiff import GeoTiffs
from patchwright.export.items import Item, Items
from patchwright.export.layout import Written, write_file
from patchwright.export.statistics import Statistics


class ClassifiedTiles(GeoTiffs):
    mask_nodata = None

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        self._numbers = np.zeros(256, np.uint8)
        self._numbers[[one.value for one in self.classes]] = range(1, len(self.classes) + 1)
        self.facts |= {"ignore": None, "mask_values": {one.name: n for n, one in enumerate(self.classes, 1)}}
        self.notices.append(
            "ArcGIS numbers classes from 1 and cannot ignore pixels, so nodata is background in the labels."
        )

    def path(self, item: Item, kind: str) -> str:
        return super().path(item, "labels" if kind == "masks" else kind)

    def pixels(self, item: Item) -> tuple[Image, Mask]:
        return item.patch.image, self._numbers[item.patch.codes]

    def finish(self, root: Path, written: Sequence[Written], statistics: Mapping[str, Statistics]) -> None:
        for folder, own in statistics.items():
            pairs = [
                (one.image.partition("/")[2], one.mask.partition("/")[2]) for one in written if one.folder == folder
            ]
            write_file(root / folder / "map.txt", "".join(f"{image} {mask}\n" for image, mask in pairs).encode())
            write_file(root / folder / "esri_accumulated_stats.json", json.dumps(self._counts(own), indent=2).encode())
            definition = self._definition(statistics["train"])
            write_file(root / folder / "esri_model_definition.emd", json.dumps(definition, indent=2).encode())

    def _counts(self, own: Statistics) -> dict[str, Any]:
        size, count = self.items.plan.spec.patch_size_px, len(self.classes)
        pixels, images = own.classes[:, 1 : count + 1].tolist()
        return {
            "Version": 2,
            "NumBands": own.bands.shape[1],
            "TileSizeX": size,
            "TileSizeY": size,
            "NumClasses": count,
            "NumTiles": own.patches,
            "OutputFeatures": False,
            "MetaDataMode": "Classified_Tiles",
            "Classes": [{"ClassValue": n, "ClassName": one.name} for n, one in enumerate(self.classes, 1)],
            "ClassPixelStats": {
                "NumClasses": count,
                "NumImagesTotal": own.patches,
                "NumImagesPerClass": images,
                "NumPixelsPerClass": pixels,
            },
        }

    def _definition(self, training: Statistics) -> dict[str, Any]:
        scene, size = self.items.plan.scenes[0], self.items.plan.spec.patch_size_px
        classes = [
            {"Value": n, "Name": one.name, "Color": list(bytes.fromhex(one.colour[1:]))}
            for n, one in enumerate(self.classes, 1)
        ]
        definition = {"ImageHeight": size, "ImageWidth": size, "MetaDataMode": "Classified_Tiles", "Classes": classes}
        if (scene.dtype, len(scene.bands)) == ("uint8", 3):
            return definition
        names = [f"Band_{band}" for band in scene.bands]
        bands = [
            {"BandName": name, "Min": row["min"], "Max": row["max"], "Mean": row["mean"], "StdDev": row["std"]}
            for name, row in zip(names, training.band_rows(), strict=True)
        ]
        rasters = {"RasterCount": 1, "SensorName": "Generic", "BandNames": names}
        return definition | {"InputRastersProps": rasters, "AllTilesStats": bands}
