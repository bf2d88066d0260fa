"""Point scatterers."""

import numpy as np
from numpy.typing import ArrayLike

from simfw.parameters import FARTHEST, Floats, InputError, finite_reals


def as_positions(positions: ArrayLike, name: str) -> Floats:
    """A checked (n, 3) array in metres."""
    array = finite_reals(positions, name)
    if array.shape == (3,):
        array = array[None]
    if array.ndim != 2 or array.shape[1] != 3:
        raise InputError(f"{name} must have the shape (n, 3), not {array.shape}")
    if (farthest := np.abs(array).max(initial=0)) > FARTHEST:
        raise InputError(f"{name} are in metres and end at {FARTHEST:g}, but one is {farthest:g}")
    return array


class Scatterers:
    """Points at ``positions``, (n, 3) in metres, with real ``amplitudes``, (n,). Both are copied."""

    def __init__(self, positions: ArrayLike, amplitudes: ArrayLike) -> None:
        self.positions = as_positions(positions, "scatterers: positions")
        self.amplitudes = finite_reals(amplitudes, "scatterers: amplitudes")
        if self.amplitudes.shape != (len(self),):
            raise InputError(f"scatterers: amplitudes must have the shape ({len(self)},), not {self.amplitudes.shape}")

    def __len__(self) -> int:
        return len(self.positions)

    def __add__(self, other: "Scatterers") -> "Scatterers":
        """Both clouds together."""
        return Scatterers(np.vstack([self.positions, other.positions]), np.append(self.amplitudes, other.amplitudes))

    def __repr__(self) -> str:
        return f"<{len(self):,} scatterers>"

    def moving(self, velocity: ArrayLike, times: ArrayLike) -> list["Scatterers"]:
        """One frame for each of the ``times``, at a ``velocity`` in m/s of the shape (3,) or (n, 3)."""
        velocity = finite_reals(velocity, "scatterers: velocity components")
        if velocity.shape not in ((3,), self.positions.shape):
            raise InputError(f"scatterers: velocity must have the shape (3,) or ({len(self)}, 3), not {velocity.shape}")
        return [Scatterers(self.positions + time * velocity, self.amplitudes) for time in finite_reals(times, "times")]
