"""Significant sequence alignments, the evidence that every reference set has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.engine import Sensitivity
from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Residues
from protassay.alignment.searcher import Searcher
from protassay.core.example import Protein
from protassay.core.limits import DEFAULT_IDENTITY, EVIDENCE_HITS
from protassay.core.progress import begin_stage
from protassay.formats.cache import content_digest
from protassay.metrics.metric import ratio
from protassay.retrieval.evidence.kind import SEQUENCE, AlignedMatches, Evidence
from protassay.retrieval.evidence.votes import Features, Voters
from protassay.retrieval.labels import Labels
from protassay.retrieval.saved_hits import cache_hits, cached_hits, engine_version

_TRUST = 0.9
_MIN_ROWS_TO_HURRY = 20_000


@dataclass(frozen=True)
class SequenceMatches(AlignedMatches):
    @property
    def trust(self) -> float:
        return _TRUST if len(self) else 0

    def features(self, labels: Labels, candidates: Indices) -> Features:
        voters = Voters(labels, self.rows, candidates)
        identity, coverage = self.hits.identity, self.hits.mutual_coverage
        relative = self.scores / self.scores.max(initial=1)
        by_rank, everyone = 1 / np.arange(1.0, len(self) + 1), np.ones(len(self))
        bits, best_bits = voters.highest(self.scores)
        holders_and_all = [
            voters.highest(identity),
            voters.highest(coverage),
            voters.sums(everyone),
            voters.sums(identity**2 * coverage),
        ]
        of_holders, of_all = zip(*holders_and_all, strict=True)
        return Features(
            votes=voters.votes(relative**5, relative, identity**4 * coverage, by_rank, everyone),
            support=[ratio(bits, best_bits), voters.highest(by_rank)[0], *of_holders],
            context=[*of_all, best_bits],
        )


@dataclass(eq=False)
class Alignments:
    """Finds the rows that align with a query at an E-value of 0.001 or less, or are related to it."""

    proteins: Sequence[Protein]
    searcher: Searcher
    top: int = EVIDENCE_HITS
    residues: Residues | None = None
    """The proteins, if they are already encoded."""
    caches_hits: bool = False
    own_rows_at_once: int | None = None
    """With `caches_hits`, an interrupted search of the set's own rows loses no more than so many."""

    name = SEQUENCE

    def __post_init__(self) -> None:
        self._own_hits: dict[int, Hits] = {}

    @cached_property
    def index(self) -> SequenceIndex:
        return SequenceIndex(self.proteins, self.searcher, Relation(DEFAULT_IDENTITY), self.residues)

    @cached_property
    def digest(self) -> str:
        named = ((protein.id, protein.sequence) for protein in self.proteins)
        return content_digest([engine_version(self.searcher.engine_name), *named])

    def find(self, queries: Sequence[Evidence], sensitivity: Sensitivity = "usual") -> Iterator[SequenceMatches]:
        self._search_own([query.own_row for query in queries if query.own_row is not None])
        sequences = [query.sequence for query in queries if query.own_row is None]
        found = self._search_once_each(sequences, sensitivity)
        for query in queries:
            yield SequenceMatches.of(next(found) if query.own_row is None else self._own_hits[query.own_row])

    def _search_once_each(self, sequences: Sequence[str], sensitivity: Sensitivity) -> Iterator[Hits]:
        last_place = {sequence: place for place, sequence in enumerate(sequences)}
        searched, needed_again = self._search(list(last_place), self.top, sensitivity), dict[str, Hits]()
        for place, sequence in enumerate(sequences):
            hits = needed_again.pop(sequence) if sequence in needed_again else next(searched)
            if place < last_place[sequence]:
                needed_again[sequence] = hits
            yield hits

    def _search_own(self, rows: Sequence[int]) -> None:
        if not (rows := [row for row in rows if row not in self._own_hits]):
            return
        advance = begin_stage("Searching a sample of the reference set", len(rows))
        # The quick search finds 94% of the hits in two thirds of the time, and what is fitted on them does as well.
        sensitivity: Sensitivity = "quick" if len(self.proteins) >= _MIN_ROWS_TO_HURRY else "usual"
        size = self.own_rows_at_once or len(rows)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            sequences = [self.proteins[row].sequence for row in batch]
            for row, hits in zip(batch, self._search(sequences, EVIDENCE_HITS + 1, sensitivity), strict=True):
                self._own_hits[row] = hits
                advance(1)

    def _search(self, sequences: Sequence[str], top: int, sensitivity: Sensitivity) -> Iterator[Hits]:
        if not self.caches_hits:
            yield from self.index.search(sequences, top=top, sensitivity=sensitivity)
            return
        digest = content_digest([self.digest, top, sensitivity, *sequences])
        if cached := cached_hits(digest):
            yield from cached
            return
        found = []
        for hits in self.index.search(sequences, top=top, sensitivity=sensitivity):
            found.append(hits)
            # Before the last is handed over, since a caller that has all its hits need not ask again.
            if len(found) == len(sequences):
                cache_hits(digest, found)
            yield hits
