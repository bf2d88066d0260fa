"""The beamforming methods, one to a file."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from simfw.imaging.methods.base import FunctionMethod, Image, Method
from simfw.imaging.methods.cf import CF
from simfw.imaging.methods.compounding import Compounding
from simfw.imaging.methods.das import DAS
from simfw.imaging.methods.dmas import DMAS
from simfw.imaging.methods.gcf import GCF
from simfw.imaging.methods.loc import LOC
from simfw.imaging.methods.mv import MV, EigenspaceMV
from simfw.imaging.methods.pcf import PCF
from simfw.imaging.methods.s_das import SDAS
from simfw.imaging.methods.slsc import SLSC
from simfw.imaging.methods.smoothed_das import SmoothedDAS
from simfw.imaging.methods.user import UserMethod
from simfw.parameters import InputError

_BuiltIn = DAS | SDAS | CF | PCF | GCF | DMAS | SLSC | MV | EigenspaceMV | Compounding | SmoothedDAS | LOC
METHODS: dict[str, type[Method]] = {method.model_fields["kind"].default: method for method in get_args(_BuiltIn)}


def _with_kind(method: Any) -> Any:
    """A config may give just the name of a built-in method, or that of the user's function."""
    if isinstance(method, str):
        method = {"kind": method} if method.isidentifier() else {"function": method}
    return {"kind": "own"} | method if isinstance(method, dict) and "function" in method else method


ConfiguredMethod = Annotated[_BuiltIn | UserMethod, Field(discriminator="kind"), BeforeValidator(_with_kind)]
MethodLike = str | Method | Callable[..., Image]


def as_method(method: MethodLike) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, type):
        raise InputError(f"method: pass an instance, {method.__name__}(), not the class")
    if callable(method):
        return FunctionMethod(function=method)
    if method not in METHODS:
        raise InputError(f"method: {method!r} is none of {', '.join(METHODS)}")
    return METHODS[method]()
