"""A project: scenes, labels and settings in one folder."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

from patchwright.arrays import Ints
from patchwright.augment.spec import AugmentSpec
from patchwright.errors import PatchwrightError
from patchwright.files import (
    LABEL_SUFFIXES,
    PROJECT_FILE,
    STACKS,
    PathName,
    PathNames,
    absolute,
    creating,
    each_path,
    find_files,
    project_folder,
)
from patchwright.geometry import WGS84, crs_name, is_pixels, repaired, same_crs
from patchwright.imagery.adding import check_scenes, label_crs, with_bands
from patchwright.imagery.gathering import gather_images, gather_masks
from patchwright.imagery.relink import relinked
from patchwright.imagery.scene import Scene
from patchwright.labels.adding import VectorOptions, read_on_scenes
from patchwright.labels.classes import DEFAULT_CLASS
from patchwright.labels.content import SOURCES, Content, Edit
from patchwright.labels.importing import importing_polygons
from patchwright.labels.label_class import LabelClass
from patchwright.labels.ledger import Ledger
from patchwright.labels.mask_values import Census, take_census
from patchwright.labels.masks import importing_masks, mask_grids
from patchwright.labels.new_store import create_store, reproject_store
from patchwright.labels.packing import unpacked
from patchwright.labels.schema import SPLITS_LAYER
from patchwright.labels.store import STORE_FILE, transaction
from patchwright.labels.table import LabelTable
from patchwright.labels.vector import Polygons
from patchwright.learning.spec import TrainSpec
from patchwright.prediction.spec import PredictSpec
from patchwright.progress import Cancel, Notice, OnEvent, ignore, never
from patchwright.project_file import FORMAT_VERSION, ProjectFile, read_project_file, write_project_file
from patchwright.sampling.spec import SamplingSpec
from patchwright.settings import Settings
from patchwright.view_spec import ViewSpec
from patchwright.wording import counted

PROJECT_ENTRIES = (PROJECT_FILE, STORE_FILE, "runs", STACKS)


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
    view: ViewSpec
    prediction: PredictSpec
    generated: bool
    #: The window sets this, and has a thread of its own call `ledger.sync`.
    saves_later = False
    _frozen: Content | None = None

    def __init__(self, folder: PathName) -> None:
        """Open a project by its folder or its `project.json`. One of an older format is upgraded, if it is writable."""
        self.folder = project_folder(folder)
        contents = read_project_file(self.folder)
        self._adopt(contents)
        with transaction(self.store_path) as store:
            current = store.schema.is_current
        if not current or contents.format_version < FORMAT_VERSION:
            with suppress(PatchwrightError), transaction(self.store_path, write=True, wait_s=1):
                self._rewrite()
        self.ledger = Ledger(self.store_path)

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
        crs: str | None = None,
        stack: bool = False,
        masks: PathNames = (),
        ignore: Iterable[int | str] = (),
        class_map: Mapping[str, str | None] | None = None,
        on_event: OnEvent = ignore,
    ) -> Self:
        """Make a project. `complete` is polygon files, or "all". If any input is refused, nothing is made."""
        path = absolute(folder)
        with creating(path, own=PROJECT_ENTRIES):
            create_store(path / STORE_FILE, WGS84)
            write_project_file(path, ProjectFile())
            project = cls(path)
            accounts = []
            images = each_path(images)
            masks = gather_masks(masks, images)
            if images:
                how: dict[str, Any] = {"bands": bands, "nodata": nodata, "crs": crs, "stack": stack}
                accounts.append(project.add_scenes(images, **how, skip=set(masks), on_event=on_event))
            if masks:
                accounts.append(project.import_masks(masks, ignore=ignore, class_map=class_map, on_event=on_event))
            everything = complete == "all"
            areas = [] if everything else find_files(complete, LABEL_SUFFIXES)
            if labels:
                # A folder of labels often holds the outline of the labelled area too, which is not an object.
                labels = find_files(labels, LABEL_SUFFIXES, skip=areas)
                accounts.append(
                    project.import_labels(
                        labels,
                        class_field=class_field,
                        class_map=None if masks else class_map,
                        layer=layer,
                        encoding=encoding,
                        on_event=on_event,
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
    def content(self) -> Content:
        """Classes, labels, complete areas and reviewed outlines."""
        return self._frozen or self.ledger.content

    @property
    def crs(self) -> str:
        """Of the labels and of every other stored shape."""
        return self.content.crs

    @property
    def classes(self) -> tuple[LabelClass, ...]:
        return self.content.classes

    @property
    def labels(self) -> LabelTable:
        return self.content.labels.table

    @property
    def complete(self) -> Any:
        """The union of the areas marked as fully labelled; it may be empty."""
        return self.content.complete

    @property
    def has_complete_areas(self) -> bool:
        return not self.complete.is_empty

    def snapshot(self) -> Self:
        frozen = copy.copy(self)
        frozen._frozen = self.content
        return frozen

    def reload(self) -> None:
        """Take in what other programs have stored."""
        self._adopt(read_project_file(self.folder))
        self._catch_up()

    def require_scenes(self) -> None:
        if not self.scenes:
            raise PatchwrightError(self.folder, "has no imagery", "Add a scene first.")

    def info(self) -> dict[str, Any]:
        """What `patchwright info --json` prints."""
        return {
            "folder": str(self.folder),
            "generated": self.generated,
            "scenes": [scene.info() for scene in self.scenes],
            "classes": [
                {"value": one.value, "name": one.name, "objects": self.labels.count(one.value)} for one in self.classes
            ],
            "objects": len(self.labels),
            "objects_from_model": int(self.labels.from_model.sum()),
            "has_complete_areas": self.has_complete_areas,
            "settings": self.settings.as_json(),
        }

    # Scenes and settings

    def _adopt(self, contents: ProjectFile) -> None:
        self.scenes, self.settings, self.generated = contents.scenes, contents.settings, contents.generated
        self.view, self.prediction = contents.view, contents.prediction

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
        crs: str | None = None,
        stack: bool = False,
        skip: Collection[Path] = (),
        hurry: bool = False,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> Account:
        """Reference image files, or folders of them. The files are never changed or copied.

        `crs` is for files with a world file alone. With `stack`, the files are the bands of one scene.
        In a `hurry`, a large file without overviews is tried in a few places, and read whole by the first plan.
        """
        stored = read_project_file(self.folder)
        known = stored.scenes
        gathered = gather_images(paths, self.folder / STACKS, stack=stack, skip=skip)
        new = check_scenes(
            gathered,
            known,
            stored.removed,
            bands=bands,
            nodata=nodata,
            crs=crs,
            hurry=hurry,
            on_event=on_event,
            cancel=cancel,
        )
        if new:
            scenes = (*known, *new)
            common = label_crs(scenes, self.crs if known or len(self.labels) else new[0].crs)
            if not same_crs(common, self.crs):
                self.ledger.sync()
                reproject_store(self.store_path, common)
                self.ledger.sync()
                self._frozen = None
            self._rewrite(scenes=scenes)
        return Account(len(new), "scene", tuple(gathered.notes))

    def choose_bands(
        self,
        bands: Sequence[int] | None,
        nodata: float | None = None,
        *,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> None:
        """Set the bands that models and exports get, or all with None, and the declared nodata value of every scene."""
        old = read_project_file(self.folder).scenes
        self._rewrite(scenes=with_bands(old, bands, nodata, on_event=on_event, cancel=cancel))

    def remove_scene(self, path: PathName) -> None:
        """Drop the reference to an image. The file and the labels on it stay."""
        stored = read_project_file(self.folder)
        plain = [scene for scene in stored.scenes if scene.path == absolute(path) and is_pixels(scene.crs)]
        scenes = tuple(scene for scene in stored.scenes if scene.path != absolute(path))
        self._rewrite(scenes=scenes, removed=tuple(dict.fromkeys([*stored.removed, *plain])))

    def relink_scenes(self, place: PathName, *, on_event: OnEvent = ignore, cancel: Cancel = never) -> str:
        """Look for missing scenes in a folder, or at and around one of their files, and say what came of it."""
        old = read_project_file(self.folder).scenes
        scenes, outcome = relinked(old, absolute(place), on_event=on_event, cancel=cancel)
        if scenes != old:
            self._rewrite(scenes=scenes)
        return outcome

    def save_settings(
        self,
        *,
        sampling: SamplingSpec | None = None,
        augment: AugmentSpec | None = None,
        training: TrainSpec | None = None,
        view: ViewSpec | None = None,
        prediction: PredictSpec | None = None,
    ) -> None:
        """Make these the project's own settings. New split shares discard the stored split."""
        stored = read_project_file(self.folder)
        old = stored.settings
        if sampling and sampling.split != old.sampling.split:
            self.clear_split()
        settings = Settings(sampling or old.sampling, augment or old.augment, training or old.training)
        self._rewrite(settings=settings, view=view or stored.view, prediction=prediction or stored.prediction)

    def mark_generated(self) -> None:
        self._rewrite(generated=True)

    # Labels

    def _record[T](self, act: Callable[[], T]) -> T:
        self._frozen = None
        if self.saves_later:
            return act()
        with self.ledger.storing():
            result = act()
        if (augment := self.settings.augment.among([one.value for one in self.classes])) != self.settings.augment:
            self.save_settings(augment=augment)
        return result

    def _catch_up(self) -> None:
        self._record(lambda: None)

    def apply(self, edit: Edit) -> Edit:
        """Make an edit from `patchwright.edits`. Returns it as it was applied, with the ids of any new labels."""
        return self._record(lambda: self.ledger.apply(edit))

    def undo(self) -> bool:
        """Take back this object's last change to labels, classes or complete areas, if there is one."""
        return self._record(self.ledger.undo) is not None

    def redo(self) -> bool:
        return self._record(self.ledger.redo) is not None

    def import_labels(
        self,
        paths: PathNames,
        *,
        class_field: str | None = None,
        class_name: str = DEFAULT_CLASS,
        class_map: Mapping[str, str | None] | None = None,
        layer: str | None = None,
        encoding: str | None = None,
        read: Callable[..., tuple[Polygons, Ints]] = read_on_scenes,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> Account:
        """Add the polygons of vector files in any CRS. With no `class_field`, all are of class `class_name`.

        `class_map` leads from the field's values, "" being the empty one, to class names, or to None to skip them.
        The window has `read` use another process.
        """
        self.require_scenes()
        files = find_files(paths, LABEL_SUFFIXES)
        options = VectorOptions(class_field, layer, encoding)
        found, sources = read(files, self.scenes, self.crs, options, on_event=on_event, cancel=cancel)
        unnamed = None if class_field or any(found.names) else " ".join(class_name.split()) or DEFAULT_CLASS
        self._catch_up()
        edit, notes = importing_polygons(
            self.content, found, sources, unnamed=unnamed, class_map=class_map or {}, subject=str(files[0])
        )
        return Account(len(self.apply(edit).labels.added), "label", tuple(notes))

    def import_masks(
        self,
        paths: PathNames | Census,
        *,
        ignore: Iterable[int | str] = (),
        class_map: Mapping[str, str | None] | None = None,
        on_event: OnEvent = ignore,
        cancel: Cancel = never,
    ) -> Account:
        """Add the labels of class or colour masks, whose ground is then complete but for the values to `ignore`."""
        self.require_scenes()
        files = paths.paths if isinstance(paths, Census) else gather_masks(paths, [scene.path for scene in self.scenes])
        grids = mask_grids(files, self.scenes, self.crs)
        census = paths if isinstance(paths, Census) else take_census(files, on_event=on_event, cancel=cancel)
        self._catch_up()
        how: dict[str, Any] = {
            "ignored": [ignore] if isinstance(ignore, int | str) else ignore,
            "class_map": class_map or {},
        }
        edit, notes = importing_masks(self.content, census, grids, **how, on_event=on_event, cancel=cancel)
        return Account(len(self.apply(edit).labels.added), "label", tuple(notes))

    def remove_labels(self) -> None:
        """Remove all labels and classes, to import them afresh. Complete areas and the split stay."""
        self._catch_up()
        self.apply(self.content.edit("removing all labels", removed=self.labels, classes=()))

    # Complete areas

    def add_complete_areas(self, shapes: Any, *, source: str = "drawn") -> Account:
        """Mark one polygon or several, in the project's CRS, as fully labelled: what has no label is background."""
        shapes = np.array([area for area in map(repaired, np.atleast_1d(shapes)) if not area.is_empty], object)
        if not shapely.STRtree(shapes).query([s.footprint(self.crs) for s in self.scenes], "intersects").size:
            raise PatchwrightError(
                "Complete area", "touches no scene", f"Give polygons on the imagery, in {crs_name(self.crs)}."
            )
        added = LabelTable.of(shapely.force_2d(shapes), SOURCES.index(source) if source in SOURCES else 0)
        self.apply(self.content.edit("adding complete areas", layer="areas", added=added))
        return Account(len(shapes), "complete area")

    def import_complete_areas(
        self, paths: PathNames, *, layer: str | None = None, on_event: OnEvent = ignore, cancel: Cancel = never
    ) -> Account:
        self.require_scenes()
        files, options = find_files(paths, LABEL_SUFFIXES), VectorOptions(layer=layer)
        found, _ = read_on_scenes(files, self.scenes, self.crs, options, on_event=on_event, cancel=cancel)
        return replace(self.add_complete_areas(unpacked(found.shapes), source="imported"), notes=tuple(found.notes))

    def mark_scenes_complete(self, scenes: Sequence[Scene] | None = None) -> Account:
        """Mark these scenes, or all, as fully labelled."""
        self.require_scenes()
        footprints = [scene.footprint(self.crs) for scene in (self.scenes if scenes is None else scenes)]
        return self.add_complete_areas(footprints, source="scene")

    def remove_complete_areas(self, point: Any) -> int:
        """Remove the complete areas that hold a point of the project's CRS, and say how many there were."""
        self._catch_up()
        areas = self.content.areas.table
        areas = areas[shapely.intersects(areas.shapes, point)]
        self.apply(self.content.edit("removing complete areas", layer="areas", removed=areas))
        return len(areas)

    def clear_split(self) -> None:
        """Forget the stored split; the next plan makes a new one."""
        with transaction(self.store_path, write=True) as store:
            store.remove(SPLITS_LAYER)
