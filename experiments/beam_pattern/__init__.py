"""The fields of one transmit: its pressure, its pulse-echo response and its spatial impulse response."""

from .study import Settings, run

__all__ = ["Settings", "run"]
