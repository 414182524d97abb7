"""Vectors of eight 32-bit lanes for kernels.

They lower to LLVM's generic vector types, and so run on any processor. LLVM's own vectoriser cannot keep
a running sum for each of several features in a register, which is all that a search for splits does.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 8
_INT = ir.IntType(32)
# numba's annotations count the typing context among the arguments of a call.
intrinsic: Callable[[Any], Any] = extending.intrinsic


class Vector(types.Type):
    def __init__(self, real: bool) -> None:
        self.real = real
        super().__init__(name=f"{'float32' if real else 'int32'}x{LANES}")


REALS, INTEGERS = Vector(real=True), Vector(real=False)


def _lowered(vector: Vector) -> Any:
    return ir.VectorType(ir.FloatType() if vector.real else _INT, LANES)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _lowered(vector))


def _vector_of(scalar: Any) -> Vector:
    return REALS if isinstance(scalar, types.Float) else INTEGERS


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, types.float32 if vector.real else types.int32)
    first = builder.insert_element(_lowered(vector)(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _lowered(INTEGERS)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the lanes at a flat offset (second argument) in a contiguous array (first)."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    element = context.get_data_type(signature.args[0].dtype)
    return builder.bitcast(builder.gep(array.data, [offset]), ir.VectorType(element, LANES).as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Eight values from a flat offset. 16-bit integers are widened."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments), align=2)
        return builder.zext(values, _lowered(INTEGERS)) if array.dtype.bitwidth < 32 else values

    return _vector_of(array.dtype)(array, offset), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, offset, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start fetching a cache line. The offset may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, offset), generate


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], scalar, signature.return_type)

    return _vector_of(scalar)(scalar), generate


@intrinsic
def to_real(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], _lowered(REALS))

    return REALS(vector), generate


@intrinsic
def if_equal(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Choose lane by lane. `left` and `otherwise` are vectors; the others may be scalars."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compared = arguments[0], _spread(context, builder, arguments[1], right, left)
        equal = (builder.fcmp_ordered if left.real else builder.icmp_signed)("==", *compared)
        return builder.select(equal, _spread(context, builder, arguments[2], then, otherwise), arguments[3])

    return otherwise(left, right, then, otherwise), generate


def _lane_wise(emit: Callable[[Any, bool, Any, Any], Any]) -> Any:
    """An operation on a vector and either another vector or a scalar."""

    def operation(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            other = _spread(context, builder, arguments[1], right, left)
            return emit(builder, left.real, arguments[0], other)

        return left(left, right), generate

    return intrinsic(operation)


def _extreme(comparison: str) -> Any:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        return builder.select(
            (builder.fcmp_ordered if real else builder.icmp_unsigned)(comparison, a, b), a, b
        )

    return _lane_wise(emit)


# Integers are compared without sign.
minimum, maximum = _extreme("<"), _extreme(">")


def _define(symbol: Any, on_integers: str, on_reals: str = "") -> None:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        if real:
            return getattr(builder, on_reals)(a, b, flags=["contract"])
        return getattr(builder, on_integers)(a, b)

    operation = _lane_wise(emit)
    options: Any = {"forceinline": True, "no_cpython_wrapper": True}

    @overload(symbol, jit_options=options, strict=False)
    def for_vectors(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if isinstance(left, Vector) else None


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.lshift, "shl")
_define(operator.rshift, "ashr")
