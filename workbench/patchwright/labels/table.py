"""Labels in memory."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely

from patchwright.arrays import Ints, Shapes
from patchwright.columns import Columns

#: Colours for new classes. They differ from the map's overlay colours, and from each other for most eyes.
PALETTE = ("#ffd23f", "#3bceac", "#f2799f", "#7aa6ff", "#ff8c42", "#b8e356", "#c792ea", "#8d6e63", "#e0e0e0")


@dataclass(frozen=True)
class LabelClass:
    """Where classes overlap, the one with the greater value is painted on top."""

    #: What masks hold; it never changes.
    value: int
    name: str
    colour: str


@dataclass(frozen=True, eq=False)
class LabelTable(Columns):
    """Parallel columns in order of id, in the project's CRS. A change makes a new table."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    values: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    shapes: Shapes = field(default_factory=lambda: np.empty(0, object))

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    def count(self, value: int) -> int:
        return int(np.count_nonzero(self.values == value))
