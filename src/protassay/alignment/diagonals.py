"""From matching seeds to promising pairs: a score over a short window, extension without gaps, then a narrow band."""

from typing import NamedTuple

import numpy as np

from protassay.alignment import simd
from protassay.alignment.alphabet import GAP_EXTEND, GAP_OPEN, PADDED_SCORES, Codes, Indices
from protassay.alignment.seeds import Int32s, SeedIndex, Strip, match_seeds
from protassay.alignment.simd import FINGERPRINTS_AT_ONCE, LANES
from protassay.core.jit import compiled, inlined

_WINDOW_BEFORE, _WINDOW = 16, 40
_X_DROP = 20
_BAND_REACH = 120
_BATCH = 512
_FLAT_SCORES = PADDED_SCORES.ravel()

QUERY, TARGET, SCORE, DIAGONAL, _START, _STOP = range(6)
"""The columns of a table of segments: each pair's best stretch without gaps, as it lies in the target's strip."""


class Filters(NamedTuple):
    most_mismatches: int
    least_window_score: int
    least_score: int
    least_band_score: int


class Segments(NamedTuple):
    """A hash table by query and target, at most half full. A free row has the score 0."""

    rows: Int32s
    count: int


def no_segments() -> Segments:
    return Segments(np.zeros((1 << 13, 6), np.int32), 0)


@compiled
def add_segments(
    segments: Segments, queries: Strip, index: SeedIndex, targets: Strip, positions: Int32s, keys: Int32s, filters: Filters
) -> Segments:
    """Extend the seeds of one shape that the targets share with the queries."""
    rows, count = segments
    room = _BATCH + len(index.positions) // FINGERPRINTS_AT_ONCE + 2
    groups, matches = np.empty((room, 2), np.int64), np.empty((_BATCH * (FINGERPRINTS_AT_ONCE + 1), 3), np.int64)
    scores, seed = np.zeros((_WINDOW + 1) * LANES, np.int16), np.int64(0)
    while seed < len(positions):
        found, seed = match_seeds(index, targets.planes, positions, keys, filters.most_mismatches, seed, _BATCH, groups)
        for first in range(0, found, _BATCH):
            size = _spell_out(groups[first : min(first + _BATCH, found)], index.positions, queries.codes, matches)
            size = _keep_by_window(matches[:size], queries, targets, filters.least_window_score, scores)
            while 2 * (count + size) > len(rows):
                rows = _grown(rows)
            count += _extend_all(matches[:size], queries, targets, filters.least_score, rows)
    return Segments(rows, count)


@compiled
def _spell_out(groups: Indices, positions: Int32s, codes: Codes, matches: Indices) -> int:
    """Write the query's and the target's position for each match, and return their count."""
    count = 0
    for group in range(len(groups)):
        entry, similar = groups[group, 0] >> 16, groups[group, 0] & 0xFFFF
        while similar:
            position = positions[np.uint64(entry + simd.lowest_bit(similar))]
            simd.prefetch(codes, position - _WINDOW_BEFORE)
            simd.prefetch(codes, position - _WINDOW_BEFORE + _WINDOW - 1)
            matches[np.uint64(count), 0], matches[np.uint64(count), 1] = position, groups[group, 1]
            similar &= similar - 1
            count += 1
    return count


@compiled
def _keep_by_window(matches: Indices, queries: Strip, targets: Strip, least: int, scores: np.ndarray) -> int:
    """Move the matches whose window scores enough to the front, with that score, and return their count."""
    ours, theirs, kept = queries.codes, targets.codes, 0
    for first in range(0, len(matches), LANES):
        size = min(LANES, len(matches) - first)
        for lane in range(size):
            at, other_at = matches[first + lane, 0] - _WINDOW_BEFORE, matches[first + lane, 1] - _WINDOW_BEFORE
            for offset in range(_WINDOW):
                pair = np.uint64(ours[np.uint64(at + offset)] * LANES + theirs[np.uint64(other_at + offset)])
                scores[np.uint64(offset * LANES + lane)] = simd.fetch(_FLAT_SCORES, pair)
        running = top = zero = simd.splat(scores, 0)
        for offset in range(_WINDOW):
            running = simd.maximum(simd.add(running, simd.load(scores, offset * LANES)), zero)
            top = simd.maximum(top, running)
        simd.store(scores, _WINDOW * LANES, top)
        passed = simd.greater_lanes(top, simd.splat(scores, least - 1)) & ((1 << size) - 1)
        while passed:
            lane = simd.lowest_bit(passed)
            at, other_at = matches[first + lane, 0], matches[first + lane, 1]
            matches[kept, 0], matches[kept, 1], matches[kept, 2] = at, other_at, scores[_WINDOW * LANES + lane]
            simd.prefetch(queries.owners, at)
            simd.prefetch(targets.owners, other_at)
            passed &= passed - 1
            kept += 1
    return kept


@compiled
def _extend_all(matches: Indices, queries: Strip, targets: Strip, least: int, rows: Int32s) -> int:
    """Return how many pairs are new."""
    ours, theirs, new = queries.codes, targets.codes, 0
    for match in range(len(matches)):
        at, other_at = matches[match, 0], matches[match, 1]
        query, target = queries.owners[at], targets.owners[other_at]
        row = _row_of(rows, query, target)
        if rows[row, DIAGONAL] == other_at - at and rows[row, _START] <= other_at < rows[row, _STOP]:
            continue
        forward, ahead = _extend(ours, at, theirs, other_at, 1)
        backward, behind = _extend(ours, at - 1, theirs, other_at - 1, -1)
        score = max(matches[match, 2], forward + backward)
        if score >= least and score > rows[row, SCORE]:
            new += rows[row, SCORE] == 0
            rows[row, QUERY], rows[row, TARGET], rows[row, SCORE], rows[row, DIAGONAL] = query, target, score, other_at - at
            rows[row, _START], rows[row, _STOP] = other_at - behind, other_at + ahead
    return new


@inlined
def _row_of(rows: Int32s, query: int, target: int) -> int:
    row = (query * 0x9E3779B1 + target * 0x85EBCA6B) >> 12 & (len(rows) - 1)
    while rows[row, SCORE] and (rows[row, QUERY] != query or rows[row, TARGET] != target):
        row = (row + 1) & (len(rows) - 1)
    return row


@compiled
def _grown(rows: Int32s) -> Int32s:
    larger = np.zeros((2 * len(rows), 6), np.int32)
    for old in range(len(rows)):
        if rows[old, SCORE]:
            new = _row_of(larger, rows[old, QUERY], rows[old, TARGET])
            for column in range(6):
                larger[new, column] = rows[old, column]
    return larger


@inlined
def _extend(first: Codes, at: int, second: Codes, other_at: int, step: int) -> tuple[int, int]:
    """Return the best score of an extension without gaps, and its length. Padding ends it."""
    # The length is kept in the low bits, so that one comparison does for both.
    running = best = 0
    while running >= best - (_X_DROP + 1 << 20):
        running += (_FLAT_SCORES[np.uint64(first[np.uint64(at)] * LANES + second[np.uint64(other_at)])] << 20) + 1
        best, at, other_at = max(best, running), at + step, other_at + step
    return best >> 20, best & 0xFFFFF


@compiled
def band_scores(rows: Int32s, queries: Strip, targets: Strip, enough: int) -> Indices:
    """Estimate each pair's score with gaps, near its segment. Most chance segments gain nothing from them.

    Lane k follows the diagonal k - 16 away. A gap in either direction moves one lane a row, which spares the scan
    along the row at the price of a few columns.
    """
    found, like = np.empty(len(rows), np.int64), np.empty(0, np.int16)
    zero, opening, extending = simd.splat(like, 0), simd.splat(like, GAP_OPEN + GAP_EXTEND), simd.splat(like, GAP_EXTEND)
    for row in range(len(rows)):
        query, target, diagonal = rows[row, QUERY], rows[row, TARGET], rows[row, DIAGONAL]
        found[row] = rows[row, SCORE]
        if found[row] >= enough:
            continue
        start = max(rows[row, _START] - _BAND_REACH, targets.starts[target] - LANES // 2, queries.starts[query] + diagonal)
        stop = min(rows[row, _STOP] + _BAND_REACH, targets.stops[target] + LANES // 2, queries.stops[query] + diagonal)
        cells = top = down = up = zero
        for position in range(start, stop):
            scores = simd.look_up(PADDED_SCORES, queries.codes[position - diagonal], targets.codes, position - LANES // 2)
            opened = simd.subtract_to_zero(cells, opening)
            down = simd.next_lanes(simd.maximum(simd.subtract(down, extending), opened), zero)
            up = simd.shift_1(simd.maximum(simd.subtract(up, extending), opened))
            cells = simd.maximum(simd.add(simd.maximum(cells, up), scores), down)
            top = simd.maximum(top, cells)
        found[row] = max(found[row], simd.highest(top))
    return found
