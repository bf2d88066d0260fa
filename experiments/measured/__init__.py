"""A recording through the methods and the metrics; also the gCNR paper's in vitro and in vivo studies."""

from .settings import Settings
from .study import run

__all__ = ["Settings", "run"]
