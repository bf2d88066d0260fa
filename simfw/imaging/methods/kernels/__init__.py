"""The compiled loops behind the methods. They load on first use, so that checking a config needs no numba."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
