"""Recovering an alignment from its end within a band of diagonals, 32 at a time.

Scores are computed backwards from the end and kept, and then only the optimal paths are walked. The end starts with
one point, so that a cell which reaches the known score plus one must have come from there.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import GAP_EXTEND, GAP_OPEN, PADDED_SCORES, PADDING, UNKNOWN, Codes
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled, inlined

# A path's counts are packed, so that one comparison prefers more identities, then fewer gap columns, then fewer gaps.
# The last two count down from their maximum.
GAP, GAP_COLUMN, IDENTITY = 1, 1 << 11, 1 << 26
ORIGIN = IDENTITY - 1
_SPAN_BITS = 16
_WIDTHS = (2 * LANES, 6 * LANES, 18 * LANES)
_MAX_PATHS, _MAX_SCORE = 128, 31_000
_STEPS = np.arange(1, LANES + 1, dtype=np.int16) * GAP_EXTEND
_Scores = NDArray[np.int16]


@compiled
def trace_in_band(
    query: Codes, target: Codes, plain_query: Codes, plain_target: Codes, score: int
) -> tuple[int, int, int]:
    """Return the counts of the alignment that ends where both sequences do, and how many residues of each it spans.

    Return zeros for one that no band holds, or whose score is too high.
    """
    if score > _MAX_SCORE or len(target) >> _SPAN_BITS:
        return 0, 0, 0
    for width in _WIDTHS:
        rows = min(len(query), len(target) + width // 2)
        backwards = np.full(rows + width, PADDING, np.uint8)
        for column in range(min(len(target), rows + width // 2)):
            backwards[width // 2 + column] = target[len(target) - 1 - column]
        memory = np.empty((2 * rows + 3) * width + 2 * LANES, np.int16)
        memory = memory[-np.int64(memory.ctypes.data) % 64 // 2 :]
        last = _fill(query, backwards, rows, width, score, memory)
        if last:
            return _walk(query, target, plain_query, plain_target, last, width, score, memory[width + LANES :])
    return 0, 0, 0


@compiled
def _fill(query: Codes, backwards: Codes, rows: int, width: int, score: int, memory: _Scores) -> int:
    """Return the first row that reaches the score, or 0. Lane k of row i is column i + k - width / 2.

    `memory` begins with the gaps that go on into the next row. Then each row has its cells, and the best gap into each.
    """
    zero, steps, wanted = simd.splat(memory, 0), simd.load(_STEPS, 0), simd.splat(memory, score)
    opening, extending = simd.splat(memory, GAP_OPEN + GAP_EXTEND), simd.splat(memory, GAP_EXTEND)
    for at in range(0, 3 * width + LANES, LANES):
        simd.store(memory, at, zero)
    memory[width + LANES + width // 2] = 1
    for row in range(1, rows + 1):
        residue, here = query[len(query) - row], (2 * row + 1) * width + LANES
        top = carried = zero
        for at in range(0, width, LANES):
            down = simd.next_lanes(simd.load(memory, at), simd.load(memory, at + LANES))
            matched = simd.widen(simd.look_up(PADDED_SCORES, residue, backwards, row - 1 + at))
            cells = simd.maximum(simd.add(simd.load(memory, here - 2 * width + at), matched), down)
            top = simd.maximum(top, cells)
            ahead = simd.maximum(simd.fading_maximum(cells, GAP_EXTEND), carried)
            carried = simd.subtract(simd.last_in_every_lane(ahead), steps)
            gaps = simd.maximum(simd.subtract(ahead, simd.splat(memory, GAP_OPEN)), down)
            cells = simd.maximum(cells, gaps)
            simd.store(memory, here + at, cells)
            simd.store(memory, here + width + at, gaps)
            simd.store(memory, at, simd.maximum(simd.subtract_to_zero(cells, opening), simd.subtract(down, extending)))
        if simd.greater_lanes(top, wanted):
            return row
    return 0


@compiled
def _walk(
    query: Codes,
    target: Codes,
    plain_query: Codes,
    plain_target: Codes,
    last: int,
    width: int,
    score: int,
    cells: _Scores,
) -> tuple[int, int, int]:
    """Follow every optimal path from the last row to the origin, the furthest first, merging those that meet."""
    paths, count, max_span = np.empty((_MAX_PATHS + 2 * width, 2), np.int64), 0, (1 << _SPAN_BITS) - 1
    for lane in range(width):
        if cells[2 * last * width + lane] > score:
            count = _join(paths, count, last << 32 | lane, ORIGIN << _SPAN_BITS | max_span - (last + lane - width // 2))
    while count <= _MAX_PATHS:
        count -= 1
        row, lane, counts = paths[count, 0] >> 32, paths[count, 0] & 0xFFFFFFFF, paths[count, 1]
        at = 2 * row * width + lane
        ours, theirs = len(query) - row, len(target) - (row + lane - width // 2)
        # Most of the way there is one path, and no gap leads into its cell.
        while row and not count and cells[np.uint64(at + width)] != cells[np.uint64(at)]:
            residue = plain_query[np.uint64(ours)]
            counts += ((residue == plain_target[np.uint64(theirs)]) & (residue != UNKNOWN)) * IDENTITY << _SPAN_BITS
            row, at, ours, theirs = row - 1, at - 2 * width, ours + 1, theirs + 1
        if not row:
            return counts >> _SPAN_BITS, last, max_span - (counts & max_span)
        if cells[at - 2 * width] + PADDED_SCORES[query[ours], target[theirs]] == cells[at]:
            same = plain_query[ours] == plain_target[theirs] and plain_query[ours] != UNKNOWN
            count = _join(paths, count, row - 1 << 32 | lane, counts + (same * IDENTITY << _SPAN_BITS))
        for size in range(1, width if cells[at + width] == cells[at] else 0):
            opened, gapped = cells[at] + GAP_OPEN + size * GAP_EXTEND, counts - (GAP + size * GAP_COLUMN << _SPAN_BITS)
            if size <= lane and cells[at - size] == opened:
                count = _join(paths, count, row << 32 | lane - size, gapped)
            if size < min(row, width - lane) and cells[at - size * (2 * width - 1)] == opened:
                count = _join(paths, count, row - size << 32 | lane + size, gapped)
    return 0, 0, 0


@inlined
def _join(paths: NDArray[np.int64], count: int, cell: int, counts: int) -> int:
    """Add a path to those in order of their cells, unless a better one is there. Return how many there are."""
    at = count
    while at and paths[at - 1, 0] > cell:
        at -= 1
    if at and paths[at - 1, 0] == cell:
        paths[at - 1, 1] = max(paths[at - 1, 1], counts)
        return count
    for moved in range(count, at, -1):
        paths[moved, 0], paths[moved, 1] = paths[moved - 1, 0], paths[moved - 1, 1]
    paths[at, 0], paths[at, 1] = cell, counts
    return count + 1
