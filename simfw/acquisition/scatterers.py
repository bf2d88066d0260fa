"""Point scatterers."""

import numpy as np
from numpy.typing import ArrayLike

from simfw.parameters import FARTHEST, Floats, InputError


class Scatterers:
    """Points at ``positions``, (n, 3) in metres, with real ``amplitudes``, (n,). Both are copied."""

    def __init__(self, positions: ArrayLike, amplitudes: ArrayLike) -> None:
        self.positions = _finite_reals(positions, "positions")
        self.amplitudes = _finite_reals(amplitudes, "amplitudes")
        if self.positions.ndim != 2 or self.positions.shape[1] != 3:
            raise InputError(f"scatterers: positions must have the shape (n, 3), not {self.positions.shape}")
        if self.amplitudes.shape != (len(self),):
            raise InputError(f"scatterers: amplitudes must have the shape ({len(self)},), not {self.amplitudes.shape}")
        if (farthest := np.abs(self.positions).max(initial=0)) > FARTHEST:
            raise InputError(f"scatterers: positions are in metres and end at {FARTHEST:g}, but one is {farthest:g}")

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<{len(self):,} scatterers>"


def _finite_reals(values: ArrayLike, name: str) -> Floats:
    if np.iscomplexobj(values):
        raise InputError(f"scatterers: {name} must be real")
    array = np.array(values, dtype=np.float64, order="C", ndmin=1)
    if not (finite := np.isfinite(array)).all():
        raise InputError(f"scatterers: {name} hold NaN or infinity, first at scatterer {np.argwhere(~finite)[0, 0]}")
    array.flags.writeable = False
    return array
