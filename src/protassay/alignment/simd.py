"""Vector operations for compiled loops, which numba would not vectorise by itself.

They are written in LLVM's portable vector types, which it lowers to whatever the processor has.
None checks bounds, and none can be called from plain Python.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
FINGERPRINTS_AT_ONCE = 16

_I1, _I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_SCORES = ir.VectorType(_I16, LANES)
_Emitter = Callable[..., Any]


class _ScoresType(types.Type):  # type: ignore[misc]
    """32 scores of 16 bits each."""


_scores = _ScoresType("scores")
register_model(_ScoresType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SCORES))


def _operation(result: Any) -> Callable[[_Emitter], Callable[..., Any]]:
    """Turn `emit(builder, *values)` into an operation. Arrays reach it as pointers, and numbers as 64 bits."""

    def define(emit: _Emitter) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def lower(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value).data
                return value if kind == _scores else context.cast(builder, value, kind, types.int64)

            value = emit(builder, *map(lower, signature.args[0], cgutils.unpack_tuple(builder, arguments[0])))
            return context.get_dummy_value() if result == types.void else value

        def typer(typing_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__ = emit.__name__
        return cast(Callable[..., Any], intrinsic(typer))

    return define


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _repeated(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_I32, count)(None))


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


@_operation(_scores)
def splat(builder: Any, value: Any) -> Any:
    return _repeated(builder, builder.trunc(value, _I16), LANES)


@_operation(_scores)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, _SCORES), align=2)


@_operation(types.void)
def store(builder: Any, array: Any, index: Any, scores: Any) -> None:
    builder.store(scores, _address(builder, array, index, _SCORES), align=2)


@_operation(_scores)
def add(builder: Any, first: Any, second: Any) -> Any:
    return builder.add(first, second)


@_operation(_scores)
def subtract(builder: Any, first: Any, second: Any) -> Any:
    return builder.sub(first, second)


@_operation(_scores)
def subtract_to_zero(builder: Any, first: Any, second: Any) -> Any:
    """Subtract scores that are not negative, stopping at zero."""
    return _call(builder, f"llvm.usub.sat.v{LANES}i16", _SCORES, first, second)


@_operation(_scores)
def maximum(builder: Any, first: Any, second: Any) -> Any:
    return _call(builder, f"llvm.smax.v{LANES}i16", _SCORES, first, second)


@_operation(types.boolean)
def any_greater(builder: Any, first: Any, second: Any) -> Any:
    greater = builder.icmp_signed(">", first, second)
    return _call(builder, f"llvm.vector.reduce.or.v{LANES}i1", _I1, greater)


@_operation(types.int64)
def highest(builder: Any, scores: Any) -> Any:
    return builder.sext(_call(builder, f"llvm.vector.reduce.smax.v{LANES}i16", _I16, scores), _I64)


def _shift_by(lanes: int) -> Callable[..., Any]:
    """Move every score up by that many lanes, filling with zeros."""

    def shift(builder: Any, scores: Any) -> Any:
        sources = ir.VectorType(_I32, LANES)(list(range(LANES - lanes, 2 * LANES - lanes)))
        return builder.shuffle_vector(_SCORES(None), scores, sources)

    return _operation(_scores)(shift)


shift_1, shift_2, shift_4, shift_8, shift_16 = map(_shift_by, (1, 2, 4, 8, 16))


@_operation(types.int64)
def similar_fingerprints(builder: Any, lows: Any, highs: Any, index: Any, low: Any, high: Any, most: Any) -> Any:
    """Return a bit for each of 16 fingerprints from `index` on that differs from this one in at most `most` places.

    A fingerprint is four bit planes of 32 places, two planes to a word.
    """
    count = FINGERPRINTS_AT_ONCE
    words, planes = ir.VectorType(_I64, count), ir.VectorType(_I32, count)
    first, second = (
        builder.xor(builder.load(_address(builder, array, index, words), align=8), _repeated(builder, word, count))
        for array, word in ((lows, low), (highs, high))
    )
    either = builder.or_(first, second)
    places = builder.trunc(builder.or_(either, builder.lshr(either, _repeated(builder, _I64(32), count))), planes)
    differences = _call(builder, f"llvm.ctpop.v{count}i32", planes, places)
    close = builder.icmp_signed("<=", differences, _repeated(builder, builder.trunc(most, _I32), count))
    return builder.zext(builder.bitcast(close, ir.IntType(count)), _I64)


@_operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, _I1(0))


@_operation(types.void)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), _address(builder, array, index, _I8), _I32(0), _I32(3), _I32(1))
