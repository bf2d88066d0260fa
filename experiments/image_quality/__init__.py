"""C, CNR and gCNR of images that were made elsewhere."""

from .settings import Settings
from .study import run

__all__ = ["Settings", "run"]
