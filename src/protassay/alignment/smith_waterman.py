"""The score and end of optimal local alignments.

Farrar's striped method, in which lane k holds the k-th stretch of the query. Gaps that cross from one lane into
the next are found by a prefix scan and applied while the next column is computed, so no column is visited twice.
pyopal gives each target a lane instead, and idles most of them on the few candidates that a query has.
"""

import numpy as np
import pyopal
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.residues import ALIGNER, BLOSUM62, GAP_EXTEND, GAP_OPEN, Codes, Indices, letters
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

_HIGHEST_SCORE = 32_000
_PADDING_SCORE = -100


def find_ends(query: Codes, codes: Codes, starts: Indices, targets: Indices) -> Indices:
    """Return score, query stop and target stop for each target, whose residues begin at `codes[starts[target]]`."""
    ends = np.zeros((len(targets), 3), np.int64)
    if len(targets):
        _find_ends(query, codes, starts, targets, ends)
    for row in np.flatnonzero(ends[:, 0] > _HIGHEST_SCORE):
        target = pyopal.Database([letters(codes[starts[targets[row]] : starts[targets[row] + 1]])])
        [wide] = ALIGNER.align(letters(query), target, mode="end", algorithm="sw")
        ends[row] = wide.score, wide.query_end + 1, wide.target_end + 1
    return ends


@compiled
def _find_ends(query: Codes, codes: Codes, starts: Indices, targets: Indices, ends: Indices) -> None:
    segments = (len(query) + LANES - 1) // LANES
    size = segments * LANES
    # One block, begun at a cache line: the query's scores against each residue, then four working columns.
    memory = np.empty((len(BLOSUM62) + 4) * size + LANES, np.int16)
    memory = memory[-np.int64(memory.ctypes.data) % 64 // 2 :]
    for residue in range(len(BLOSUM62)):
        for lane in range(LANES):
            for segment in range(segments):
                position = lane * segments + segment
                score = BLOSUM62[residue, query[position]] if position < len(query) else _PADDING_SCORE
                memory[residue * size + segment * LANES + lane] = score
    for row in range(len(targets)):
        target = codes[starts[targets[row]] : starts[targets[row] + 1]]
        ends[row, 0], ends[row, 1], ends[row, 2] = _find_end(memory, segments, target)


@compiled
def _find_end(memory: NDArray[np.int16], segments: int, target: Codes) -> tuple[int, int, int]:
    size = segments * LANES
    gaps = len(BLOSUM62) * size
    previous, current, kept = gaps + size, gaps + 2 * size, gaps + 3 * size
    zero, opening, extending = simd.splat(0), simd.splat(GAP_OPEN + GAP_EXTEND), simd.splat(GAP_EXTEND)
    for at in range(gaps, current, LANES):
        simd.store(memory, at, zero)
    across_lane = segments * GAP_EXTEND
    carried = zero
    best, best_stop, best_column = 0, 0, kept
    for stop in range(1, len(target) + 1):
        profile = target[stop - 1] * size
        last = simd.subtract(carried, simd.splat(across_lane - GAP_EXTEND))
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
        carried = simd.maximum(carried, simd.subtract(simd.shift_1(carried), simd.splat(across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_2(carried), simd.splat(2 * across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_4(carried), simd.splat(4 * across_lane)))
        carried = simd.maximum(carried, simd.subtract(simd.shift_8(carried), simd.splat(8 * across_lane)))
        carried = simd.maximum(carried, simd.subtract_to_zero(simd.shift_16(carried), simd.splat(16 * across_lane)))
        if simd.any_greater(top, simd.splat(best)):
            best, best_stop, best_column = simd.highest(top), stop, current
            if best > _HIGHEST_SCORE:
                break
        previous, current = current, previous
        # The best column so far is kept, so that the query's end is looked for only once.
        if current == best_column:
            current, kept = kept, current
    for position in range(size if best else 0):
        if memory[best_column + position % segments * LANES + position // segments] == best:
            return best, position + 1, best_stop
    return 0, 0, 0
