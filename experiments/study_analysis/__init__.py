"""The statistics of a perceptual study, and the realism predictor."""

from .study import Settings, run

__all__ = ["Settings", "run"]
