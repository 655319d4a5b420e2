"""Matches between sequences too short for seeds and E-values, judged by identity alone."""

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from protassay.alignment.alphabet import Codes, Indices
from protassay.alignment.residues import Residues, letters
from protassay.alignment.smith_waterman import find_ends
from protassay.alignment.traceback import Alignment, trace

PEPTIDE_LENGTH = 30
_PARTNER_LENGTH = 60
_IDENTITY = 0.8
_QUERIES_AT_ONCE = 64


def peptide_identity(alignment: Alignment, query_length: int, target_length: int) -> float | None:
    """Return the share of the shorter sequence that is identical, if the two are a match of peptides."""
    shorter, longer = sorted((query_length, target_length))
    identity = alignment.identical / shorter
    return identity if shorter < PEPTIDE_LENGTH and longer < _PARTNER_LENGTH and identity >= _IDENTITY else None


class PeptideIndex:
    def __init__(self, targets: Residues) -> None:
        self._targets = Residues(targets.plain, targets.plain, targets.starts)
        self._numbers = np.flatnonzero(targets.lengths < _PARTNER_LENGTH)
        self._lengths = targets.lengths[self._numbers]
        self._letters = [letters(targets.sequence(number)[0]) for number in self._numbers.tolist()]

    def matches(self, queries: Sequence[Codes], executor: Executor) -> list[dict[int, Alignment]]:
        """Return for each query every target that the peptide rule relates to it. Nothing is masked."""
        short = [at for at, query in enumerate(queries) if len(query) < _PARTNER_LENGTH and self._letters]
        short.sort(key=lambda at: len(queries[at]))
        batches = (short[at : at + _QUERIES_AT_ONCE] for at in range(0, len(short), _QUERIES_AT_ONCE))
        found = executor.map(self._matches, ([queries[at] for at in batch] for batch in batches))
        by_query = dict(zip(short, chain.from_iterable(found), strict=True))
        return [by_query.get(at, {}) for at in range(len(queries))]

    def _matches(self, queries: Sequence[Codes]) -> list[dict[int, Alignment]]:
        # No alignment has more identities than the longest common subsequence, which is far cheaper in batches.
        max_identical = process.cdist(
            list(map(letters, queries)), self._letters, scorer=LCSseq.similarity, dtype=np.uint8
        )
        min_identical = {length: self._min_identical(length) for length in set(map(len, queries))}
        possible = (
            np.flatnonzero(row >= min_identical[len(query)]) for query, row in zip(queries, max_identical, strict=True)
        )
        return [
            self._aligned(query, at, min_identical[len(query)][at]) for query, at in zip(queries, possible, strict=True)
        ]

    def _min_identical(self, query_length: int) -> Codes:
        shorter = np.minimum(self._lengths, query_length)
        return np.where(shorter < PEPTIDE_LENGTH, np.ceil(_IDENTITY * shorter - 1e-9), 255).astype(np.uint8)

    def _aligned(self, query: Codes, places: Indices, min_identical: Codes) -> dict[int, Alignment]:
        if not len(places):
            return {}
        ends = find_ends(query, self._targets.plain, self._targets.starts, numbers := self._numbers[places])
        long_enough = ends[:, 1:].min(axis=1) >= min_identical
        alignments = trace(query, query, self._targets, numbers[long_enough], ends[long_enough])
        found = zip(numbers[long_enough].tolist(), alignments, min_identical[long_enough].tolist(), strict=True)
        return {number: alignment for number, alignment, needed in found if alignment.identical >= needed}
