"""The base of all settings. A field's default, range, title and help text are stated once, on the field."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from patchwright.errors import PatchwrightError


class Spec(BaseModel):
    """Frozen, validated settings that round-trip through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            fields = type(self).model_fields
            if name not in fields:
                raise PatchwrightError(name, "is not a setting", f"Use one of {', '.join(fields)}.") from None
            cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise PatchwrightError(
                fields[name].title or name,
                f"{values[name]} is not possible: {cause}",
                "Change it, or leave it out to use the default.",
            ) from None

    def changed(self, **changes: Any) -> Self:
        """A validated copy with these fields replaced."""
        return type(self)(**(dict(self) | changes))

    def overridden(self, options: Mapping[str, Any]) -> Self:
        """A copy with those of the options that are its own fields and are not None."""
        own = {name: options.get(name) for name in type(self).model_fields}
        return self.changed(**{name: value for name, value in own.items() if value is not None})

    def differences(self, older: Self) -> dict[str, Any]:
        """The fields in which this differs from an older version, as `changed` takes them."""
        return {name: value for name, value in self if value != getattr(older, name)}

    @classmethod
    def limits(cls, name: str) -> tuple[float, float]:
        """The least and the greatest value of a numeric field."""
        rules = cls.model_fields[name].metadata
        return next(r.ge for r in rules if hasattr(r, "ge")), next(r.le for r in rules if hasattr(r, "le"))
