"""``Lanes``: one vector register of float32, as a numba type.

LLVM vectorises only the innermost loop, and never keeps a recurrence or a table in registers.
Kernels that need either compute on ``Lanes`` with the ordinary operators. The generated code is
portable LLVM IR. Loads and stores are unchecked, so callers pad the last axis with ``padded``.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import llvmlite.binding
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from simfw.compute.jit import formula
from simfw.parameters import Floats

_FEATURES = numba.config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = llvmlite.binding.get_host_cpu_features().flatten()
LANES: int = 16 if "+avx512f" in _FEATURES else 8

Lanes: TypeAlias = Any
"""In annotations: a vector register, or a float32 scalar where the function allows both."""

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def padded(count: int) -> int:
    """``count`` rounded up to whole registers."""
    return -(-count // LANES) * LANES


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType(f"float32x{LANES}")
register_model(_LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _indices(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(values)), values)


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors, with each scalar repeated in every lane."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind != _lanes:
            scalar = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_VECTOR(ir.Undefined), scalar, _INT(0))
            value = builder.shuffle_vector(first, first, _indices([0] * LANES))
        vectors.append(value)
    return vectors


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *_as_vectors(context, builder, signature, values))


def _call_llvm(builder: Any, name: str, vector: Any, result: Any = _VECTOR) -> Any:
    kind = ir.FunctionType(result, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, [vector], fastmath=("nnan",))


def _define_operator(instruction: str, *operators: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(a, b), _on_vectors(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=("contract",)))

    for symbol in operators:
        overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


def _define_function(name: str, function: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_: Any, a: Any) -> Any:
        return _lanes(a), _on_vectors(lambda builder, x: _call_llvm(builder, name, x))

    overload(function)(lambda a: (lambda a: apply(a)) if a == _lanes else None)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
_define_function("sqrt", math.sqrt)
_define_function("floor", math.floor)


@_intrinsic
def repeat(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return _lanes(value), _on_vectors(lambda builder, x: x)


@_intrinsic
def lowest(_: Any, lanes: Any) -> Any:
    """The smallest lane."""
    return types.float32(lanes), _on_vectors(lambda b, x: _call_llvm(b, "vector.reduce.fmin", x, ir.FloatType()))


@_intrinsic
def highest(_: Any, lanes: Any) -> Any:
    """The largest lane."""
    return types.float32(lanes), _on_vectors(lambda b, x: _call_llvm(b, "vector.reduce.fmax", x, ir.FloatType()))


@_intrinsic
def where_below(_: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """``then if value < limit else otherwise``, lane by lane."""
    return _lanes(value, limit, then, otherwise), _on_vectors(
        lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y)
    )


@_intrinsic
def pick(_: Any, table: Any, positions: Any) -> Any:
    """``table[int(position) % LANES]`` for each lane: one permute instruction on x86."""

    def emit(builder: Any, source: Any, wanted: Any) -> Any:
        whole = builder.and_(builder.fptosi(wanted, ir.VectorType(_INT, LANES)), _indices([LANES - 1] * LANES))
        result = _VECTOR(ir.Undefined)
        for lane in map(_INT, range(LANES)):
            value = builder.extract_element(source, builder.extract_element(whole, lane))
            result = builder.insert_element(result, value, lane)
        return result

    return _lanes(table, positions), _on_vectors(emit)


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any = _VECTOR) -> Any:
    """A pointer to ``array[index]``, the first two arguments of a load or a store."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, value_type, types.intp)
        for value, value_type in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, array, index), kind.as_pointer())


def _is_contiguous(array: Any, dtype: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == dtype)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The float32 values that start at the tuple ``index``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_lanes(array, index), emit) if _is_contiguous(array, types.float32) else None


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write float32 values from the tuple ``index`` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, index, lanes), emit) if _is_contiguous(array, types.float32) else None


@_intrinsic
def store_complex(_: Any, array: Any, index: Any, real: Any, imag: Any) -> Any:
    """Write complex64 values from the tuple ``index`` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        alternating = _indices([lane + half for lane in range(LANES) for half in (0, LANES)])
        pairs = builder.shuffle_vector(values[2], values[3], alternating)
        builder.store(pairs, _address(context, builder, signature, values, pairs.type), align=4)

    return (types.void(array, index, real, imag), emit) if _is_contiguous(array, types.complex64) else None


@formula
def registers(rows: int, columns: int) -> Floats:
    """Zeroed scratch of the shape (rows, columns, LANES), with no register split between cache lines."""
    size = rows * columns * LANES
    flat = np.zeros(size + LANES, np.float32)
    skip = -(np.int64(flat.ctypes.data) // 4) % LANES
    return flat[skip : skip + size].reshape(rows, columns, LANES)
