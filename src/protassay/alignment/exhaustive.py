"""Searching by comparing every query with every target. `sensitive.py` and `structural.py` say how pairs are scored."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits
from protassay.alignment.profile_trace import paired_by_profile
from protassay.alignment.profiles import LETTERS, STANDARD, JointCodes, Profile, Targets, join_codes
from protassay.alignment.ranking import MAX_EVALUE, MIN_HITS, Floats, Method, Ranked, Ranker
from protassay.alignment.relation import score_with_evalue
from protassay.alignment.residues import cut, plain_codes
from protassay.alignment.searcher import Searcher
from protassay.alignment.traceback import Alignment
from protassay.alignment.ungapped import ungapped_scores
from protassay.core.example import Protein
from protassay.core.text import positions_by

Letters = tuple[str, ...]
"""A protein in each of a search's alphabets, or nothing if it cannot be searched."""
_BATCH_RESIDUES, _BATCHES_AT_ONCE = 6000, 64
# Each query of a batch has a byte for every target, so a batch must not hold too many peptides.
_MIN_COUNTED_LENGTH = 50
_NONE = np.empty(0, np.int64)
_Result = TypeVar("_Result")


class Query(NamedTuple):
    """A query with its targets ranked."""

    letters: Letters
    codes: JointCodes
    profile: Profile
    ranked: Ranked
    hidden: set[int]


def by_length(letters: Letters) -> tuple[int, Letters]:
    return len(letters[0]), letters


def encoded(proteins: Sequence[Letters]) -> Targets:
    starts = np.cumsum([0, *(len(letters[0]) for letters in proteins)], dtype=np.int64)
    alphabets = [plain_codes("".join(texts)) for texts in zip(*proteins, strict=True)]
    return Targets(join_codes(alphabets or [plain_codes("")]), starts)


def batches(lengths: Sequence[int]) -> list[slice]:
    """Cut queries into batches that fill a few dozen tiles of the scan."""
    return cut(np.cumsum([0, *(max(length, _MIN_COUNTED_LENGTH) for length in lengths)]), _BATCH_RESIDUES)


class ExhaustiveIndex:
    """Targets for a search without seeds. Copies are searched once."""

    def __init__(self, method: Method, proteins: Sequence[Protein], letters: Sequence[Letters], searcher: Searcher):
        self._method, self._proteins, self._searcher = method, proteins, searcher
        positions = positions_by(letters)
        # Sorted, so that nothing depends on the order of the rows.
        self.distinct = sorted(filter(None, positions), key=by_length)
        self.copies = [sorted(positions[each], key=lambda row: proteins[row].id) for each in self.distinct]
        self.number_of = {each: number for number, each in enumerate(self.distinct)}
        self._numbers = np.array([self.number_of.get(each, -1) for each in letters], np.int64)
        self._copy_counts = np.array(list(map(len, self.copies)), np.int64)
        self._searched = int(self._copy_counts.sum())
        self.ranker = Ranker(method, encoded(self.distinct))
        self._residues = int(np.diff(self.ranker.targets.starts) @ self._copy_counts)

    def _profile(self, query: JointCodes) -> Profile:
        return self._method.profile(query)

    def _scan(self, profiles: Sequence[Profile]) -> NDArray[np.uint8]:
        return ungapped_scores(profiles, self.ranker.targets)

    def _log_evalues(self, profile: Profile, scores: Floats) -> Floats:
        """Return the natural logarithms of E-values that hold for this query among these targets."""
        raise NotImplementedError

    def _search(
        self, queries: Sequence[Letters], top: int, hidden: Sequence[Indices] | None, *, calibrated: bool
    ) -> Iterator[Hits]:
        """Unless `calibrated`, bits and E-values are on the ranking's own scale, which is the same for all queries."""
        no_hits = Hits(_NONE, np.empty((0, 8), np.int32), np.empty(0, np.int32), 0, self._residues, False)
        return self._ranked(queries, top, hidden, partial(self._hits, top, calibrated), no_hits)

    def _ranked(
        self,
        queries: Sequence[Letters],
        top: int,
        hidden: Sequence[Indices] | None,
        finish: Callable[[Query], _Result],
        unsearchable: _Result,
    ) -> Iterator[_Result]:
        """Rank the targets for each query, and yield what `finish` makes of that."""
        hidden = [_NONE] * len(queries) if hidden is None else hidden
        spans = batches([len(query[0]) if query else 0 for query in queries])

        def search(span: slice) -> list[_Result]:
            ranked = self._rank_batch(queries[span], top, hidden[span])
            return [unsearchable if query is None else finish(query) for query in ranked]

        for first in range(0, len(spans), _BATCHES_AT_ONCE):
            for found in self._searcher.executor.map(search, spans[first : first + _BATCHES_AT_ONCE]):
                yield from found

    def _rank_batch(self, queries: Sequence[Letters], top: int, hidden: Sequence[Indices]) -> Iterator[Query | None]:
        codes = {place: encoded([query]).codes for place, query in enumerate(queries) if query and query[0]}
        profiles = {place: self._profile(query) for place, query in codes.items()}
        scanned = dict(zip(codes, self._scan(list(profiles.values())), strict=True))
        for place, (query, rows) in enumerate(zip(queries, hidden, strict=True)):
            if place not in codes:
                yield None
                continue
            unseen = self._wholly_hidden(rows)
            ranked = self.ranker.rank(codes[place], profiles[place], scanned[place], unseen, top)
            if (copy := self.number_of.get(query)) is not None and copy not in unseen:
                ranked = self._with_first(ranked, copy)
            yield Query(query, codes[place], profiles[place], ranked, set(np.asarray(rows).tolist()))

    def _wholly_hidden(self, rows: Indices) -> Indices:
        if not len(rows):
            return _NONE
        numbers, counts = np.unique(self._numbers[np.unique(rows).astype(np.int64)], return_counts=True)
        numbers, counts = numbers[numbers >= 0], counts[numbers >= 0]
        return np.compress(counts == self._copy_counts[numbers], numbers)

    def _with_first(self, ranked: Ranked, copy: int) -> Ranked:
        """A copy is the best hit, even of a query that is too short or too repetitive to score well."""
        others, score = ranked.where(ranked.numbers != copy), ranked.scores.max(initial=self._method.chance_bits)
        return Ranked(np.append(copy, others.numbers), np.append(score, others.scores))

    def _hits(self, top: int, calibrated: bool, searched_for: Query) -> Hits:
        query, codes, profile, ranked, hidden = searched_for
        targets = self.ranker.targets
        log_evalues = self._method.log_evalues(ranked.scores, self._searched)
        is_significant = log_evalues <= math.log(MAX_EVALUE)
        if calibrated:
            log_evalues = self._log_evalues(profile, ranked.scores)
            is_significant |= log_evalues <= math.log(MAX_EVALUE)
        numbers = ranked.numbers[: min(top, max(int(is_significant.sum()), MIN_HITS))]
        paired = paired_by_profile(profile, self._method.gaps, targets, numbers)
        paired[numbers == self.number_of.get(query, -1)] = np.arange(len(codes))
        aligned = np.flatnonzero((paired >= 0).any(axis=1))
        numbers, paired = numbers[aligned], paired[aligned]
        alignments = _alignments(codes, targets.codes[paired + targets.starts[numbers, None]], paired)
        alignments[:, 0] = score_with_evalue(log_evalues[aligned], len(codes), self._residues)
        places: list[int] = []
        rows: list[int] = []
        for place, number in enumerate(numbers.tolist()):
            seen = [row for row in self.copies[number] if row not in hidden][: top - len(rows)]
            rows += seen
            places += [place] * len(seen)
        lengths = (targets.starts[numbers + 1] - targets.starts[numbers]).astype(np.int32)
        return Hits(np.array(rows, np.int64), alignments[places], lengths[places], len(codes), self._residues, False)


def _alignments(query: JointCodes, facing: JointCodes, paired: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the fields of `Alignment` for each row of paired positions, with a score of 0."""
    residues, is_paired = query % LETTERS, paired >= 0
    identical = (is_paired & (facing % LETTERS == residues) & (residues != STANDARD)).sum(axis=1)
    query_start, query_stop = is_paired.argmax(axis=1), len(query) - is_paired[:, ::-1].argmax(axis=1)
    reached = np.maximum.accumulate(paired, axis=1)
    target_start, target_stop = paired[np.arange(len(paired)), query_start], reached[:, -1] + 1
    resumed = is_paired[:, 1:] & (reached[:, :-1] >= 0)
    gaps = (resumed & ~is_paired[:, :-1]).sum(axis=1) + (resumed & (np.diff(reached) > 1)).sum(axis=1)
    gap_columns = query_stop - query_start + target_stop - target_start - 2 * is_paired.sum(axis=1)
    fields = (0 * gaps, identical, gap_columns, gaps, query_start, query_stop, target_start, target_stop)
    return np.stack(fields, axis=1).astype(np.int32).reshape(-1, len(Alignment._fields))
