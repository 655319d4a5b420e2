"""The best local alignment of a profile and a target, with the positions that it pairs.

Columns are striped as in `smith_waterman.py`, and kept for the walk back. Of a long target only one block of columns
is held at a time, and the blocks that the walk enters are computed again from their first column.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import Indices
from protassay.alignment.profiles import Gaps, JointCodes, Profile, Targets, aligned_empty, striped
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled, inlined

_UNITS_PER_BIT = 8
_MAX_BLOCK_CELLS = 1 << 22
_NEVER = -1000
_MAX_SHORT_SCORE = 32_000
_Cells = NDArray[np.int16] | NDArray[np.int32]


def paired_by_profile(profile: Profile, gaps: Gaps, targets: Targets, numbers: Indices) -> NDArray[np.int32]:
    """Return a row for each of these targets: its position that faces each position of the profile, or -1."""
    length = len(profile[0])
    paired = np.full((len(numbers), length), -1, np.int32)
    if not len(numbers):
        return paired
    units = np.rint(np.array(profile) * _UNITS_PER_BIT)
    opening, extending = (round(cost * _UNITS_PER_BIT) for cost in gaps)
    dtype = np.int16 if max(units.max(axis=2).sum(), length * extending) < _MAX_SHORT_SCORE else np.int32
    scores, width = striped(list(units.astype(dtype)), LANES, _NEVER, np.add), 2 * -(-length // LANES) * LANES
    longest = int((targets.starts[numbers + 1] - targets.starts[numbers]).max())
    block = min(longest, max(_MAX_BLOCK_CELLS // length, 2))
    columns = aligned_empty((block + 1) * width, dtype).reshape(-1, width)
    entries = np.zeros((longest // block + 1, width), dtype)
    _align_all(scores, opening, extending, *targets, numbers, columns, entries, paired)
    return paired


@inlined
def _copy(source: _Cells, source_row: int, copy: _Cells, row: int) -> None:
    width = source.shape[1]
    for at in range(0, width, LANES):
        simd.store(copy, row * width + at, simd.load(source, source_row * width + at))


@compiled
def _align_all(
    scores: _Cells,
    opening: int,
    extending: int,
    codes: JointCodes,
    starts: Indices,
    numbers: Indices,
    columns: _Cells,
    entries: _Cells,
    paired: NDArray[np.int32],
) -> None:
    """A row of `columns` has a column's cells and then its gaps across. `entries` has the one before each block."""
    block, size = len(columns) - 1, columns.shape[1] // 2
    segments = size // LANES
    for row in range(len(numbers)):
        target = codes[starts[numbers[row]] : starts[numbers[row] + 1]]
        best, column, held = 0, 0, -1
        for first in range(0, len(target), block):
            held += 1
            if held:
                _copy(columns, block, entries, held)
            _copy(entries, held, columns, 0)
            score, end = _fill(scores, opening, extending, target[first : first + block], columns)
            if score > best:
                best, column = score, first + end
        # The walk stands in a column, counted from 1, at a cell or in a gap across that has the score `wanted`.
        position, wanted, in_gap = -1, best, False
        while wanted > 0:
            if held != (column - 1) // block:
                held = (column - 1) // block
                first = held * block
                _copy(entries, held, columns, 0)
                _fill(scores, opening, extending, target[first : first + block], columns)
            here = column - held * block
            if position < 0:
                position = 0
                while columns[here, _place(position, segments)] != best:
                    position += 1
            at = _place(position, segments)
            if not in_gap:
                before = columns[here - 1, _place(position - 1, segments)] if position else 0
                if before + scores[target[column - 1] * size + at] == wanted:
                    paired[row, position] = column - 1
                    position, column, wanted = position - 1, column - 1, before
                    continue
            if in_gap or columns[here, size + at] == wanted:
                in_gap = columns[here - 1, at] != wanted + opening
                column, wanted = column - 1, wanted + (extending if in_gap else opening)
            else:
                position, wanted = position - 1, wanted + opening
                while columns[here, _place(position, segments)] != wanted:
                    position, wanted = position - 1, wanted + extending


@inlined
def _place(position: int, segments: int) -> int:
    return position % segments * LANES + position // segments


@compiled
def _fill(scores: _Cells, opening: int, extending: int, target: JointCodes, columns: _Cells) -> tuple[int, int]:
    """Compute the columns after the first. Return the best score, and the first column that has it."""
    size = columns.shape[1] // 2
    zero, opened, extended = simd.splat(scores, 0), simd.splat(scores, opening), simd.splat(scores, extending)
    across_lane = size // LANES * extending
    best, best_column = 0, 0
    for column in range(1, len(target) + 1):
        row = target[column - 1] * size
        previous, current = (column - 1) * 2 * size, column * 2 * size
        diagonal, down, top = simd.shift_1(simd.load(columns, previous + size - LANES)), zero, zero
        for at in range(0, size, LANES):
            cell = simd.add(diagonal, simd.load(scores, row + at))
            diagonal = simd.load(columns, previous + at)
            across = simd.subtract(simd.load(columns, previous + size + at), extended)
            across = simd.maximum(simd.maximum(across, simd.subtract(diagonal, opened)), zero)
            simd.store(columns, current + size + at, across)
            cell = simd.maximum(cell, across)
            top = simd.maximum(top, cell)
            simd.store(columns, current + at, simd.maximum(cell, down))
            down = simd.maximum(simd.subtract(down, extended), simd.subtract(cell, opened))
        down = simd.shift_1(down)
        down = simd.maximum(down, simd.subtract(simd.shift_1(down), simd.splat(scores, across_lane)))
        down = simd.maximum(down, simd.subtract(simd.shift_2(down), simd.splat(scores, 2 * across_lane)))
        down = simd.maximum(down, simd.subtract(simd.shift_4(down), simd.splat(scores, 4 * across_lane)))
        down = simd.maximum(down, simd.subtract(simd.shift_8(down), simd.splat(scores, 8 * across_lane)))
        down = simd.maximum(down, simd.subtract(simd.shift_16(down), simd.splat(scores, 16 * across_lane)))
        for at in range(current, current + size, LANES):
            simd.store(columns, at, simd.maximum(simd.load(columns, at), down))
            down = simd.subtract(down, extended)
        if simd.greater_lanes(top, simd.splat(scores, best)):
            best, best_column = simd.highest(top), column
    return best, best_column
