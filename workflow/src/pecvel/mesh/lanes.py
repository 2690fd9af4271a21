"""A few float32 values in one processor register, for Numba kernels.

LLVM does not vectorise a stencil around a scattered particle by itself. Its vector types are
portable: they become SSE, AVX or NEON instructions as the machine allows.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_WORD = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes{count}")


def _kind(count: int) -> Any:
    return ir.VectorType(ir.FloatType(), count)


register_model(_Lanes)(lambda maker, of: models.PrimitiveModel(maker, of, _kind(of.count)))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _kind(count).as_pointer())


def _vector(builder: Any, values: Any) -> Any:
    vector = ir.Constant(_kind(len(values)), None)
    for index, value in enumerate(values):
        vector = builder.insert_element(vector, value, _WORD(index))
    return vector


def _loader(count: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, count), align=4)

    return intrinsic(lambda _, array, index: (_Lanes(count)(array, types.uint64), generate))


load_two, load, load_eight = map(_loader, (2, 4, 8))
"""(array, index): so many values from `index` on, of a contiguous float32 array; `load` takes 4."""


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The inverse of a load."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector.count)
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.uint64, vector), generate


def _prefetcher(nearness: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, 4)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _WORD(0), _WORD(nearness), _WORD(1)])  # to read, as data

    return intrinsic(lambda _, array, index: (types.void(array, types.uint64), generate))


prefetch, prefetch_far = _prefetcher(3), _prefetcher(2)
"""(array, index): ask for memory, in the nearest cache or only the second. Any index is safe."""


@intrinsic
def lanes(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four numbers as lanes."""
    signature = _Lanes(4)(*[types.float32] * 4)
    return signature, lambda _, builder, __, arguments: _vector(builder, arguments)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """One of the numbers."""
    signature = types.float32(vector, types.int32)
    return signature, lambda _, builder, __, arguments: builder.extract_element(*arguments)


@intrinsic
def joined(_: Any, first: Any, second: Any) -> Any:
    """The lanes of `first`, and then the equally many of `second`."""
    count = 2 * first.count
    order = ir.Constant(ir.VectorType(_WORD, count), list(range(count)))
    signature = _Lanes(count)(first, first)
    return signature, lambda _, builder, __, arguments: builder.shuffle_vector(*arguments, order)


@intrinsic
def picked(_: Any, vector: Any, indices: Any) -> Any:
    """The lanes that a tuple names. If it is constant, LLVM makes one instruction of that."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        each = cgutils.unpack_tuple(builder, arguments[1])
        return _vector(builder, [builder.extract_element(arguments[0], index) for index in each])

    return _Lanes(len(indices))(vector, indices), generate


def _define(operation: Any, instruction: str) -> None:
    """Let `operation` act lane by lane, with as many lanes or one float32 on its left."""

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: b if isinstance(b, _Lanes) and a in (b, types.float32) else None

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, types.float32, _Lanes)
    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if signature.args[0] == types.float32:
            left = _vector(builder, [left] * signature.args[1].count)
        return getattr(builder, instruction)(left, right, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
