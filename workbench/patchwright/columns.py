"""Tables as frozen dataclasses of parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from patchwright.arrays import Bools, Ints


def take(column: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Several times faster than indexing on pairs and boxes. What is stored by column stays so."""
    return np.asarray(column.take(rows, axis=0) if column.flags.c_contiguous else column.T.take(rows, axis=-1).T)


@dataclass(frozen=True, eq=False)
class Columns:
    """Every field is an array whose first axis is the row."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        indices: Any = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(take(getattr(self, column.name), indices) for column in fields(self)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """The rows of at least one table, in order."""
        if len(tables) == 1:
            return tables[0]
        return cls(*(np.concatenate([getattr(t, column.name) for t in tables]) for column in fields(cls)))
