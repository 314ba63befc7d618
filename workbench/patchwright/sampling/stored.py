"""What sampling keeps in the project's GeoPackage: the split, and vetoed background."""

from pathlib import Path

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.errors import PatchwrightError
from patchwright.labels.schema import SPLITS_LAYER, VETOES
from patchwright.labels.store import Store, transaction
from patchwright.project import Project
from patchwright.sampling.regions import Regions
from patchwright.sampling.spec import SPLITS


def read_regions(store: Store, path: Path) -> tuple[Ints, Regions]:
    """The row ids and the regions of the store at `path`."""
    ids, names, shapes = store.read(SPLITS_LAYER)
    if not set(names) <= set(SPLITS):
        raise PatchwrightError(
            path,
            "a region in the layer 'splits' is none of train, val and test",
            "Correct its field 'split' in a GIS, or delete the region.",
        )
    return ids, Regions(shapes, np.array([SPLITS.index(name) for name in names], np.int64))


def add_regions(store: Store, regions: Regions) -> None:
    store.add(SPLITS_LAYER, [SPLITS[split] for split in regions.splits], regions.shapes)


def stored_split(project: Project) -> Regions:
    with transaction(project.store_path) as store:
        return read_regions(store, project.store_path)[1]


def extend_split(project: Project, regions: Regions) -> None:
    """Store regions, except on ground that has been assigned in the meantime."""
    with transaction(project.store_path, write=True) as store:
        stored = read_regions(store, project.store_path)[1]
        new, old = stored.tree.query(regions.shapes)
        overlap = shapely.area(shapely.intersection(regions.shapes[new], stored.shapes[old]))
        taken = new[overlap > 1e-4 * shapely.area(regions.shapes[new])]
        add_regions(store, regions[~np.isin(np.arange(len(regions)), taken)])


def stored_vetoes(project: Project) -> Shapes:
    with transaction(project.store_path) as store:
        return store.read(VETOES)[2]
