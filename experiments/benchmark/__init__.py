"""Time and error of simfw's workloads, beside the fastest peers that run in Python."""

from .study import Settings, run

__all__ = ["Settings", "run"]
