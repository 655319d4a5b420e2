"""The score and end of optimal local alignments.

Farrar's striped method, in which lane k holds the k-th interval of the query. Gaps that cross from one lane into
the next are found by a prefix scan and applied while the next column is computed, so no column is visited twice.
pyopal gives each target a lane instead, and idles most of them on the few candidates that a query has.

An alignment begins in bytes, which are twice as fast, and goes on in wider numbers once its score outgrows them.
The lowest number that a lane holds stands for a score of zero.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import BLOSUM62, GAP_EXTEND, GAP_OPEN, PADDED_SCORES, PADDING, Codes, Indices
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled, inlined, wide

_LETTERS, _BEST_MATCH = len(BLOSUM62), int(BLOSUM62.max())
_SHORT, _LONG = np.empty(0, np.int16), np.empty(0, np.int32)
_Memory = NDArray[np.int8 | np.int16 | np.int32]
"""The query's scores against each residue, a column of gaps, the gaps into each lane, and three columns of cells."""


def find_ends(query: Codes, codes: Codes, starts: Indices, targets: Indices) -> Indices:
    """Return score, query stop and target stop for each target, whose residues begin at `codes[starts[target]]`."""
    ends = np.zeros((len(targets), 3), np.int64)
    if len(targets) and not _find_ends(query, codes, starts, targets, ends, _SHORT):
        rows = np.flatnonzero(ends[:, 0] < 0)
        _find_ends(query, codes, starts, targets[rows], longest := ends[rows], _LONG)
        ends[rows] = longest
    return ends


@compiled
def _find_ends(query: Codes, codes: Codes, starts: Indices, targets: Indices, ends: Indices, like: _Memory) -> bool:
    """Say whether every score fits the numbers of `like`. One that does not is -1."""
    segments = (len(query) + LANES - 1) // LANES
    size, all_fit = segments * LANES, True
    gaps, cells = _LETTERS * size, (_LETTERS + 1) * size + LANES
    narrow, wider = _memory(cells + 3 * size, PADDED_SCORES), _memory(cells + 3 * size, like)
    _fill_profile(query, segments, narrow)
    _copy(narrow[:gaps], wider, 0)
    for row in range(len(targets)):
        target = codes[starts[targets[row]] : starts[targets[row] + 1]]
        narrow[gaps : cells + size] = _floor(narrow)
        best, position, stop, column = _align(narrow, segments, target, wide(0), wide(0))
        if best > _limit(narrow):
            _copy(narrow[gaps:cells], wider[gaps:], _floor(wider) - _floor(narrow))
            _copy(narrow[column : column + size], wider[cells:], _floor(wider) - _floor(narrow))
            best, position, stop, column = _align(wider, segments, target, stop, best)
            if best > _limit(wider):
                best, all_fit = -1, False
        ends[row, 0], ends[row, 1], ends[row, 2] = best, position, stop
    return all_fit


@inlined
def _memory(size: int, like: _Memory) -> _Memory:
    """Return a block that begins at a cache line."""
    memory = np.empty(size + 64, like.dtype)
    return memory[-np.int64(memory.ctypes.data) % 64 // memory.itemsize :]


@inlined
def _floor(memory: _Memory) -> int:
    return -1 << 8 * memory.itemsize - 1


@inlined
def _limit(memory: _Memory) -> int:
    """Return the highest score after which there is room for one more column."""
    return (1 << 8 * memory.itemsize) - 1 - _BEST_MATCH


@compiled
def _copy(source: _Memory, destination: _Memory, added: int) -> None:
    for at in range(len(source)):
        destination[at] = source[at] + added


@compiled
def _fill_profile(query: Codes, segments: int, memory: _Memory) -> None:
    size = segments * LANES
    striped = np.empty(size, np.uint8)
    for lane in range(LANES):
        for segment in range(segments):
            position = lane * segments + segment
            striped[segment * LANES + lane] = query[position] if position < len(query) else PADDING
    for residue in range(_LETTERS):
        for at in range(0, size, LANES):
            simd.store(memory, residue * size + at, simd.look_up(PADDED_SCORES, residue, striped, at))


@compiled
def _align(memory: _Memory, segments: int, target: Codes, start: int, best: int) -> tuple[int, int, int, int]:
    """Go on after column `start`, which has the best score so far, until the target ends or the score is too high.

    Return the best score, its query stop and target stop, and where its column is kept.

    A gap's extension is paid when it enters a cell. One across the columns never opens from one down them, since the
    same two gaps in the other order score the same.
    """
    size, floor = segments * LANES, _floor(memory)
    gaps = _LETTERS * size
    previous = gaps + size + LANES
    current, kept, best_column, best_stop = previous + size, previous + 2 * size, previous, start
    zero, opening, extending = simd.splat(memory, floor), simd.splat(memory, -GAP_OPEN), simd.splat(memory, -GAP_EXTEND)
    carried = simd.load(memory, gaps + size)
    for position in range(start, len(target)):
        profile = target[np.uint64(position)] * size
        diagonal = simd.maximum(simd.previous_lanes(simd.load(memory, previous + size - LANES), zero), carried)
        down = top = zero
        for at in range(0, size, LANES):
            across = simd.add_saturated(simd.load(memory, gaps + at), extending)
            cell = simd.maximum(simd.add_saturated(diagonal, simd.load(memory, profile + at)), across)
            opened, down = simd.add_saturated(cell, opening), simd.add_saturated(down, extending)
            simd.store(memory, gaps + at, simd.maximum(across, opened))
            simd.store(memory, current + at, simd.maximum(cell, down))
            top, down = simd.maximum(top, cell), simd.maximum(down, opened)
            carried = simd.add_saturated(carried, extending)
            diagonal = simd.maximum(simd.load(memory, previous + at), carried)
        carried = simd.previous_lanes(simd.fading_maximum(down, segments * GAP_EXTEND), zero)
        if simd.greater_lanes(top, simd.splat(memory, floor + best)):
            best, best_stop, best_column = simd.highest(top) - floor, position + 1, current
            if best > _limit(memory):
                break
        previous, current = current, previous
        # The best column so far is kept, so that the query's end is looked for only once.
        if current == best_column:
            current, kept = kept, current
    simd.store(memory, gaps + size, carried)
    query_stop = size if best else 0
    for segment in range(segments if best else 0):
        found = simd.load(memory, best_column + segment * LANES)
        lanes = simd.greater_lanes(found, simd.splat(memory, floor + best - 1))
        if lanes:
            query_stop = min(query_stop, simd.lowest_bit(lanes) * segments + segment + 1)
    return best, query_stop, best_stop, best_column
