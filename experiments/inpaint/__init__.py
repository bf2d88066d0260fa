"""Filling a mask, or each label of an anatomical map, with speckle from exemplars."""

from .study import Settings, run

__all__ = ["Settings", "run"]
