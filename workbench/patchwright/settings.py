"""The three groups of settings that decide a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from patchwright.augment.spec import AugmentSpec
from patchwright.learning.spec import TrainSpec
from patchwright.sampling.spec import SamplingSpec


@dataclass(frozen=True)
class Settings:
    sampling: SamplingSpec = field(default_factory=SamplingSpec)
    augment: AugmentSpec = field(default_factory=AugmentSpec)
    training: TrainSpec = field(default_factory=TrainSpec)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Settings":
        return cls(SamplingSpec(**data["sampling"]), AugmentSpec(**data["augment"]), TrainSpec(**data["training"]))

    def overridden(self, options: Mapping[str, Any]) -> "Settings":
        """A copy with those of the options, by field name, that are not None."""
        return Settings(**{name: spec.overridden(options) for name, spec in vars(self).items()})

    def by_field(self) -> dict[str, Any]:
        """The values of all three groups. No two fields share a name."""
        return {name: value for spec in vars(self).values() for name, value in spec}

    def as_json(self) -> dict[str, Any]:
        return {name: spec.model_dump(mode="json") for name, spec in vars(self).items()}


#: Of all three groups, by name.
FIELDS = {name: one for spec in vars(Settings()).values() for name, one in type(spec).model_fields.items()}
