"""From a project and sampling settings to a plan."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
import shapely

from patchwright.arrays import Bools, Ints, Shapes
from patchwright.errors import PatchwrightError
from patchwright.geometry import boxes
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import file_identity
from patchwright.imagery.survey import survey
from patchwright.labels.placed import PlacedLabels, place_labels
from patchwright.processes import is_follower
from patchwright.progress import Cancel, OnEvent, ignore, never
from patchwright.project import Project
from patchwright.sampling.anchors import Anchors, find_anchors
from patchwright.sampling.background import Candidates, choose_background, find_candidates, wanted_background
from patchwright.sampling.baselines import with_strategy
from patchwright.sampling.ground import lay_out_grounds, members, window_bounds
from patchwright.sampling.layout import Layout
from patchwright.sampling.negatives import hard_negatives
from patchwright.sampling.objects import Clusters, cluster_anchors, object_windows
from patchwright.sampling.pieces import cut_pieces
from patchwright.sampling.plan import Patches, PatchPlan
from patchwright.sampling.regions import Regions
from patchwright.sampling.resolution import working_scenes
from patchwright.sampling.spec import BACKGROUND_PATCH, MAX_PATCHES, OBJECT, TRAIN, SamplingSpec
from patchwright.sampling.split import split_new_ground
from patchwright.sampling.stored import extend_split, stored_split, stored_vetoes


def plan_patches(project: Project, spec: SamplingSpec | None = None) -> PatchPlan:
    """Plan with these settings, or the project's own. The first plan that holds ground out stores the split."""
    return Planner().plan(project, spec)


class Planner:
    """Plans again and again, redoing only the stages whose inputs changed. One thread may use it at a time."""

    def __init__(self, *, on_event: OnEvent = ignore, cancel: Cancel = never) -> None:
        """Those are for the first reading of a large scene without overviews, which may take minutes."""
        self._on_event, self._cancel = on_event, cancel
        self._stages: dict[str, tuple[object, Any]] = {}

    def _stage[T](self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        if name not in self._stages or self._stages[name][0] != inputs:
            self._stages.pop(name, None)
            self._stages[name] = inputs, compute()
        return cast(T, self._stages[name][1])

    def plan(self, project: Project, spec: SamplingSpec | None = None) -> PatchPlan:
        project = project.snapshot()
        spec = spec or project.settings.sampling
        project.require_scenes()
        for scene in project.scenes:
            file_identity(scene.path)  # Names a missing file, even one that gives no patch.
        with Reader() as reader:
            layout = self._layout(project, spec, reader)
            return self._sample(project, layout, spec, reader)

    def _layout(self, project: Project, spec: SamplingSpec, reader: Reader) -> Layout:
        scenes = working_scenes(project.scenes, spec.pixel_size_m)
        placed = self._stage(
            "placed",
            (
                scenes,
                project.labels,
                project.content.areas.table,
                project.content.ranks.tobytes(),
                project.content.reviewed.table,
            ),
            lambda: tuple(place_labels(scene, project.content) for scene in scenes),
        )
        stored, provisional = self._split(project, placed, spec)
        regions = stored + provisional

        def lay_out() -> Layout:
            for labels in placed:
                if len(labels.on_scene) or spec.strategy != "object":
                    survey(labels.scene, reader, on_event=self._on_event, cancel=self._cancel)
            grounds = lay_out_grounds(placed, regions, project.crs, has_complete=project.has_complete_areas)
            if not grounds:
                cause = "all its ground is held out, and none of it lies in a complete area"
                raise PatchwrightError(project.folder, cause, "Mark some of it complete, or remake the split.")
            return Layout(
                project.crs, placed, regions, provisional, grounds, cut_pieces(grounds, placed, project.crs, reader)
            )

        return self._stage("layout", (placed, stored.fingerprint, provisional.fingerprint), lay_out)

    def _split(self, project: Project, placed: tuple[PlacedLabels, ...], spec: SamplingSpec) -> tuple[Regions, Regions]:
        """The stored regions and the provisional ones. Shares other than the project's are never stored."""
        own = project.settings.sampling
        own_shares = spec.split == own.split

        def propose(stored: Regions) -> tuple[Regions, Regions]:
            # The patch size only matters while labelled ground is left to assign.
            undecided = "split" not in self._stages or len(self._stages["split"][1][0])
            return self._stage(
                "split",
                (placed, stored.fingerprint, spec.split, spec.patch_size_px if undecided else None),
                lambda: split_new_ground(
                    project.scenes,
                    placed,
                    labels=project.labels,
                    complete=project.complete,
                    crs=project.crs,
                    stored=stored,
                    spec=spec,
                ),
            )

        stored = stored_split(project) if own_shares else Regions()
        labelled, unlabelled = propose(stored)
        # A split that falls short stays open if that may be down to this call's sizes, or if it holds nothing out.
        splits = set((stored + labelled).splits.tolist())
        full = all(split in splits for split, share in enumerate(spec.split) if share)
        # So does one of labels that are being drawn: made from the first few, it would hold out next to nothing.
        final = own_shares and not project.content.drawn and (full or (splits != {TRAIN} and spec.same_sizes(own)))
        if len(labelled) and final and not is_follower():
            with suppress(PatchwrightError):  # In a read-only folder it stays open, until training needs it stored.
                extend_split(project, labelled)
            stored = stored_split(project)
            labelled, unlabelled = propose(stored)
        return stored, labelled + unlabelled

    def _objects(
        self, ids: Ints, layout: Layout, spec: SamplingSpec, reader: Reader
    ) -> tuple[Anchors, Clusters, Ints, Patches]:
        anchors = self._stage(
            "anchors",
            (layout, spec.patch_size_px, spec.min_object_px, spec.keep_whole, spec.boundary_anchors),
            lambda: find_anchors(layout.pieces, layout.grounds, layout.scenes, spec, reader),
        )
        if len(anchors) > MAX_PATCHES:
            cause = (
                f"{spec.patch_size_px} px would give up to {len(anchors):,} patches, and the limit is {MAX_PATCHES:,}"
            )
            raise PatchwrightError("Patch size", cause, "Use larger patches or pixels, or a larger smallest object.")
        clusters, anchor_cluster = self._stage(
            "clusters", (anchors, spec.d_min), lambda: cluster_anchors(anchors, layout.pieces, spec)
        )

        def place() -> Patches:
            origins = object_windows(clusters, anchors, ids, layout, spec)
            return Patches.at(layout, clusters.ground, origins, OBJECT, anchors.pin[clusters.leader])

        return anchors, clusters, anchor_cluster, self._stage("objects", (clusters, spec.jitter, spec.seed), place)

    def _sample(self, project: Project, layout: Layout, spec: SamplingSpec, reader: Reader) -> PatchPlan:
        size = spec.patch_size_px
        mine = partial(find_candidates, layout, reader, size=size, has_complete=project.has_complete_areas)
        with ThreadPoolExecutor(1, thread_name_prefix="background") as pool:  # The two do not depend on each other.
            mining = pool.submit(self._stage, "candidates", (layout, size), mine)
            anchors, clusters, anchor_cluster, objects = self._objects(project.labels.ids, layout, spec, reader)
        candidates = mining.result()
        vetoes = stored_vetoes(project)
        vetoed = _vetoed(candidates, layout, vetoes, project.crs, size)
        wanted = wanted_background(np.bincount(objects.split, minlength=3), spec.background_ratio)
        splits = layout.ground_split[candidates.ground]
        chosen = candidates[choose_background(candidates, splits, vetoed, wanted, spec.seed)]
        negatives = [hard_negatives(layout, vetoes, spec)] if len(project.content.rejected) else []
        background = Patches.at(layout, chosen.ground, chosen.origin, BACKGROUND_PATCH)
        centred = Patches.joined([objects, *negatives, background])
        if negatives:  # One that has the window of a background patch takes its place.
            centred = centred[np.sort(layout.distinct(centred.ground, centred.origin))]
        plan = PatchPlan(
            project=project,
            spec=spec,
            layout=layout,
            patches=centred,
            centred=centred,
            anchors=anchors,
            clusters=clusters,
            anchor_cluster=anchor_cluster,
            candidates=candidates,
            vetoed=vetoed,
            vetoes=vetoes,
            background_wanted=int(wanted.sum()),
        )
        return with_strategy(plan, spec.strategy, reader)


def _vetoed(candidates: Candidates, layout: Layout, vetoes: Shapes, crs: str, size: int) -> Bools:
    """Any window that overlaps a vetoed one may hide the same object."""
    vetoed = np.zeros(len(candidates), bool)
    for index, rows in members(layout.ground_scene[candidates.ground]) if len(vetoes) else []:
        scene = layout.scenes[index]
        near = vetoes[shapely.intersects(vetoes, scene.footprint(crs))]
        if len(near):
            windows = boxes(window_bounds(candidates.origin[rows], size) + np.array([0.5, 0.5, -0.5, -0.5]))
            tree = shapely.STRtree(scene.to_pixels(near, crs))
            vetoed[rows[tree.query(windows, predicate="intersects")[0]]] = True
    return vetoed
