"""How large a difference between variants has to be before the seeds cannot explain it."""

import math
from functools import lru_cache

from patchwright.arrays import Floats

CONFIDENCE = 0.95


@lru_cache
def _critical_range(variants: int, freedom: int) -> float:
    from scipy.stats import studentized_range  # Takes half a second to load.

    return float(studentized_range.ppf(CONFIDENCE, variants, freedom))


def least_difference(scores: Floats) -> float | None:
    """Tukey's honestly significant difference between the means of (variants, seeds) scores.

    Seeds are blocks, since a seed hides the same labels from every variant. Among variants that are equally good, some
    two means differ by more in one comparison of twenty, however many variants there are. None with a single seed.
    """
    variants, seeds = scores.shape
    if variants < 2 or seeds < 2:
        return None
    residuals = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    freedom = (variants - 1) * (seeds - 1)
    return _critical_range(variants, freedom) * math.sqrt((residuals**2).sum() / freedom / seeds)
