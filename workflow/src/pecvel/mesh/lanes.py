"""Four neighbouring float32 values in one processor register, for Numba kernels.

LLVM does not vectorise a stencil around a scattered particle by itself. Its vector types are
portable: they become SSE, AVX or NEON instructions as the machine allows.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_VECTOR = ir.VectorType(ir.FloatType(), 4)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _vector(builder: Any, values: Any) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for index, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(index))
    return vector


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index : index + 4]` of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.uint64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.uint64, _LANES), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the memory that `load` would read. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, word = _address(context, builder, signature, arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])  # read, every cache, data

    return types.void(array, types.uint64), generate


@intrinsic
def lanes(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four numbers as lanes."""
    signature = _LANES(*[types.float32] * 4)
    return signature, lambda _, builder, __, arguments: _vector(builder, arguments)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """One of the four numbers."""
    signature = types.float32(_LANES, types.int32)
    return signature, lambda _, builder, __, arguments: builder.extract_element(*arguments)


def _define(operation: Any, instruction: str) -> None:
    """Let `operation` act lane by lane, with lanes or one float32 on its left."""

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: _LANES if b == _LANES and a in (_LANES, types.float32) else None

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, types.float32, _Lanes)
    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if signature.args[0] != _LANES:
            left = _vector(builder, [left] * 4)
        return getattr(builder, instruction)(left, right, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
