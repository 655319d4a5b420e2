"""Whole alignments, recovered from their score and end in memory linear in the sequences' length.

A traceback needs a full matrix (gigabytes for titin). Most alignments fit a band. For the others, a pass backwards
from the end carries the column counts along, and needs one row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyopal

from protassay.alignment.alphabet import ALIGNER, BLOSUM62, GAP_EXTEND, GAP_OPEN, UNKNOWN, Codes, Indices
from protassay.alignment.band_trace import GAP, GAP_COLUMN, IDENTITY, ORIGIN, trace_in_band
from protassay.alignment.residues import Residues, scorable
from protassay.core.jit import compiled

# A cell packs its score above a path's counts.
_SCORE = 1 << 43
_EXTENDING = GAP_EXTEND * _SCORE + GAP_COLUMN
_OPENING = GAP_OPEN * _SCORE + GAP + _EXTENDING
_DEAD = -(1 << 61)
_FIRST_X_DROP = 25


class Alignment(NamedTuple):
    """Coordinates count from 0, and stops are exclusive."""

    score: int
    identical: int
    gap_columns: int
    gaps: int
    query_start: int
    query_stop: int
    target_start: int
    target_stop: int

    @property
    def length(self) -> int:
        return (self.query_stop - self.query_start + self.target_stop - self.target_start + self.gap_columns) // 2

    @property
    def identity(self) -> float:
        return self.identical / self.length

    def shorter_coverage(self, query_length: int, target_length: int) -> float:
        """Return the share of the shorter sequence that is aligned."""
        covered = max(
            self.query_stop - self.query_start if query_length <= target_length else 0,
            self.target_stop - self.target_start if target_length <= query_length else 0,
        )
        return covered / min(query_length, target_length)


def best_score(query: str, targets: Sequence[str]) -> int:
    """Return the best local score against any of the targets, significant or not, with nothing masked."""
    database = pyopal.Database([scorable(target) for target in targets])
    return max((result.score for result in ALIGNER.align(scorable(query), database, algorithm="sw")), default=0)


def trace(plain: Codes, masked: Codes, targets: Residues, numbers: Indices, ends: Indices) -> list[Alignment]:
    """Recover a query's alignments with these targets from their ends, whose scores must be positive.

    The masked residues are aligned, and the plain ones counted as identical.
    """
    found = np.empty((len(numbers), len(Alignment._fields)), np.int64)
    if len(numbers):
        _trace_all(plain, masked, targets.plain, targets.masked, targets.starts, numbers, ends, found)
    return list(map(Alignment._make, found.tolist()))


def self_alignment(sequence: Codes) -> Alignment:
    length = len(sequence)
    return Alignment(int(BLOSUM62[sequence, sequence].clip(0).sum()), length, 0, 0, 0, length, 0, length)


@compiled
def _trace_all(
    plain: Codes,
    masked: Codes,
    plains: Codes,
    maskeds: Codes,
    starts: Indices,
    numbers: Indices,
    ends: Indices,
    found: Indices,
) -> None:
    # One call for many: threads that took the GIL between alignments would mostly wait for each other.
    for row in range(len(numbers)):
        start, score, query_stop, target_stop = starts[numbers[row]], ends[row, 0], ends[row, 1], ends[row, 2]
        query, target = masked[:query_stop], maskeds[start : start + target_stop]
        cell, query_span, target_span = trace_in_band(query, target, plain, plains[start:], score)
        if not query_span:
            cell, query_span, target_span = _trace(query, target, plain, plains[start:], score, query_stop, target_stop)
        gap_counts = ORIGIN - cell % IDENTITY
        found[row, 0], found[row, 1] = score, cell % _SCORE // IDENTITY
        found[row, 2], found[row, 3] = gap_counts // GAP_COLUMN, gap_counts % GAP_COLUMN
        found[row, 4], found[row, 5] = query_stop - query_span, query_stop
        found[row, 6], found[row, 7] = target_stop - target_span, target_stop


@compiled
def _trace(
    query: Codes, target: Codes, plain_query: Codes, plain_target: Codes, score: int, query_stop: int, target_stop: int
) -> tuple[int, int, int]:
    """Return the packed cell at the alignment's start, and how many residues of each side it spans.

    Cells far below the best so far are dropped. The optimal score is known, so a pass that dropped the
    optimal path is noticed, and repeated with more tolerance.
    """
    above = np.empty(target_stop + 2, np.int64)
    in_gap = np.empty(target_stop + 2, np.int64)
    drop = _FIRST_X_DROP
    while True:
        # Live columns run from first to last. Column 0 is the start of the pass, just past the alignment's end.
        best, first, last = 0, 1, 0
        for row in range(1, query_stop + 1):
            scores = BLOSUM62[query[query_stop - row]]
            residue = plain_query[query_stop - row] if plain_query[query_stop - row] != UNKNOWN else 255
            last = min(last + 1, target_stop + 1)
            above[last] = in_gap[last] = _DEAD
            last = min(last, target_stop)
            diagonal, across = ORIGIN if row == 1 else _DEAD, _DEAD
            for column in range(np.uint64(first), np.uint64(last + 1)):
                at = np.uint64(target_stop - np.int64(column))
                matched = diagonal + scores[target[at]] * _SCORE + (plain_target[at] == residue) * IDENTITY
                diagonal = above[column]
                down = max(diagonal - _OPENING, in_gap[column] - _EXTENDING)
                cell = max(matched, down)
                above[column], in_gap[column] = max(cell, across), down
                across = max(cell - _OPENING, across - _EXTENDING)
                best = max(best, cell)
            if best >= score * _SCORE:
                while above[first] != best:
                    first += 1
                return best, row, first
            # No tail of an optimal local alignment scores below zero.
            floor = max(best - drop * _SCORE, 0)
            while across >= floor and last < target_stop:
                last += 1
                above[last], in_gap[last] = across, _DEAD
                across -= _EXTENDING
            while first <= last and above[first] < floor:
                first += 1
            while first <= last and above[last] < floor:
                last -= 1
            if first > last:
                break
        if drop > score:
            raise ValueError("no alignment with that score ends there")
        drop *= 3
