"""The time of texture synthesis and of its features on one core, beside peers."""

from .study import Settings, run

__all__ = ["Settings", "run"]
