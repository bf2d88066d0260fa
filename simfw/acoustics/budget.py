"""How the tolerance is shared among the approximations."""

from typing import NamedTuple


class Budget(NamedTuple):
    """The error energy that each approximation may add to any one scatterer's echo, as a share of it."""

    band: float  # each edge of the pulse's band
    wrap: float  # a cell's echo outlasting its period
    quadrature: float  # each direction over the element
    interpolation: float  # from virtual to real elements
    precision: float  # as an amplitude: the kernel's error at the worst node and frequency, far above its mean

    @classmethod
    def of(cls, tolerance_db: float) -> "Budget":
        total = 0.7 * 10 ** (tolerance_db / 10)  # the rest is for what the trials do not see
        # float32 cannot show that H is right beyond some −100 dB, and the pulse's spectrum is known to −120 dB.
        tails, in_h = max(0.1 * total, 1e-12), max(total, 2e-10)
        return cls(band=tails, wrap=tails, quadrature=0.15 * in_h, interpolation=0.3 * in_h, precision=0.3 * in_h**0.5)
