"""A project: scenes, labels and settings in one folder."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

from patchwright.arrays import MAX_CLASS_VALUE
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.files import (
    IMAGE_SUFFIXES,
    LABEL_SUFFIXES,
    PROJECT_FILE,
    PathName,
    PathNames,
    absolute,
    creating,
    find_files,
)
from patchwright.geometry import WGS84, crs_name, repaired, same_crs
from patchwright.imagery.adding import check_scenes, label_crs
from patchwright.imagery.scene import Scene
from patchwright.labels.adding import VectorOptions, read_on_scenes, repeated
from patchwright.labels.classes import DEFAULT_CLASS, UNCLASSIFIED, assign_classes
from patchwright.labels.store import CLASSES, COMPLETE, LABELS, SPLITS_LAYER, STORE_FILE, create_store, transaction
from patchwright.labels.table import LabelClass, LabelTable
from patchwright.learning.spec import TrainSpec
from patchwright.progress import Cancel, Notice, OnEvent, ignore, never
from patchwright.project_file import ProjectFile, Settings, read_project_file, write_project_file
from patchwright.sampling.spec import SamplingSpec
from patchwright.wording import counted, listed

PROJECT_ENTRIES = (PROJECT_FILE, STORE_FILE, "runs")


@dataclass(frozen=True)
class Account:
    """What a change added, and what it repaired, skipped or assumed."""

    added: int
    noun: str
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n".join([f"Added {counted(self.added, self.noun)}.", *self.notes])


class Project:
    """An open project. Each change is checked first and on disk when its method returns.

    The attributes are immutable values that a change replaces, so `snapshot` is cheap and safe to hand to
    another thread.
    """

    folder: Path
    scenes: tuple[Scene, ...]
    settings: Settings
    generated: bool
    #: Of the labels and of every other stored shape.
    crs: str
    classes: tuple[LabelClass, ...]
    labels: LabelTable
    #: The union of the areas marked as fully labelled; it may be empty.
    complete: Any

    def __init__(self, folder: PathName) -> None:
        """Open a project by its folder or its `project.json`."""
        path = absolute(folder)
        self.folder = path.parent if path.name == PROJECT_FILE else path
        self._adopt(read_project_file(self.folder))
        self._load_labels()

    @classmethod
    def create(
        cls,
        folder: PathName,
        *,
        images: PathNames = (),
        labels: PathNames = (),
        complete: PathNames = (),
        class_field: str | None = None,
        layer: str | None = None,
        complete_layer: str | None = None,
        encoding: str | None = None,
        bands: Sequence[int] | None = None,
        nodata: float | None = None,
        on_event: OnEvent = ignore,
    ) -> Self:
        """Make a project. `complete` is polygon files, or "all". If any input is refused, nothing is made."""
        path = absolute(folder)
        with creating(path, own=PROJECT_ENTRIES):
            create_store(path / STORE_FILE, WGS84)
            write_project_file(path, ProjectFile())
            project = cls(path)
            accounts = []
            if images:
                accounts.append(project.add_scenes(images, bands=bands, nodata=nodata, on_event=on_event))
            everything = complete == "all"
            areas = [] if everything else find_files(complete, LABEL_SUFFIXES)
            if labels:
                # A folder of labels often holds the outline of the labelled area too, which is not an object.
                labels = find_files(labels, LABEL_SUFFIXES, skip=areas)
                accounts.append(
                    project.import_labels(
                        labels, class_field=class_field, layer=layer, encoding=encoding, on_event=on_event
                    )
                )
            if complete:
                accounts.append(
                    project.mark_scenes_complete()
                    if everything
                    else project.import_complete_areas(areas, layer=complete_layer)
                )
        for account in accounts:
            on_event(Notice(str(account)))
        return project

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def store_path(self) -> Path:
        return self.folder / STORE_FILE

    @property
    def has_complete_areas(self) -> bool:
        return not self.complete.is_empty

    def snapshot(self) -> Self:
        return copy.copy(self)

    def require_scenes(self) -> None:
        if not self.scenes:
            raise PatchwrightError(self.folder, "has no imagery", "Add a scene first.")

    def info(self) -> dict[str, Any]:
        """What `patchwright info --json` prints."""
        return {
            "folder": str(self.folder),
            "generated": self.generated,
            "scenes": [
                {
                    "path": str(scene.path),
                    "width": scene.width,
                    "height": scene.height,
                    "bands": len(scene.bands),
                    "dtype": scene.dtype,
                    "crs": crs_name(scene.crs),
                    "pixel_size_m": scene.pixel_size_m,
                }
                for scene in self.scenes
            ],
            "classes": [
                {"value": one.value, "name": one.name, "objects": self.labels.count(one.value)} for one in self.classes
            ],
            "objects": len(self.labels),
            "has_complete_areas": self.has_complete_areas,
            "settings": self.settings.as_json(),
        }

    # Scenes and settings

    def _adopt(self, contents: ProjectFile) -> None:
        self.scenes, self.settings, self.generated = contents.scenes, contents.settings, contents.generated

    def _rewrite(self, **changes: Any) -> None:
        """Change some entries of `project.json`, keeping what another program has written to the others."""
        contents = replace(read_project_file(self.folder), **changes)
        write_project_file(self.folder, contents)
        self._adopt(contents)

    def add_scenes(
        self,
        paths: PathNames,
        *,
        bands: Sequence[int] | None = None,
        nodata: float | None = None,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> Account:
        """Reference image files, or folders of them. The files are never changed or copied."""
        known = read_project_file(self.folder).scenes
        files = find_files(paths, IMAGE_SUFFIXES)
        new, notes = check_scenes(files, known, bands=bands, nodata=nodata, on_event=on_event, cancel=cancel)
        if new:
            scenes = (*known, *new)
            crs = label_crs(scenes, self.crs if known or len(self.labels) else new[0].crs)
            if not same_crs(crs, self.crs):
                create_store(self.store_path, crs)
                self._load_labels()
            self._rewrite(scenes=scenes)
        return Account(len(new), "scene", tuple(notes))

    def remove_scene(self, path: PathName) -> None:
        """Drop the reference to an image. The file and the labels on it stay."""
        self._rewrite(scenes=tuple(s for s in read_project_file(self.folder).scenes if s.path != absolute(path)))

    def save_settings(
        self,
        *,
        sampling: SamplingSpec | None = None,
        augment: AugmentSpec | None = None,
        training: TrainSpec | None = None,
    ) -> None:
        """Make these the project's own settings. New split shares discard the stored split."""
        old = read_project_file(self.folder).settings
        if sampling and sampling.split != old.sampling.split:
            self.clear_split()
        self._rewrite(settings=Settings(sampling or old.sampling, augment or old.augment, training or old.training))

    def mark_generated(self) -> None:
        self._rewrite(generated=True)

    # Labels

    def _load_labels(self) -> None:
        with transaction(self.store_path) as store:
            crs, classes = store.crs(), store.classes()
            ids, values, shapes = store.read(LABELS)
        known = {one.value for one in classes if 1 <= one.value <= MAX_CLASS_VALUE}
        if not known.issuperset(values):
            stray = next(fid for fid, value in zip(ids, values, strict=True) if value not in known)
            raise PatchwrightError(
                self.store_path,
                f"the label with fid {stray} has a class that is not in the table 'classes'",
                f"In a GIS, set its field 'class' to one of {sorted(known)}.",
            )
        labels = LabelTable(ids, np.array(values, np.int64), shapes)
        self.crs, self.classes, self.labels = crs, classes, labels[~shapely.is_empty(shapes)]
        self._load_complete()

    def import_labels(
        self,
        paths: PathNames,
        *,
        class_field: str | None = None,
        class_name: str = DEFAULT_CLASS,
        layer: str | None = None,
        encoding: str | None = None,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> Account:
        """Add the polygons of vector files in any CRS. With no `class_field`, all are of class `class_name`."""
        self.require_scenes()
        files = find_files(paths, LABEL_SUFFIXES)
        options = VectorOptions(class_field, layer, encoding)
        found, sources = read_on_scenes(files, self.scenes, self.crs, options, on_event=on_event, cancel=cancel)
        unnamed = UNCLASSIFIED if class_field else " ".join(class_name.split()) or DEFAULT_CLASS
        new = ~repeated(found.shapes, sources, self.labels)
        names = [name or unnamed for name in itertools.compress(found.names, new)]
        with transaction(self.store_path, write=True) as store:
            values, classes = assign_classes(names, store.classes(), subject=str(files[0]))
            store.add_classes(classes)
            store.add(LABELS, values.tolist(), found.shapes[new])
        self._load_labels()
        if known := int(np.count_nonzero(~new)):
            found.notes.append(f"Skipped {counted(known, 'polygon')} that the project already has.")
        if classes and class_field:
            found.notes.append(f"In masks, {listed(f'{one.name} is {one.value}' for one in classes)}.")
        return Account(len(new) - known, "label", tuple(found.notes))

    def remove_labels(self) -> None:
        """Remove all labels and classes, to import them afresh. Complete areas and the split stay."""
        with transaction(self.store_path, write=True) as store:
            store.remove(LABELS)
            store.remove(CLASSES)
        self._load_labels()
        self.save_settings(augment=self.settings.augment.changed(paste_classes=None))

    # Complete areas

    def _load_complete(self) -> None:
        with transaction(self.store_path) as store:
            self.complete = shapely.union_all(shapely.make_valid(store.read(COMPLETE)[2]))

    def add_complete_areas(self, shapes: Any, *, source: str = "drawn") -> Account:
        """Mark one polygon or several, in the project's CRS, as fully labelled: what has no label is background."""
        shapes = np.array([area for area in map(repaired, np.atleast_1d(shapes)) if not area.is_empty], object)
        if not shapely.STRtree(shapes).query([s.footprint(self.crs) for s in self.scenes], "intersects").size:
            raise PatchwrightError(
                "Complete area", "touches no scene", f"Give polygons on the imagery, in {crs_name(self.crs)}."
            )
        with transaction(self.store_path, write=True) as store:
            store.add(COMPLETE, [source] * len(shapes), shapes)
        self._load_complete()
        return Account(len(shapes), "complete area")

    def import_complete_areas(
        self, paths: PathNames, *, layer: str | None = None, on_event: OnEvent = ignore, cancel: Cancel = never
    ) -> Account:
        self.require_scenes()
        files, options = find_files(paths, LABEL_SUFFIXES), VectorOptions(layer=layer)
        found, _ = read_on_scenes(files, self.scenes, self.crs, options, on_event=on_event, cancel=cancel)
        return replace(self.add_complete_areas(found.shapes, source="imported"), notes=tuple(found.notes))

    def mark_scenes_complete(self, scenes: Sequence[Scene] | None = None) -> Account:
        """Mark these scenes, or all, as fully labelled."""
        self.require_scenes()
        footprints = [scene.footprint(self.crs) for scene in (self.scenes if scenes is None else scenes)]
        return self.add_complete_areas(footprints, source="scene")

    def remove_complete_areas(self, point: Any) -> int:
        """Remove the complete areas that hold a point of the project's CRS, and say how many there were."""
        with transaction(self.store_path, write=True) as store:
            ids, _, shapes = store.read(COMPLETE)
            ids = ids[shapely.intersects(shapes, point)]
            store.remove(COMPLETE, ids.tolist())
        self._load_complete()
        return len(ids)

    def clear_split(self) -> None:
        """Forget the stored split; the next plan makes a new one."""
        with transaction(self.store_path, write=True) as store:
            store.remove(SPLITS_LAYER)
