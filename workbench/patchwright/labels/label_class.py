"""A class of labels."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LabelClass:
    #: What masks hold; it never changes.
    value: int
    name: str
    colour: str
    #: Where classes overlap, the greater is painted on top. It equals the value until classes are reordered.
    order: int
    #: Tells a class that was renamed from another one that has taken over its value. None if a GIS has added it.
    first_name: str | None = field(default=None, compare=False)
