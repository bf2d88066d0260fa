"""The beamforming methods, one to a file."""

from collections.abc import Callable
from typing import Annotated, get_args

from pydantic import Field

from simfw.imaging.methods.base import FunctionMethod, Image, Method
from simfw.imaging.methods.cf import CF
from simfw.imaging.methods.das import DAS
from simfw.imaging.methods.dmas import DMAS
from simfw.imaging.methods.gcf import GCF
from simfw.imaging.methods.pcf import PCF
from simfw.imaging.methods.s_das import SDAS
from simfw.imaging.methods.slsc import SLSC
from simfw.parameters import Complexes, Floats, InputError

_BuiltIn = DAS | SDAS | CF | PCF | GCF | DMAS | SLSC
METHODS: dict[str, type[Method]] = {method.model_fields["kind"].default: method for method in get_args(_BuiltIn)}

ConfiguredMethod = Annotated[_BuiltIn, Field(discriminator="kind")]
MethodLike = str | Method | Callable[[Complexes, Floats], Image]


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
