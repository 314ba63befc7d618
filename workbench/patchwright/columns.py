"""Tables as frozen dataclasses of parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from patchwright.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Columns:
    """Every field is an array whose first axis is the row."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        rows = np.arange(len(self))[rows] if isinstance(rows, slice) or rows.dtype == bool else rows
        # `take` is several times faster than indexing on columns of pairs and boxes.
        return type(self)(*(getattr(self, column.name).take(rows, axis=0) for column in fields(self)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """The rows of at least one table, in order."""
        if len(tables) == 1:
            return tables[0]
        return cls(*(np.concatenate([getattr(t, column.name) for t in tables]) for column in fields(cls)))
