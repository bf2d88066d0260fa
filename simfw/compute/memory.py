"""Refusing work that cannot fit."""

from simfw.compute.allocation import available_memory
from simfw.parameters import InputError


def require_memory(size: float, what: str) -> None:
    """Raise unless ``size`` bytes are available. ``what`` names the request and its settings."""
    available = available_memory()
    if size > available:
        raise InputError(f"{what} would need {size / 1e9:,.1f} GB of memory, and {available / 1e9:.1f} GB are free")
