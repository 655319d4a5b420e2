"""Masking low-complexity regions.

The model is tantan's (Frith, 2011): each residue is either background, or repeats the one 1 to 50 places before it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import BLOSUM62, UNKNOWN, Codes, Indices
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

_START, _END, _DECAY, _MAX_PERIOD_LENGTH = 0.005, 0.05, 0.9, 50
_BLOSUM62_SCALE = 0.32403216734804413
_STANDARD = 20
_REACH = 2 * LANES
# The longest period comes first, as the residues that it is compared with do.
_SHARES = np.pad(_DECAY ** np.arange(_MAX_PERIOD_LENGTH), (0, _REACH - _MAX_PERIOD_LENGTH))[::-1]
_STARTS = (_START * _SHARES / _SHARES.sum()).astype(np.float32)
_SCORES = np.pad(BLOSUM62[:_STANDARD, :_STANDARD], (0, len(BLOSUM62) - _STANDARD), constant_values=BLOSUM62.min())
_ODDS = np.exp(_BLOSUM62_SCALE * _SCORES.astype(float)).astype(np.float32)
_SCALE_BITS = 32

# Long repeats are judged in intervals; a short remainder stays with the last one.
_INTERVAL_LENGTH, _MAX_INTERVAL_LENGTH = 60, 100
_MIN_DIVERSE_BITS = 3.6
_Floats = NDArray[np.float32]


@compiled
def mask_repeats(codes: Codes, starts: Indices, certainty: float) -> Codes:
    """Return the codes with X for each residue that is part of a repeat with this probability or more.

    The model also flags tandem copies of real domains, such as zinc fingers and WD40 repeats. Masking those would
    hide whole families from the search, so flagged intervals with a diverse composition are kept.
    """
    masked = codes.copy()
    for sequence in range(len(starts) - 1):
        residues = masked[starts[sequence] : starts[sequence + 1]]
        chances, start = repeat_chances(residues), 0
        for stop in range(len(residues) + 1):
            if stop == len(residues) or chances[stop] < certainty:
                while start < stop:
                    size = stop - start if stop - start <= _MAX_INTERVAL_LENGTH else _INTERVAL_LENGTH
                    _mask_unless_diverse(residues[start : start + size])
                    start += size
                start = stop + 1
    return masked


@compiled
def _mask_unless_diverse(interval: Codes) -> None:
    counts, bits = np.zeros(len(BLOSUM62), np.int64), 0.0
    for code in interval:
        counts[code] += 1
    for count in counts:
        bits -= count / len(interval) * math.log2(count / len(interval)) if count else 0
    for position in range(len(interval) if bits < _MIN_DIVERSE_BITS else 0):
        interval[position] = UNKNOWN


@compiled
def repeat_chances(codes: Codes) -> NDArray[np.float64]:
    size = len(codes)
    odds = np.zeros(len(_ODDS) * (_REACH + size), np.float32)
    for code in range(len(_ODDS)):
        row, against = _ODDS[code], odds[code * (_REACH + size) + _REACH :]
        for position in range(size):
            against[np.uint64(position)] = simd.fetch(row, codes[np.uint64(position)])
    forward, forward_scales = _background(codes, odds, 0, 1)
    backward, backward_scales = _background(codes, odds, size - 1, -1)
    chances = np.empty(size)
    for position in range(size):
        share = forward[position] * backward[size - 1 - position] / forward[size]
        scale = forward_scales[position] + backward_scales[size - 1 - position] - forward_scales[size]
        chances[position] = 1 - (share * 2.0**scale if scale else share)
    return chances


@compiled
def _background(codes: Codes, odds: _Floats, position: int, step: int) -> tuple[NDArray[np.float64], Indices]:
    """Return the background state's weight after each step and after the end, each times 2 to the power of a scale.

    With each repeat state weighed by its chance to start, the backward recurrence is the forward one.
    """
    size = len(codes)
    weights, scales = np.empty(size + 1), np.empty(size + 1, np.int64)
    far = near = simd.splat(odds, np.float32(0))
    going_on, background, scale = simd.splat(odds, np.float32(1 - _END)), np.float32(1), 0
    for turn in range(size + 1):
        starting = simd.splat(odds, background)
        background = background * np.float32(1 - _START) + simd.total(simd.add(far, near)) * np.float32(_END)
        weights[turn], scales[turn] = background, scale
        if turn == size:
            break
        at = codes[position] * (_REACH + size) + position
        far = simd.add(simd.multiply(starting, simd.load(_STARTS, 0)), simd.multiply(far, going_on))
        near = simd.add(simd.multiply(starting, simd.load(_STARTS, LANES)), simd.multiply(near, going_on))
        far, near = simd.multiply(far, simd.load(odds, at)), simd.multiply(near, simd.load(odds, at + LANES))
        position += step
        if not 2.0**-_SCALE_BITS < background < 2.0**_SCALE_BITS:
            scale += _SCALE_BITS if background > 1 else -_SCALE_BITS
            factor = np.float32(2.0**-_SCALE_BITS if background > 1 else 2.0**_SCALE_BITS)
            far, near = simd.multiply(far, simd.splat(odds, factor)), simd.multiply(near, simd.splat(odds, factor))
            background *= factor
    return weights, scales
