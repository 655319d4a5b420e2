"""Vector operations for compiled loops, which numba would not vectorise by itself.

They are written in LLVM's portable vector types, which it lowers to whatever the processor has.
None checks bounds, and none can be called from plain Python.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
FLOAT_LANES = 16
"""Of the narrower vectors of floats, several of which fit in the registers at once."""
FINGERPRINTS_AT_ONCE = 16

_I1, _I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_Emitter = Callable[..., Any]


class _Vector(types.Type):  # type: ignore[misc]
    """Numbers of one type."""

    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"lanes({dtype}, {count})")


@register_model(_Vector)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: _Vector) -> Any:
    return models.PrimitiveModel(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


# Results that follow from the type of the numbers in the first argument: a vector of them, or one.
_AS_THE_FIRST, _ONE_OF_THE_FIRST = object(), object()


def _operation(result: Any = _AS_THE_FIRST) -> Callable[[_Emitter], Callable[..., Any]]:
    """Turn `emit(builder, *values)` into an operation. Arrays reach it as pointers, and integers as 64 bits."""

    def define(emit: _Emitter) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def lower(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value).data
                return context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value

            value = emit(builder, *map(lower, signature.args[0], cgutils.unpack_tuple(builder, arguments[0])))
            return context.get_dummy_value() if result == types.void else value

        def typer(typing_context: Any, *arguments: Any) -> Any:
            kind = result
            if result is _ONE_OF_THE_FIRST:
                kind = arguments[0].dtype
            elif result is _AS_THE_FIRST:
                kind = arguments[0] if isinstance(arguments[0], _Vector) else _Vector(arguments[0].dtype)
            return kind(types.StarArgTuple.from_types(arguments)), generate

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


def _lanewise(builder: Any, name: str, first: Any, *others: Any, result: Any = None) -> Any:
    return _call(builder, f"llvm.{name}.v{LANES}{first.type.element}", result or first.type, first, *others)


def _shuffled(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(list(lanes)))


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


@_operation()
def splat(builder: Any, like: Any, value: Any) -> Any:
    """Fill a vector with a number, as the array `like` would hold it."""
    kind = like.type.pointee
    return _repeated(builder, builder.trunc(value, kind) if isinstance(kind, ir.IntType) else value, LANES)


@_operation()
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, ir.VectorType(array.type.pointee, LANES)), align=1)


@_operation(_Vector(types.float32, FLOAT_LANES))
def splat_floats(builder: Any, value: Any) -> Any:
    return _repeated(builder, builder.fptrunc(value, ir.FloatType()), FLOAT_LANES)


@_operation(_Vector(types.float32, FLOAT_LANES))
def load_floats(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, ir.VectorType(ir.FloatType(), FLOAT_LANES)), align=1)


@_operation(types.void)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, index, vector.type), align=1)


@_operation(_Vector(types.int8))
def look_up(builder: Any, table: Any, row: Any, codes: Any, index: Any) -> Any:
    """Return the entries of a table's row of 32 bytes for 32 codes."""
    kind = ir.VectorType(_I8, LANES)
    entries = builder.load(_address(builder, table, builder.mul(row, _I64(LANES)), kind), align=1)
    return pick(builder, entries, builder.load(_address(builder, codes, index, kind), align=1))


@_operation(_Vector(types.int16))
def widen(builder: Any, scores: Any) -> Any:
    return builder.sext(scores, ir.VectorType(_I16, LANES))


def pick(builder: Any, entries: Any, wanted: Any) -> Any:
    """Emit `entries[wanted]` for 32 bytes. For x86 LLVM makes shuffles of single picks, but for Arm it does not."""
    if builder.module.triple.startswith(("aarch64", "arm64")):
        halves = range(LANES // 2), range(LANES // 2, LANES)
        table = [_shuffled(builder, entries, entries, half) for half in halves]
        low, high = (
            _call(
                builder, "llvm.aarch64.neon.tbl2.v16i8", table[0].type, *table, _shuffled(builder, wanted, wanted, half)
            )
            for half in halves
        )
        return _shuffled(builder, low, high, range(LANES))
    picked = entries.type(ir.Undefined)
    for lane in map(_I32, range(LANES)):
        entry = builder.extract_element(entries, builder.extract_element(wanted, lane))
        picked = builder.insert_element(picked, entry, lane)
    return picked


@_operation()
def add(builder: Any, first: Any, second: Any) -> Any:
    return (builder.fadd if _is_float(first) else builder.add)(first, second)


@_operation()
def add_saturated(builder: Any, first: Any, second: Any) -> Any:
    """Add, stopping at the lowest and the highest number that a lane holds."""
    return _lanewise(builder, "sadd.sat", first, second)


@_operation()
def multiply_add(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{first.type.count}f32", first.type, first, second, addend)


@_operation()
def multiply(builder: Any, first: Any, second: Any) -> Any:
    return builder.fmul(first, second)


@_operation(types.float32)
def total(builder: Any, vector: Any) -> Any:
    """Add the lanes by halves, so that every processor rounds alike."""
    while half := vector.type.count // 2:
        vector = builder.fadd(*(_shuffled(builder, vector, vector, range(at, at + half)) for at in (0, half)))
    return builder.extract_element(vector, _I32(0))


@_operation()
def subtract(builder: Any, first: Any, second: Any) -> Any:
    return builder.sub(first, second)


@_operation()
def subtract_to_zero(builder: Any, first: Any, second: Any) -> Any:
    """Subtract scores that are not negative, stopping at zero."""
    return _lanewise(builder, "usub.sat", first, second)


@_operation()
def maximum(builder: Any, first: Any, second: Any) -> Any:
    return _lanewise(builder, "smax", first, second)


@_operation(types.int64)
def greater_lanes(builder: Any, first: Any, second: Any) -> Any:
    """Return a bit for each lane in which the first is greater."""
    return builder.zext(builder.bitcast(builder.icmp_signed(">", first, second), ir.IntType(LANES)), _I64)


@_operation(types.int64)
def highest(builder: Any, scores: Any) -> Any:
    return builder.sext(_lanewise(builder, "vector.reduce.smax", scores, result=scores.type.element), _I64)


@_operation()
def last_in_every_lane(builder: Any, scores: Any) -> Any:
    return _repeated(builder, builder.extract_element(scores, _I32(LANES - 1)), LANES)


@_operation()
def next_lanes(builder: Any, scores: Any, following: Any) -> Any:
    """Move every score down by one lane, and fill the last from the vector that follows."""
    return _shuffled(builder, scores, following, range(1, LANES + 1))


@_operation()
def previous_lanes(builder: Any, scores: Any, preceding: Any) -> Any:
    """Move every score up by one lane, and fill the first from the vector that precedes."""
    return _shuffled(builder, preceding, scores, range(LANES - 1, 2 * LANES - 1))


@_operation()
def fading_maximum(builder: Any, scores: Any, step: Any) -> Any:
    """Return for each lane the highest score up to it, less `step` for each lane between, but no less than fits.

    Moves within 128 bits are the cheap ones, so each such block is done by itself before the blocks are joined.
    """
    kind = scores.type.element
    block, sign = 128 // kind.width, _repeated(builder, kind(-1 << kind.width - 1), LANES)
    wide = ir.VectorType(_I64, LANES)

    def joined(values: Any, sources: Sequence[int | None]) -> Any:
        zeros = values.type(None)
        moved = _shuffled(builder, values, zeros, [LANES if source is None else source for source in sources])
        distances = [lane - source for lane, source in enumerate(sources) if source is not None]
        if len(set(distances)) == 1:
            distances = distances[:1] * LANES
        else:
            distances = [0 if source is None else lane - source for lane, source in enumerate(sources)]
        costs = builder.mul(wide(distances), _repeated(builder, step, LANES))
        costs = builder.trunc(_lanewise(builder, "umin", costs, wide([(1 << kind.width) - 1] * LANES)), values.type)
        return _lanewise(builder, "umax", values, _lanewise(builder, "usub.sat", moved, costs))

    values, span = builder.xor(scores, sign), 1
    while span < LANES:
        if span < block:
            values = joined(values, [lane - span if lane % block >= span else None for lane in range(LANES)])
        else:
            values = joined(values, [lane - lane % span - 1 if lane & span else None for lane in range(LANES)])
        span *= 2
    return builder.xor(values, sign)


@_operation()
def rotate(builder: Any, scores: Any) -> Any:
    """Move every score up by one lane, and the last to the first."""
    return _shuffled(builder, scores, scores, [LANES - 1, *range(LANES - 1)])


def _shift_by(lanes: int) -> Callable[..., Any]:
    """Move every score up by that many lanes, filling with zeros."""

    def shift(builder: Any, scores: Any) -> Any:
        count = scores.type.count
        return _shuffled(builder, scores.type(None), scores, range(count - lanes, 2 * count - lanes))

    return _operation()(shift)


shift_1, shift_2, shift_4, shift_8, shift_16 = map(_shift_by, (1, 2, 4, 8, 16))


@_operation(types.int64)
def similar_fingerprints(builder: Any, planes: Any, stride: Any, index: Any, limit: Any, *fingerprint: Any) -> Any:
    """Return a bit for each fingerprint from `index` on that differs from this one in at most `limit` places.

    A fingerprint is four bit planes of 32 places. `planes` has a row of `stride` words for each plane.
    """
    count = FINGERPRINTS_AT_ONCE
    words, octets = ir.VectorType(_I32, count), ir.VectorType(_I8, 4 * count)
    places = words(None)
    for plane, word in enumerate(fingerprint):
        address = _address(builder, planes, builder.add(index, builder.mul(stride, _I64(plane))), words)
        own = _repeated(builder, builder.trunc(word, _I32), count)
        places = builder.or_(places, builder.xor(builder.load(address, align=4), own))
    by_octet = _call(builder, f"llvm.ctpop.v{4 * count}i8", octets, builder.bitcast(places, octets))
    # The product's highest byte is the sum of the four.
    differences = builder.mul(builder.bitcast(by_octet, words), words([0x01010101] * count))
    too_many = builder.shl(builder.add(builder.trunc(limit, _I32), _I32(1)), _I32(24))
    close = builder.icmp_signed("<", differences, _repeated(builder, too_many, count))
    return builder.zext(builder.bitcast(close, ir.IntType(count)), _I64)


@_operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, _I1(0))


@_operation(types.void)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), _address(builder, array, index, _I8), _I32(0), _I32(3), _I32(1))


@_operation(_ONE_OF_THE_FIRST)
def fetch(builder: Any, array: Any, index: Any) -> Any:
    """Read one number. This keeps LLVM from turning a loop into vector gathers, which are several times slower."""
    size = 4 if isinstance(array.type.pointee, ir.FloatType) else array.type.pointee.width // 8
    return builder.load_atomic(builder.gep(array, [index]), "monotonic", size)
