"""Clusters: many sequences of one length that are nearly the same, such as a mutational scan or a virus's variants.

Every seed of one member matches all the others, so only a cluster's representative is searched, and the other members
are scored along the diagonal on which it was found.
"""

import numpy as np
from numpy.typing import NDArray

from protassay.alignment import simd
from protassay.alignment.alphabet import PADDED_SCORES, PADDING, Codes, Indices
from protassay.alignment.residues import Residues
from protassay.alignment.simd import LANES
from protassay.core.jit import compiled

_MIN_CLUSTER_SIZE = 24
_MAX_DIFFERENT = 0.08
_PROBES, _PROBE_LENGTH = 6, 12
_INTERVAL_LENGTH = 2900


class Clusters:
    def __init__(self, sequences: Residues) -> None:
        self._sequences = sequences
        representatives = np.arange(len(sequences))
        for probe in range(_PROBES):
            _gather(sequences, probe, representatives)
        self.representatives: Indices = np.flatnonzero(representatives == np.arange(len(sequences)))
        self._members = np.argsort(representatives, kind="stable")
        self._bounds = np.searchsorted(representatives[self._members], np.arange(len(sequences) + 1))
        self._columns: dict[int, Codes] = {}
        self.has_members = np.diff(self._bounds) > 1

    def members(self, representative: int) -> Indices:
        """Return the representative and the other members, ascending."""
        return self._members[self._bounds[representative] : self._bounds[representative + 1]]

    def scores(self, query: Codes, representative: int, diagonal: int) -> Indices:
        """Return each member's best score without gaps, where its residue i + diagonal faces the query's i."""
        members = self.members(representative)
        if representative not in self._columns:
            self._columns[representative] = _by_column(self._sequences.masked, self._sequences.starts, members)
        return _diagonal_scores(query, self._columns[representative], diagonal)[: len(members)]


def _gather(sequences: Residues, probe: int, representatives: Indices) -> None:
    """Let those that share a length and one k-mer join the first of them, if they are close to it."""
    free = np.flatnonzero(np.bincount(representatives, minlength=len(representatives)) == 1)
    hashes = _kmer_hashes(sequences.masked, sequences.starts, free, probe)
    ordered = np.sort(hashes)
    firsts, lasts = ordered[: 1 - _MIN_CLUSTER_SIZE], ordered[_MIN_CLUSTER_SIZE - 1 :]
    for kmer in np.unique(lasts[firsts == lasts]):
        alike = free[hashes == kmer]
        alike = alike[sequences.lengths[alike] == sequences.lengths[alike[0]]]
        close = alike[_differences(sequences.masked, sequences.starts, alike) <= _MAX_DIFFERENT]
        if len(close) >= _MIN_CLUSTER_SIZE:
            representatives[close] = close[0]


@compiled
def _kmer_hashes(codes: Codes, starts: Indices, numbers: Indices, probe: int) -> Indices:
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
    """Long sequences are scored in intervals, each within 16 bits."""
    (length, width), codes = columns.shape, columns.ravel()
    found, stop = np.zeros(width, np.int64), min(len(query), length - diagonal)
    for start in range(max(0, -diagonal), stop, _INTERVAL_LENGTH):
        running, best = np.zeros(width, np.int16), np.zeros(width, np.int16)
        for position in range(start, min(start + _INTERVAL_LENGTH, stop)):
            for at in range(0, width, LANES):
                scores = simd.look_up(PADDED_SCORES, query[position], codes, (position + diagonal) * width + at)
                total = simd.maximum(simd.add(simd.load(running, at), simd.widen(scores)), simd.splat(running, 0))
                simd.store(running, at, total)
                simd.store(best, at, simd.maximum(simd.load(best, at), total))
        for lane in range(width):
            found[lane] += best[lane]
    return found
