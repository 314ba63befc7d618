"""How far unverified ground is believed to be background.

A run begins with full doubt. Once the model is good enough, it surveys how much of what it is surest of has no label,
and that sets the doubt for the rest of the run. It is set once: less doubt would teach the model to overlook what has
no label, which would lessen the doubt further.

Only the surest answers count, because an object that nobody drew is as convincing as one that is labelled, and a
mistake seldom is.
"""

import math
from dataclasses import dataclass, field
from itertools import accumulate

#: Shares of a run of up to so many steps: from when the model is believed, and until when it surveys.
_BELIEVE_FROM, _SURVEY_UNTIL, _SHORT_RUN = 0.3, 0.45, 250
#: After more passes over the patches, the model is surest of the labels that it knows by heart. The doubt then stays.
_MOST_PASSES = 10
#: Unlabelled shares. The model's own errors account for the first, and from the second on the doubt is full.
_NO_DOUBT, _FULL_DOUBT = 0.025, 0.06
#: The survey looks at the levels of sureness that hold this share of the labelled pixels, from the top down.
_SUREST = 0.1
LEVELS = 100


def survey_steps(steps: int) -> range:
    """A longer run warms up more slowly, but must not wait until it knows its labels by heart."""
    length = min(steps, _SHORT_RUN * math.cbrt(steps / _SHORT_RUN))
    return range(math.ceil(_BELIEVE_FROM * length), math.ceil(_SURVEY_UNTIL * length))


@dataclass(frozen=True)
class Stance:
    """What the loss does in one step."""

    #: From 0, which is the plain loss, to 1.
    doubt: float = 1
    #: Whether unverified ground that the model takes for an object is spared.
    spares: bool = False
    surveys: bool = False


@dataclass
class Survey:
    """Pixels of training batches, by how sure the model was that they show an object. The surest come first."""

    labelled: list[int] = field(default_factory=lambda: [0] * LEVELS)
    unverified: list[int] = field(default_factory=lambda: [0] * LEVELS)

    def add(self, labelled: list[int], unverified: list[int]) -> None:
        self.labelled = list(map(sum, zip(self.labelled, labelled, strict=True)))
        self.unverified = list(map(sum, zip(self.unverified, unverified, strict=True)))

    @property
    def unlabelled_share(self) -> float | None:
        """None where no labelled pixel has been seen."""
        least = max(1, _SUREST * sum(self.labelled))
        counts = zip(accumulate(self.labelled), accumulate(self.unverified), strict=True)
        return next((others / (labelled + others) for labelled, others in counts if labelled >= least), None)

    @property
    def doubt(self) -> float:
        share = self.unlabelled_share
        return 1 if share is None else min(max((share - _NO_DOUBT) / (_FULL_DOUBT - _NO_DOUBT), 0), 1)

    def stance(self, step: int, steps: int, *, steps_per_pass: float) -> Stance:
        span = survey_steps(steps)
        surveys = step in span and span.stop <= _MOST_PASSES * steps_per_pass
        return Stance(self.doubt if step >= span.stop else 1, spares=step >= span.start, surveys=surveys)

    def __str__(self) -> str:
        found = f"In the training patches, {self.unlabelled_share or 0:.0%} of what the model is surest of has no label"
        if self.doubt < 0.1:
            return f"{found}. The labels look complete, so unverified ground counts as background from here on."
        return f"{found}, so unverified ground stays in {'doubt' if self.doubt > 0.9 else 'some doubt'}."
