"""How well synthesis keeps the known statistics of simulated speckle, beside an independent realization."""

from .study import Settings, run

__all__ = ["Settings", "run"]
