"""Crowds: many sequences of one length that are nearly the same, such as a mutational scan or a virus's variants.

Every seed of one member matches all the others, so only a crowd's leader is searched, and its followers are scored
along the diagonal on which it was found.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import PADDED_SCORES, PADDING, Codes, Indices
from protassay.alignment.residues import Residues
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

_MIN_CROWD = 24
_MAX_DIFFERENT = 0.08
_PROBES, _PROBE_LENGTH = 6, 12
_STRETCH = 2900


class Crowds:
    def __init__(self, sequences: Residues) -> None:
        self._sequences = sequences
        leaders = np.arange(len(sequences))
        for probe in range(_PROBES):
            _gather(sequences, probe, leaders)
        self.searched: Indices = np.flatnonzero(leaders == np.arange(len(sequences)))
        self._members = np.argsort(leaders, kind="stable")
        self._bounds = np.searchsorted(leaders[self._members], np.arange(len(sequences) + 1))
        self._columns: dict[int, Codes] = {}
        self.is_led = np.diff(self._bounds) > 1

    def members(self, leader: int) -> Indices:
        """Return the leader and its followers, ascending."""
        return self._members[self._bounds[leader] : self._bounds[leader + 1]]

    def scores(self, query: Codes, leader: int, diagonal: int) -> Indices:
        """Return each member's best score without gaps, where its residue i + diagonal faces the query's i."""
        members = self.members(leader)
        if leader not in self._columns:
            self._columns[leader] = _by_column(self._sequences.masked, self._sequences.starts, members)
        return _diagonal_scores(query, self._columns[leader], diagonal)[: len(members)]


def _gather(sequences: Residues, probe: int, leaders: Indices) -> None:
    """Let those that share a length and one short stretch follow the first of them, if they are close to it."""
    free = np.flatnonzero(np.bincount(leaders, minlength=len(leaders)) == 1)
    stretches = _stretch_hashes(sequences.masked, sequences.starts, free, probe)
    ordered = np.sort(stretches)
    for stretch in np.unique(ordered[_MIN_CROWD - 1 :][ordered[_MIN_CROWD - 1 :] == ordered[: 1 - _MIN_CROWD]]):
        alike = free[stretches == stretch]
        alike = alike[sequences.lengths[alike] == sequences.lengths[alike[0]]]
        close = alike[_differences(sequences.masked, sequences.starts, alike) <= _MAX_DIFFERENT]
        if len(close) >= _MIN_CROWD:
            leaders[close] = close[0]


@compiled
def _stretch_hashes(codes: Codes, starts: Indices, numbers: Indices, probe: int) -> Indices:
    hashes = np.empty(len(numbers), np.int64)
    for row in range(len(numbers)):
        start, stop = starts[numbers[row]], starts[numbers[row] + 1]
        hashes[row], at = stop - start, start + (stop - start) * probe // _PROBES
        for code in codes[at : min(at + _PROBE_LENGTH, stop)]:
            hashes[row] = hashes[row] * 1_000_003 + code
    return hashes


@compiled
def _differences(codes: Codes, starts: Indices, numbers: Indices) -> NDArray[np.float64]:
    """Return the share of its residues in which each sequence differs from the first."""
    first, shares = codes[starts[numbers[0]] : starts[numbers[0] + 1]], np.empty(len(numbers))
    for row in range(len(numbers)):
        other, count = codes[starts[numbers[row]] :], 0
        for position in range(len(first)):
            count += first[position] != other[position]
        shares[row] = count / len(first)
    return shares


@compiled
def _by_column(codes: Codes, starts: Indices, numbers: Indices) -> Codes:
    """Return a row for each position, holding every sequence's residue there."""
    length = starts[numbers[0] + 1] - starts[numbers[0]]
    columns = np.full((length, -(-len(numbers) // LANES) * LANES), PADDING, np.uint8)
    for lane in range(len(numbers)):
        for position in range(length):
            columns[position, lane] = codes[starts[numbers[lane]] + position]
    return columns


@compiled
def _diagonal_scores(query: Codes, columns: Codes, diagonal: int) -> Indices:
    """Long sequences are scored in stretches, each within 16 bits."""
    (length, width), codes = columns.shape, columns.ravel()
    found, stop = np.zeros(width, np.int64), min(len(query), length - diagonal)
    for start in range(max(0, -diagonal), stop, _STRETCH):
        running, best = np.zeros(width, np.int16), np.zeros(width, np.int16)
        for position in range(start, min(start + _STRETCH, stop)):
            for at in range(0, width, LANES):
                scores = simd.look_up(PADDED_SCORES, query[position], codes, (position + diagonal) * width + at)
                total = simd.maximum(simd.add(simd.load(running, at), scores), simd.splat(running, 0))
                simd.store(running, at, total)
                simd.store(best, at, simd.maximum(simd.load(best, at), total))
        for lane in range(width):
            found[lane] += best[lane]
    return found
