"""Random numbers that depend on what they are for, never on how many were drawn before."""

import numpy as np

from patchwright.arrays import Floats, Ints


def keyed_uniform(seed: int, *keys: Ints | int) -> Floats:
    """A number in [0, 1) for each row of keys, by the SplitMix64 mixing function."""
    state = np.full(np.broadcast(*keys).shape, seed, np.uint64)
    for key in keys:
        state += np.asarray(key).astype(np.uint64)
        state += np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return np.asarray((state >> np.uint64(11)) / 2**53)
