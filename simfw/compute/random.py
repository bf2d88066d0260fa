"""Random streams that depend on nothing but their name."""

import zlib

import numpy as np

from simfw.parameters import InputError


def random_stream(purpose: str, seed: int, realization: int) -> np.random.Generator:
    """Independent for each purpose, seed and realization, whichever others are drawn and in whatever order."""
    if seed < 0 or realization < 0:
        raise InputError(f"seed and realization must not be negative, but are {seed} and {realization}")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), realization)))
