"""From any probe, sequence and phantom to a B-mode picture."""

from .study import Settings, run

__all__ = ["Settings", "run"]
