"""The Forward score: the odds of all local alignments of a profile and a target, summed.

Remote relatives have many middling alignments and no outstanding one, so the sum tells them from chance better than
the best alignment does (Eddy, 2011). The profile is striped as in `smith_waterman.py`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import Indices
from protassay.alignment.profiles import Gaps, JointCodes, Profile, Targets, aligned_empty, striped
from protassay.alignment.simd import FLOAT_LANES
from protassay.core.jit import compiled

# Odds that near the largest float are scaled down by this many bits. The check is made every few columns.
_SCALE_BITS, _CHECK_EVERY = 80, 4
_SCALE = 2.0**-_SCALE_BITS
# Processors are slow on the tiniest floats.
_NEGLIGIBLE = 1e-9
_Floats = NDArray[np.float32]


def forward_scores(profile: Profile, gaps: Gaps, targets: Targets, numbers: Indices) -> NDArray[np.float64]:
    """Return the score in bits for the targets with these numbers."""
    found = np.empty(len(numbers))
    if not len(numbers):
        return found
    odds = striped([np.exp2(scores) for scores in profile], FLOAT_LANES, 0, np.multiply)
    segments = -(-len(profile[0]) // FLOAT_LANES)
    decay = 2.0 ** (-gaps.extending * np.append(np.arange(segments), segments * np.array([1, 2, 4, 8])))
    decay[decay < _NEGLIGIBLE] = 0
    columns = aligned_empty(2 * segments * FLOAT_LANES, np.float32)
    weights = 2.0**-gaps.opening, 2.0**-gaps.extending
    _score_all(odds, columns, decay.astype(np.float32), *weights, *targets, numbers, found)
    return found


@compiled
def _score_all(
    odds: _Floats,
    columns: _Floats,
    decay: _Floats,
    opening: float,
    extending: float,
    codes: JointCodes,
    starts: Indices,
    numbers: Indices,
    found: NDArray[np.float64],
) -> None:
    for row in range(len(numbers)):
        target = codes[starts[numbers[row]] : starts[numbers[row] + 1]]
        found[row] = _score(odds, columns, decay, opening, extending, target)


@compiled
def _score(
    odds: _Floats, columns: _Floats, decay: _Floats, opening: float, extending: float, target: JointCodes
) -> float:
    """`columns` holds the odds of all paths into each cell of a column, and then of the gaps across that reach it.

    `decay` has what is left of a gap after each position of a lane, and then after 1, 2, 4 and 8 whole lanes.
    """
    size, segments = len(columns) // 2, len(decay) - 4
    opened, extended, zero = simd.splat_floats(opening), simd.splat_floats(extending), simd.splat_floats(0.0)
    # A cell includes its gap across, which the next column would otherwise both extend and open again.
    extended_only = simd.splat_floats(extending - opening)
    for at in range(0, 2 * size, FLOAT_LANES):
        simd.store(columns, at, zero)
    carried, ended, begun, scaled_bits = zero, zero, simd.splat_floats(1.0), 0
    for position in range(len(target)):
        row = target[position] * size
        last = simd.load_floats(columns, size - FLOAT_LANES)
        diagonal = simd.shift_1(simd.multiply_add(carried, simd.splat_floats(decay[np.uint64(segments - 1)]), last))
        down = zero
        for segment in range(segments):
            at = segment * FLOAT_LANES
            matched = simd.multiply(simd.add(diagonal, begun), simd.load_floats(odds, row + at))
            ended = simd.add(ended, matched)
            diagonal = simd.multiply_add(carried, simd.splat_floats(decay[segment]), simd.load_floats(columns, at))
            across = simd.multiply_add(simd.load_floats(columns, size + at), extended_only, diagonal)
            simd.store(columns, size + at, across)
            cell = simd.multiply_add(across, opened, matched)
            simd.store(columns, at, simd.multiply_add(down, opened, cell))
            down = simd.multiply_add(down, extended, cell)
        carried = simd.shift_1(simd.multiply(down, opened))
        carried = simd.multiply_add(simd.shift_1(carried), simd.splat_floats(decay[np.uint64(segments)]), carried)
        carried = simd.multiply_add(simd.shift_2(carried), simd.splat_floats(decay[np.uint64(segments + 1)]), carried)
        carried = simd.multiply_add(simd.shift_4(carried), simd.splat_floats(decay[np.uint64(segments + 2)]), carried)
        carried = simd.multiply_add(simd.shift_8(carried), simd.splat_floats(decay[np.uint64(segments + 3)]), carried)
        if position % _CHECK_EVERY == 0 and simd.total(ended) > 1 / _SCALE:
            # New alignments stay at this scale. That overrates only a second, separate one of over 160 bits.
            begun, scaled_bits = simd.splat_floats(_SCALE), scaled_bits + _SCALE_BITS
            carried, ended = simd.multiply(carried, begun), simd.multiply(ended, begun)
            for at in range(0, 2 * size, FLOAT_LANES):
                simd.store(columns, at, simd.multiply(simd.load_floats(columns, at), begun))
    return math.log2(max(simd.total(ended), _NEGLIGIBLE)) + scaled_bits
