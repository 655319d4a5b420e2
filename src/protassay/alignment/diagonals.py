"""From matching seeds to promising pairs: a score over a short window, extension without gaps, then a narrow band."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import GAP_EXTEND, GAP_OPEN, PADDED_SCORES, Codes, Indices
from protassay.alignment.seeds import Int32s, SeedIndex, Seeds, Strip, match_seeds, roughly_sorted_seeds, shared_seeds
from protassay.alignment.simd import FINGERPRINTS_AT_ONCE, LANES
from protassay.core.jit import compiled, inlined, wide

_WINDOW_BEFORE, _WINDOW = 16, 40
_X_DROP = 20
_BAND_REACH = 120
_BATCH, _MAX_MATCHES = 512, 3_000_000
_FLAT_SCORES = PADDED_SCORES.ravel()

QUERY, TARGET, SCORE, DIAGONAL, _START, _STOP = range(6)
"""The columns of a table of segments: each pair's best ungapped alignment, as it lies in the target's strip."""


class Filters(NamedTuple):
    max_mismatches: int
    min_window_score: int
    min_score: int
    min_band_score: int


def find_segments(
    queries: Strip, indexes: Sequence[SeedIndex], targets: Strip, filters: Filters, kept: Sequence[Seeds] = ()
) -> Int32s | None:
    """Return None if several targets have so many matches that they should be taken fewer at a time.

    `kept` has the targets' seeds, if they are already sorted.
    """
    matches, count = np.empty((_MAX_MATCHES, 3), np.int32), 0
    for shape, index in enumerate(indexes):
        positions, keys = shared_seeds(kept[shape], index) if kept else roughly_sorted_seeds(targets, shape)
        while (more := _add_matches(queries, index, targets, positions, keys, filters, matches, count)) < 0:
            if len(targets.starts) > 1:
                return None
            matches = np.resize(matches, (4 * len(matches), 3))
        count = more
    best = np.zeros((len(queries.starts), 6), np.int32)
    found = matches[:count]
    # A counting sort visits every position, however few the matches.
    ordered = found[np.argsort(found[:, 1], kind="stable")] if kept else _by_position(found, len(targets.codes))
    return _best_segments(ordered, queries, targets, filters.min_score, best)


@compiled
def _add_matches(
    queries: Strip,
    index: SeedIndex,
    targets: Strip,
    positions: Int32s,
    keys: Int32s,
    filters: Filters,
    matches: Int32s,
    count: int,
) -> int:
    """Append both positions and the window's score. Return the new count, or -1 for lack of room."""
    groups = np.empty((_BATCH + len(index.positions) // FINGERPRINTS_AT_ONCE + 2, 2), np.int64)
    scores, seed = np.zeros((_WINDOW + 1) * LANES, np.int16), wide(0)
    while seed < len(positions):
        found, seed = match_seeds(index, targets.planes, positions, keys, filters.max_mismatches, seed, _BATCH, groups)
        for first in range(0, found, _BATCH):
            if count + _BATCH * FINGERPRINTS_AT_ONCE > len(matches):
                return -1
            batch = groups[first : min(first + _BATCH, found)]
            size = _spell_out(batch, index.positions, queries.codes, targets.codes, matches[count:])
            count += _keep_by_window(
                matches[count : count + size], queries.codes, targets.codes, filters.min_window_score, scores
            )
    return count


@compiled
def _spell_out(groups: Indices, positions: Int32s, ours: Codes, theirs: Codes, matches: Int32s) -> int:
    """Write the query's and the target's position for each match, and return their count."""
    count = 0
    for group in range(len(groups)):
        entry, similar = groups[group, 0] >> 16, groups[group, 0] & 0xFFFF
        simd.prefetch(theirs, groups[group, 1] - _WINDOW_BEFORE)
        simd.prefetch(theirs, groups[group, 1] - _WINDOW_BEFORE + _WINDOW - 1)
        while similar:
            position = positions[np.uint64(entry + simd.lowest_bit(similar))]
            simd.prefetch(ours, position - _WINDOW_BEFORE)
            simd.prefetch(ours, position - _WINDOW_BEFORE + _WINDOW - 1)
            matches[np.uint64(count), 0], matches[np.uint64(count), 1] = position, groups[group, 1]
            similar &= similar - 1
            count += 1
    return count


@compiled
def _keep_by_window(matches: Int32s, ours: Codes, theirs: Codes, min_score: int, scores: NDArray[np.int16]) -> int:
    """Move the matches whose window scores enough to the front, with that score, and return their count."""
    kept = 0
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
        passed = simd.greater_lanes(top, simd.splat(scores, min_score - 1)) & ((1 << size) - 1)
        while passed:
            lane = simd.lowest_bit(passed)
            at, other_at = matches[first + lane, 0], matches[first + lane, 1]
            matches[kept, 0], matches[kept, 1], matches[kept, 2] = at, other_at, scores[_WINDOW * LANES + lane]
            passed &= passed - 1
            kept += 1
    return kept


@compiled
def _by_position(matches: Int32s, size: int) -> Int32s:
    places, ordered, before = np.zeros(size + 1, np.int32), np.empty_like(matches), 0
    for match in range(len(matches)):
        places[np.uint32(matches[match, 1] + 1)] += 1
    for position in range(size):
        before += places[position]
        places[position] = before
    for match in range(len(matches)):
        place = np.uint32(places[np.uint32(matches[match, 1])])
        places[np.uint32(matches[match, 1])] += 1
        ordered[place, 0], ordered[place, 1], ordered[place, 2] = (
            matches[match, 0],
            matches[match, 1],
            matches[match, 2],
        )
    return ordered


@compiled
def _best_segments(matches: Int32s, queries: Strip, targets: Strip, min_score: int, best: Int32s) -> Int32s:
    """`best` holds each query's segment with the current target."""
    ours, owners, theirs = queries.codes, queries.owners, targets.codes
    rows, count, match = np.empty((len(matches), 6), np.int32), 0, 0
    for target in range(len(targets.stops)):
        first, stop = count, targets.stops[target]
        while match < len(matches) and matches[match, 1] < stop:
            soon = matches[min(match + 8, len(matches) - 1), 0]
            simd.prefetch(owners, soon)
            simd.prefetch(ours, soon)
            at, other_at, window = wide(matches[match, 0]), wide(matches[match, 1]), matches[match, 2]
            query, match = np.uint32(owners[at]), match + 1
            if other_at < best[query, _STOP] and other_at - at == best[query, DIAGONAL]:
                continue
            forward, ahead = _extend(ours, at, theirs, other_at, 1)
            backward, behind = _extend(ours, at - 1, theirs, other_at - 1, -1)
            score = max(window, forward + backward)
            if score >= min_score and score > best[query, SCORE]:
                if not best[query, SCORE]:
                    rows[count, QUERY], count = query, count + 1
                best[query, SCORE], best[query, DIAGONAL] = score, other_at - at
                best[query, _START], best[query, _STOP] = other_at - behind, other_at + ahead
        for row in range(first, count):
            rows[row, TARGET] = target
            for column in range(SCORE, 6):
                rows[row, column] = best[rows[row, QUERY], column]
            best[rows[row, QUERY], SCORE] = 0
    return rows[:count]


@inlined
def _extend(first: Codes, at: int, second: Codes, other_at: int, step: int) -> tuple[int, int]:
    """Return the best score of an extension without gaps, and its length. Padding ends it."""
    # The length counts down in the low bits, so that one comparison does for both.
    running = best = 0xFFFFF
    while running > best - (_X_DROP << 20 | 1 << 19):
        running += (_FLAT_SCORES[np.uint64(first[np.uint64(at)] * LANES + second[np.uint64(other_at)])] << 20) - 1
        best, at, other_at = max(best, running), at + step, other_at + step
    return best >> 20, ~best & 0xFFFFF


@compiled
def band_scores(rows: Int32s, queries: Strip, targets: Strip, enough: Indices) -> Indices:
    """Estimate each pair's score with gaps near its segment, unless it has enough. Chance segments gain little.

    Lane k follows the diagonal k - 16 away. A gap in either direction moves one lane a row, which spares the scan
    along the row at the price of a few columns. Estimates stop at 127, which is more than enough.
    """
    found, like = np.empty(len(rows), np.int64), np.empty(0, np.int8)
    zero, opening, extending = (
        simd.splat(like, 0),
        simd.splat(like, GAP_OPEN + GAP_EXTEND),
        simd.splat(like, GAP_EXTEND),
    )
    for row in range(len(rows)):
        query, target, diagonal = rows[row, QUERY], rows[row, TARGET], rows[row, DIAGONAL]
        found[row] = rows[row, SCORE]
        if found[row] >= enough[query]:
            continue
        start = max(
            rows[row, _START] - _BAND_REACH, targets.starts[target] - LANES // 2, queries.starts[query] + diagonal
        )
        stop = min(rows[row, _STOP] + _BAND_REACH, targets.stops[target] + LANES // 2, queries.stops[query] + diagonal)
        cells = top = down = up = zero
        for position in range(start, stop):
            scores = simd.look_up(
                PADDED_SCORES, queries.codes[position - diagonal], targets.codes, position - LANES // 2
            )
            opened = simd.subtract_to_zero(cells, opening)
            down = simd.next_lanes(simd.maximum(simd.subtract(down, extending), opened), zero)
            up = simd.shift_1(simd.maximum(simd.subtract(up, extending), opened))
            cells = simd.maximum(simd.add_saturated(simd.maximum(cells, up), scores), down)
            top = simd.maximum(top, cells)
        found[row] = max(found[row], simd.highest(top))
    return found
