"""A project's labels as a vector file."""

from pathlib import Path

import numpy as np

from patchwright.export.polygon_file import polygon_file
from patchwright.files import PathName, absolute
from patchwright.project import Project

_FIELDS = {"label": np.int64, "class": object, "value": np.int32, "from_model": bool}
_BATCH = 100_000


def export_labels(project: Project, path: PathName) -> Path:
    """As a GeoPackage, GeoJSON or Shapefile, by the name's ending, with the classes' names."""
    names, labels = {one.value: one.name for one in project.classes}, project.labels
    with polygon_file(absolute(path), "labels", project.crs, _FIELDS, multi=True) as writer:
        for start in range(0, len(labels), _BATCH):
            some = labels[start : start + _BATCH]
            classes = [names[value] for value in some.values.tolist()]
            writer.add(
                some.shapes, {"label": some.ids, "class": classes, "value": some.values, "from_model": some.from_model}
            )
    return absolute(path)
