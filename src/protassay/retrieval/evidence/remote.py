"""Remote relatives: the weak hits of the sensitive search, and the hits by structure."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits
from protassay.alignment.searcher import Searcher
from protassay.alignment.sensitive import SensitiveIndex
from protassay.alignment.structural import StructureIndex
from protassay.core.example import Protein
from protassay.core.progress import begin_stage
from protassay.formats.cache import content_digest
from protassay.retrieval.evidence.kind import AlignedMatches, Evidence, trust_by_evalue
from protassay.retrieval.evidence.votes import Features, Voters
from protassay.retrieval.labels import Labels
from protassay.retrieval.saved_hits import cache_hits, cached_hits

WEAK, STRUCTURE = "weak hits", "structure"
MAX_SCANNED_RESIDUES = 5_000_000
"""The sensitive search reads every row for every query, so a larger reference set does without it."""
_TOP = 25
_CAUTION, _MIN_WEAK_TRUST = 1000, 0.5
# To learn from weak hits, rows are searched until the pairs of residues come to so many, but no fewer than so many.
_OWN_CELLS, _MIN_OWN_ROWS = 10**11, 200
_ONE_IN_SO_MANY_LACKS_A_STRUCTURE = 6
_Search = Callable[[Sequence[Protein], Sequence[Indices]], Iterator[Hits]]


@dataclass(frozen=True)
class RemoteMatches(AlignedMatches):
    """The best hits, however weak. Their E-values are not calibrated: the baselines learn what each is worth."""

    @property
    def trust(self) -> float:
        return trust_by_evalue(self.hits.evalue(0)) if len(self) else 0

    def within(self, max_evalue: float) -> "RemoteMatches":
        return self.without(self.rows[[self.hits.evalue(place) >= max_evalue for place in range(len(self))]])

    def features(self, labels: Labels, candidates: Indices) -> Features:
        voters = Voters(labels, self.rows, candidates)
        # Bits over those that chance would give once in a search of this size.
        surplus = self.scores - np.log2(max(self.hits.query_length * self.hits.database_residues, 1))
        behind = surplus - surplus.max(initial=-np.inf)
        by_rank, odds = 1 / np.arange(1.0, len(self) + 1), 2 ** surplus.clip(max=20)
        shifted = (surplus + 20).clip(0.01)
        of_holders, best = voters.highest(shifted)
        return Features(
            votes=voters.votes(2**behind, 2 ** (behind / 3), by_rank),
            support=[
                of_holders,
                of_holders - best,
                voters.sums(odds)[0],
                voters.sums(odds / (1 + odds))[0],
                voters.highest(by_rank)[0],
                voters.highest(self.hits.mutual_coverage)[0],
            ],
            context=[best],
        )


@dataclass(frozen=True)
class WeakMatches(RemoteMatches):
    @property
    def trust(self) -> float:
        """Among sequences of unusual composition, chance hits get E-values that are hundreds of times too low."""
        trust = trust_by_evalue(_CAUTION * self.hits.evalue(0)) if len(self) else 0
        return trust if trust >= _MIN_WEAK_TRUST else 0


@dataclass(eq=False)
class _RemoteSearch:
    proteins: Sequence[Protein]
    searcher: Searcher
    caches_hits: bool

    @cached_property
    def digest(self) -> str:
        return content_digest([type(self).__name__, *self.proteins])

    def _find(self, queries: Sequence[Evidence], wanted: Sequence[bool], stage: str, search: _Search) -> Iterator[Hits]:
        asked = [query for query, is_wanted in zip(queries, wanted, strict=True) if is_wanted]
        found = iter(self._search(asked, stage, search) if asked else ())
        for query, is_wanted in zip(queries, wanted, strict=True):
            yield next(found) if is_wanted else query.hits.where(np.empty(0, np.int64))

    def _search(self, queries: Sequence[Evidence], stage: str, search: _Search) -> list[Hits]:
        asked = ((each.sequence, each.query.structure, each.hidden.tolist()) for each in queries)
        digest = content_digest([self.digest, *asked]) if self.caches_hits else None
        if digest and (cached := cached_hits(digest)):
            return cached
        found, advance = [], begin_stage(stage, len(queries))
        for hits in search([each.query for each in queries], [each.hidden for each in queries]):
            found.append(hits)
            advance(1)
        if digest:
            cache_hits(digest, found)
        return found


class WeakHits(_RemoteSearch):
    """Searches again, against every row, for the queries that have no significant hit."""

    name = WEAK

    def find(self, queries: Sequence[Evidence]) -> Iterator[RemoteMatches]:
        residues = sum(len(protein.sequence) for protein in self.proteins)
        wanted, own_rows, own_cells = [], 0, 0
        for query in queries:
            is_wanted = not len(query.hits)
            if is_wanted and query.own_row is not None:
                is_wanted = own_rows < _MIN_OWN_ROWS or own_cells < _OWN_CELLS
                own_rows, own_cells = own_rows + 1, own_cells + len(query.sequence) * residues
            wanted.append(is_wanted)
        return map(WeakMatches.of, self._find(queries, wanted, "Searching for remote relatives", self._scan))

    @cached_property
    def _index(self) -> SensitiveIndex:
        return SensitiveIndex(self.proteins, self.searcher)

    def _scan(self, queries: Sequence[Protein], hidden: Sequence[Indices]) -> Iterator[Hits]:
        return self._index.search([query.sequence for query in queries], top=_TOP, hidden=hidden, calibrated=False)


class StructureHits(_RemoteSearch):
    """Aligns residues and their 3Di letters at once. A protein without a structure finds nothing, and is not found."""

    name = STRUCTURE

    def find(self, queries: Sequence[Evidence]) -> Iterator[RemoteMatches]:
        wanted = list(map(_shows_its_structure, queries))
        return map(RemoteMatches.of, self._find(queries, wanted, "Searching by structure", self._scan))

    @cached_property
    def _index(self) -> StructureIndex:
        return StructureIndex(self.proteins, self.searcher)

    def _scan(self, queries: Sequence[Protein], hidden: Sequence[Indices]) -> Iterator[Hits]:
        return self._index.search(queries, top=_TOP, hidden=hidden, calibrated=False)


def _shows_its_structure(query: Evidence) -> bool:
    """Some of the reference's own rows hide theirs, so that the consensus also learns to do without."""
    if query.own_row is not None and zlib.crc32(query.sequence.encode()) % _ONE_IN_SO_MANY_LACKS_A_STRUCTURE == 0:
        return False
    return bool(query.query.structure)
