"""What label files hold, for the user to choose from before importing them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from patchwright.labels.coco import CATEGORY, categories, read_coco
from patchwright.labels.vector import field_values, polygon_layers

#: For each layer to choose from, the fields that all files have, with their values.
Contents = dict[str | None, dict[str, Counter[str]]]


def _fields(path: Path, layer: str | None, encoding: str | None, only: str | None = None) -> dict[str, Counter[str]]:
    if data := read_coco(path):
        return {CATEGORY: categories(path, data)}
    return field_values(path, layer=layer, encoding=encoding, only=only)


def contents_of(paths: Sequence[Path]) -> Contents:
    """With the values of the first rows."""
    several = [layers for path in paths if not read_coco(path) and len(layers := polygon_layers(path)) > 1]
    contents: Contents = {}
    for layer in several[0] if several else [None]:
        found = [_fields(path, layer, None) for path in paths]
        shared = [name for name in found[0] if all(name in fields for fields in found)]
        contents[layer] = {name: sum((fields[name] for fields in found), Counter()) for name in shared}
    return contents


def all_values(paths: Sequence[Path], layer: str | None, encoding: str | None, field: str) -> Counter[str]:
    return sum((_fields(path, layer, encoding, field).get(field, Counter()) for path in paths), Counter())
