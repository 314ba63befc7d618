"""What all formats share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patchwright.arrays import Image, Mask
from patchwright.export.items import Item, Items
from patchwright.export.statistics import Statistics


@dataclass(frozen=True)
class Written:
    """What is kept of an item once it is on disk."""

    #: Paths from the data set's folder.
    image: str
    mask: str
    folder: str
    row: int
    mosaicked: bool
    pasted: bool
    #: What `Layout.annotate` gave.
    annotations: Any


class Layout:
    """Pairs of an image and a mask. Each format says how they are encoded and named, and what it adds."""

    suffix: str

    def __init__(self, items: Items) -> None:
        self.items, self.classes = items, items.plan.project.classes
        #: For the user, and for `dataset.json`.
        self.notices: list[str] = []
        self.facts: dict[str, Any] = {}

    def path(self, item: Item, kind: str) -> str:
        """`kind` is "images", "masks" or "trust"."""
        return f"{item.folder}/{kind}/{item.name}{self.suffix}"

    def pixels(self, item: Item) -> tuple[Image, Mask]:
        """The image and the mask as they are to be stored."""
        return item.patch.image, item.patch.mask

    def encode_image(self, item: Item, image: Image) -> bytes:
        raise NotImplementedError

    def encode_mask(self, item: Item, mask: Mask) -> bytes:
        raise NotImplementedError

    def annotate(self, item: Item, root: Path) -> Any:
        """Write what else the item needs, or give it back for `finish`."""

    def finish(self, root: Path, written: Sequence[Written], statistics: Mapping[str, Statistics]) -> None:
        """`statistics` are by folder."""


def write_file(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
