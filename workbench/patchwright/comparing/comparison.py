"""A comparison's folder. No torch, so the window can reopen one.

It holds a frozen copy of the project for each seed, and the runs lie in those. Labelling can go on meanwhile.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from patchwright.comparing.spec import CompareSpec
from patchwright.comparing.variants import SHARED_FIELDS, Variant, variant
from patchwright.errors import NewerFormat, PatchwrightError, require_format, unreadable
from patchwright.files import COMPARISONS, PathName, absolute, project_folder, write_text
from patchwright.labels.label_class import LabelClass
from patchwright.learning.runs import Run, list_runs
from patchwright.settings import Settings
from patchwright.wording import listed

FORMAT_VERSION = 1
_FILE, _FAILURES = "comparison.json", "failures.json"


@dataclass(frozen=True)
class Design:
    """All that was decided at the start."""

    spec: CompareSpec
    variants: Sequence[Variant]
    #: What the variants change. Its steps are set, and its seed is the first.
    base: Settings
    #: For variants that leave it to the machine.
    batch_size: int
    #: Whether the held-out ground was marked as fully labelled.
    labels_complete: bool

    @property
    def seeds(self) -> list[int]:
        return [(self.base.sampling.seed + n) % 2**31 for n in range(self.spec.seeds)]

    def settings(self, one: Variant, seed: int) -> Settings:
        own = one.applied(self.base)
        return own.overridden({"seed": seed, "batch_size": own.training.batch_size or self.batch_size})


@dataclass(frozen=True)
class Comparison:
    folder: Path

    @property
    def name(self) -> str:
        """The time at which it began."""
        return self.folder.name

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def design(self) -> Design:
        path = self.folder / _FILE
        try:
            data = json.loads(path.read_bytes())
            require_format(path, data["format_version"], FORMAT_VERSION)
            variants = [variant(one["name"], **one["changes"]) for one in data["variants"]]
            spec, base = CompareSpec(**data["spec"]), Settings.from_json(data["base"])
            return Design(spec, variants, base, int(data["batch_size"]), bool(data["labels_complete"]))
        except NewerFormat:
            raise
        except (OSError, ValueError, KeyError, TypeError, PatchwrightError) as error:
            raise unreadable(path, error) from error

    def save_design(self, design: Design) -> None:
        """This makes the folder a comparison."""
        data = {"format_version": FORMAT_VERSION, **vars(design)}
        data |= {"spec": dict(design.spec), "base": design.base.as_json(), "variants": list(map(vars, design.variants))}
        write_text(self.folder / _FILE, json.dumps(data, indent=2, ensure_ascii=False) + "\n")

    def adopted(self, name: str, present: Settings, classes: Sequence[LabelClass]) -> Settings:
        """A variant's recipe as it was tried, with the present seed, split, length of training and machine."""
        base, one = self.design.base, next(one for one in self.design.variants if one.name == name)
        kept = {n: value for n, value in present.by_field().items() if n in SHARED_FIELDS}
        tried = {"start_from": None, "pixel_size_m": base.sampling.pixel_size_m}
        settings = Variant("", kept | tried).applied(one.applied(base))
        return replace(settings, augment=settings.augment.among([own.value for own in classes]))

    def copy_for(self, seed: int) -> Path:
        """The project as this seed's runs get it."""
        return self.folder / f"seed-{seed}"

    def runs(self, seed: int) -> dict[str, Run]:
        """By the names of their variants."""
        return {run.title: run for run in list_runs(self.copy_for(seed))}

    def pictures_of(self, one: Variant) -> Path:
        """Where the first seed's predictions of the sample patches lie."""
        return self.folder / "pictures" / str(self.design.variants.index(one) + 1)

    @property
    def failures(self) -> dict[str, str]:
        """Why variants, by name, could not be trained in the latest sitting."""
        with suppress(OSError, ValueError, TypeError):
            return {name: str(why) for name, why in dict(json.loads((self.folder / _FAILURES).read_bytes())).items()}
        return {}

    def save_failures(self, failures: dict[str, str]) -> None:
        write_text(self.folder / _FAILURES, json.dumps(failures, indent=2))


def list_comparisons(project: PathName) -> list[Comparison]:
    """Oldest first."""
    paths = project_folder(project).glob(f"{COMPARISONS}/*/{_FILE}")
    return [Comparison(folder) for folder in sorted(path.parent for path in paths)]


def find_comparison(project: PathName, name: PathName = "latest") -> Comparison:
    """By its name or its folder."""
    known = list_comparisons(project)
    found = known[-1:] if name == "latest" else [c for c in known if c.name == name or c.folder == absolute(name)]
    if not found:
        names = listed(one.name for one in reversed(known)) or "it has none yet"
        raise PatchwrightError("Comparison", f"'{name}' is not known", f"Choose one of the project's ({names}).")
    return found[0]
