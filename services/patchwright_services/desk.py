"""What the editing tools share: the layer and class being drawn, the selection, and which shapes are in reach."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import get_ident
from typing import Any

import numpy as np
import shapely

from patchwright import edits
from patchwright.arrays import Ints, distinct
from patchwright.errors import PatchwrightError
from patchwright.geometry import repaired
from patchwright.imagery.scene import Scene
from patchwright.labels.classes import DEFAULT_CLASS, class_key
from patchwright.labels.content import Content, Edit, LayerName
from patchwright.labels.label_class import LabelClass
from patchwright.labels.ledger import Ledger
from patchwright.labels.packing import blockwise, unpacked
from patchwright.labels.shaping import solid_parts, valid
from patchwright.labels.table import NEW, LabelTable
from patchwright.view_spec import ViewSpec

_NOTHING: Ints = np.empty(0, np.int64)


class Desk:
    """Shapes are in the project's CRS. `edited` gets each edit that is made, and `changed` any other change."""

    def __init__(
        self,
        ledger: Ledger,
        edited: Callable[[Edit], None] = lambda _: None,
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        self.ledger, self._edited, self._changed = ledger, edited, changed
        self.scene: Scene | None = None
        self.view = ViewSpec()
        self.layer: LayerName = "labels"
        #: Layers that are switched off on the map.
        self.unseen: set[LayerName] = set()
        self.snapping, self.avoid_overlap = True, False
        self._value: int | None = None
        self._selection = _NOTHING
        #: The last that was found, with what it was found from.
        self._selected: tuple[tuple[object, ...], LabelTable] = (), LabelTable()
        #: The thread that is changing the content or the selection.
        self._changer: int | None = None

    @property
    def content(self) -> Content:
        return self.ledger.content

    @property
    def pixel(self) -> float:
        """The side of one of the shown scene's pixels, in units of the project's CRS."""
        assert self.scene is not None
        return self.scene.pixel_side(self.content.crs)

    @property
    def current(self) -> LabelClass | None:
        """The class of the next label."""
        classes = self.content.painted
        return next((one for one in classes if one.value == self._value), classes[0] if classes else None)

    def draw_as(self, value: int | None, layer: LayerName = "labels") -> None:
        if layer != self.layer:
            self._selection = _NOTHING
        self._value, self.layer = value or self._value, layer
        self._changed()

    # Reach and selection

    def _outside(self, rows: LabelTable, values: Sequence[int]) -> LabelTable:
        return rows[~np.isin(rows.values, values)] if self.layer == "labels" and values else rows

    def visible(self, shape: Any) -> LabelTable:
        """The shown shapes of the layer that touch a shape, unless the whole layer is switched off."""
        rows = self._outside(self.content.layer(self.layer).near(shape.bounds), self.view.hidden)
        touched = np.zeros(len(rows), bool)
        if shape.area == shape.envelope.area:  # What lies within an upright rectangle needs no closer look.
            touched = (rows.bounds[:, :2] >= shape.bounds[:2]).all(axis=1) & (
                rows.bounds[:, 2:] <= shape.bounds[2:]
            ).all(axis=1)
        shapely.prepare(shape)
        touched[~touched] = blockwise(lambda some: shapely.intersects(shape, unpacked(some)), rows.packed[~touched])
        return rows[touched & (self.layer not in self.unseen)]

    def reachable(self, shape: Any) -> LabelTable:
        """Those of them that may be changed."""
        return self._outside(self.visible(shape), self.view.locked)

    def topmost(self, rows: LabelTable) -> LabelTable:
        """The rows in the order in which a click finds them: small ones first, or nothing could reach them."""
        return rows[np.lexsort((-rows.ids, -self.content.ranks[rows.values], shapely.area(rows.shapes)))]

    @property
    def selected(self) -> LabelTable:
        """While another thread makes a change, those from before it."""
        if self._changer not in (None, get_ident()):
            return self._selected[1]
        layer, ids = self.content.layer(self.layer), _NOTHING if self.layer in self.unseen else self._selection
        barred, (known, rows) = self.view.hidden + self.view.locked, self._selected
        if not (known and known[0] is layer and known[1] is ids and known[2] == barred):
            self._selected = (layer, ids, barred), (rows := self._outside(layer.with_ids(ids), barred))
        return rows

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """A large selection is then found in the thread that has changed it, and the window does not wait."""
        self._changer = get_ident()
        try:
            yield
            self.selected  # noqa: B018
        finally:
            self._changer = None

    def require_selection(self, subject: str, least: int = 1) -> LabelTable:
        if len(rows := self.selected) < least:
            many = "two or more shapes" if least > 1 else "a shape"
            raise PatchwrightError(subject, f"needs {many} selected", "Use the Select tool (M); Shift+click adds one.")
        return rows

    def select(self, ids: Ints = _NOTHING) -> None:
        if not np.array_equal(ids := distinct(ids), self._selection):
            with self._changing():
                self._selection = ids
            self._changed()

    def targets(self, shape: Any) -> LabelTable:
        """What a tool acts on: the selected shapes that it touches, or with no selection all that it touches."""
        rows = self.reachable(shape)
        return rows[np.isin(rows.ids, self._selection)] if len(self.selected) else rows

    # Edits

    def apply(self, edit: Edit) -> Edit:
        with self._changing():
            edit = self.ledger.apply(edit)
        self._edited(edit)
        return edit

    def step(self, *, back: bool) -> Edit | None:
        """Undo or redo."""
        with self._changing():
            edit = self.ledger.undo() if back else self.ledger.redo()
        if edit:
            self._edited(edit)
        return edit

    def require_unlocked(self, one: LabelClass) -> None:
        if one.value in self.view.locked:
            raise PatchwrightError(f"Class '{one.name}'", "is locked", "Unlock it in the Label panel first.")

    def require_open(self, name: str) -> None:
        """Whether new labels may go into a class."""
        for one in self.content.classes if self.layer == "labels" else ():
            if class_key(one.name) == class_key(name):
                self.require_unlocked(one)
                if one.value in self.view.hidden:
                    raise PatchwrightError(f"Class '{name}'", "is hidden", "Show it in the Label panel first.")

    def trimmed(self, shape: Any, *, sparing: Ints = _NOTHING) -> Any:
        """A drawn shape made valid, less its neighbours if overlap is to be avoided. It may be empty."""
        if not np.isfinite(shapely.get_coordinates(shape)).all():
            raise PatchwrightError("The shape", "lies off the globe", "Draw it on the imagery.")
        shape = repaired(shape)
        if self.avoid_overlap and not shape.is_empty:
            near = self._outside(self.content.layer(self.layer).near(shape.bounds), self.view.hidden)
            shape = shape.difference(shapely.union_all([valid(s) for s in near.without(sparing).shapes]))
        return shapely.MultiPolygon(list(solid_parts(shape, self.pixel)))

    def add(
        self,
        shapes: Sequence[Any],
        verb: str = "drawing",
        names: Sequence[str] | None = None,
        *,
        from_model: Any = False,
    ) -> Ints:
        """Add shapes in the current class or under these names, and give their ids."""
        names = names or [self.current.name if self.current else DEFAULT_CLASS] * len(shapes)
        for name in set(names):
            self.require_open(name)
        rows = zip(map(self.trimmed, shapes), names, np.broadcast_to(from_model, len(names)), strict=True)
        kept = [row for row in rows if not row[0].is_empty]
        if not kept:
            remedy = (
                "Draw beside its neighbours, or turn Avoid overlap off." if self.avoid_overlap else "Draw it larger."
            )
            raise PatchwrightError("The shape", "has no area", remedy)
        shapes, names, from_model = zip(*kept, strict=True)
        if self.layer == "areas":
            return self.apply(self.content.edit(verb, layer="areas", added=LabelTable.of(shapes, 0))).areas.added.ids
        return self.apply(
            edits.add_labels(self.content, shapes, names, verb=verb, from_model=from_model)
        ).labels.added.ids

    def change(
        self, verb: str, rows: LabelTable, results: Sequence[Sequence[Any] | None], *, merges: bool = False
    ) -> Edit:
        """Put shapes in each row's place: the first keeps its id, none deletes it, and None leaves it alone."""
        touched = np.array([result is not None for result in results], bool)
        owners = np.array([row for row, result in enumerate(results) for _ in result or ()], np.int64)
        shapes = [shape for result in results for shape in result or ()]
        added = LabelTable.of(shapes, rows.values[owners], from_model=rows.from_model[owners])
        first = np.searchsorted(owners, owners) == np.arange(len(owners))
        added = replace(added, ids=np.where(first, rows.ids[owners], NEW))
        if merges:
            added.from_model[:] = rows.from_model.any()
        return self.apply(self.content.edit(verb, layer=self.layer, removed=rows[touched], added=added))
