"""The score and end of optimal local alignments.

Farrar's striped method, in which lane k holds the k-th interval of the query. Gaps that cross from one lane into
the next are found by a prefix scan and applied while the next column is computed, so no column is visited twice.
pyopal gives each target a lane instead, and idles most of them on the few candidates that a query has.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import BLOSUM62, GAP_EXTEND, GAP_OPEN, PADDED_SCORES, PADDING, Codes, Indices
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

HIGHEST_SHORT_SCORE = 32_000
"""What 16 bits hold, with room for one more column."""
_Memory = NDArray[np.int16] | NDArray[np.int32]


def find_ends(query: Codes, codes: Codes, starts: Indices, targets: Indices) -> Indices:
    """Return score, query stop and target stop for each target, whose residues begin at `codes[starts[target]]`."""
    ends = np.zeros((len(targets), 3), np.int64)
    if len(targets):
        _find_ends(query, codes, starts, targets, ends, _profile(query), HIGHEST_SHORT_SCORE)
    if len(rows := np.flatnonzero(ends[:, 0] > HIGHEST_SHORT_SCORE)):
        wide = ends[rows]
        _find_ends(query, codes, starts, targets[rows], wide, _profile(query).astype(np.int32), 1 << 30)
        ends[rows] = wide
    return ends


@compiled
def _profile(query: Codes) -> NDArray[np.int16]:
    """Return one block, begun at a cache line: the query's scores against each residue, then four working columns."""
    segments = (len(query) + LANES - 1) // LANES
    size = segments * LANES
    striped = np.empty(size, np.uint8)
    for lane in range(LANES):
        for segment in range(segments):
            position = lane * segments + segment
            striped[segment * LANES + lane] = query[position] if position < len(query) else PADDING
    memory = np.empty((len(BLOSUM62) + 4) * size + LANES, np.int16)
    memory = memory[-np.int64(memory.ctypes.data) % 64 // 2 :]
    for residue in range(len(BLOSUM62)):
        for at in range(0, size, LANES):
            simd.store(memory, residue * size + at, simd.look_up(PADDED_SCORES, residue, striped, at))
    return memory


@compiled
def _find_ends(
    query: Codes, codes: Codes, starts: Indices, targets: Indices, ends: Indices, memory: _Memory, limit: int
) -> None:
    for row in range(len(targets)):
        target = codes[starts[targets[row]] : starts[targets[row] + 1]]
        ends[row, 0], ends[row, 1], ends[row, 2] = _find_end(memory, (len(query) + LANES - 1) // LANES, target, limit)


@compiled
def _find_end(memory: _Memory, segments: int, target: Codes, limit: int) -> tuple[int, int, int]:
    size = segments * LANES
    gaps = len(BLOSUM62) * size
    previous, current, kept = gaps + size, gaps + 2 * size, gaps + 3 * size
    zero, opening, extending = (
        simd.splat(memory, 0),
        simd.splat(memory, GAP_OPEN + GAP_EXTEND),
        simd.splat(memory, GAP_EXTEND),
    )
    for at in range(gaps, current, LANES):
        simd.store(memory, at, zero)
    across_lane = segments * GAP_EXTEND
    carried = zero
    best, best_stop, best_column = 0, 0, kept
    for stop in range(1, len(target) + 1):
        profile = target[stop - 1] * size
        last = simd.subtract(carried, simd.splat(memory, across_lane - GAP_EXTEND))
        diagonal = simd.shift_1(simd.maximum(simd.load(memory, previous + size - LANES), last))
        gap_down = top = zero
        for at in range(0, size, LANES):
            left = simd.maximum(simd.load(memory, previous + at), carried)
            carried = simd.subtract(carried, extending)
            gap_across = simd.maximum(
                simd.subtract(simd.load(memory, gaps + at), extending), simd.subtract_to_zero(left, opening)
            )
            simd.store(memory, gaps + at, gap_across)
            cell = simd.maximum(simd.add(diagonal, simd.load(memory, profile + at)), gap_across)
            top = simd.maximum(top, cell)
            simd.store(memory, current + at, simd.maximum(cell, gap_down))
            gap_down = simd.maximum(simd.subtract(gap_down, extending), simd.subtract(cell, opening))
            diagonal = left
        carried = simd.shift_1(simd.maximum(gap_down, zero))
        carried = simd.maximum(carried, simd.subtract(simd.shift_1(carried), simd.splat(memory, across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_2(carried), simd.splat(memory, 2 * across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_4(carried), simd.splat(memory, 4 * across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_8(carried), simd.splat(memory, 8 * across_lane)))
        carried = simd.maximum(
            carried, simd.subtract_to_zero(simd.shift_16(carried), simd.splat(memory, 16 * across_lane))
        )
        if simd.greater_lanes(top, simd.splat(memory, best)):
            best, best_stop, best_column = simd.highest(top), stop, current
            if best > limit:
                break
        previous, current = current, previous
        # The best column so far is kept, so that the query's end is looked for only once.
        if current == best_column:
            current, kept = kept, current
    for position in range(size if best else 0):
        if memory[best_column + position % segments * LANES + position // segments] == best:
            return best, position + 1, best_stop
    return 0, 0, 0
