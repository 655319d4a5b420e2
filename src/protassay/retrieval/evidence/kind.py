"""What is known about a query, and the protocol for a way of finding it out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, cast

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits
from protassay.core.example import Protein
from protassay.core.limits import EVIDENCE_HITS
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.votes import Features, Voters
from protassay.retrieval.labels import Labels

SEQUENCE = "sequence"
"""The name of the kind that every reference set has: significant sequence alignments."""
_NEARLY_SURE = 0.75


def trust_by_evalue(evalue: float) -> float:
    """Return a rough chance that the best hit of a search is a true relative.

    >>> [round(trust_by_evalue(evalue), 2) for evalue in (1e-9, 0.01, 1, 10)]
    [0.95, 0.8, 0.28, 0.1]
    """
    return 0.95 / (1 + math.pow(evalue / 0.2, 0.55))


@dataclass(frozen=True)
class Matches:
    """The reference rows that one kind of evidence finds for a query, closest first."""

    rows: Indices
    scores: Floats
    """Positive, and higher for a closer row."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def trust(self) -> float | None:
        """Roughly how likely the closest row is a true relative, if the scores tell that by themselves.

        The consensus goes by it where too few training rows have such matches to learn from.
        """
        return None

    @property
    def is_nearly_sure(self) -> bool:
        return (self.trust or 0) >= _NEARLY_SURE

    def without(self, hidden: Indices) -> Self:
        shown = self._places_shown(hidden)
        return replace(self, rows=self.rows[shown], scores=self.scores[shown])

    def scores_of(self, rows: Indices) -> Floats:
        """Return the scores of any rows; 0 for those that were not found."""
        found = dict(zip(self.rows.tolist(), self.scores.tolist(), strict=True))
        return np.array([found.get(row, 0.0) for row in rows.tolist()], float)

    def features(self, labels: Labels, candidates: Indices) -> Features:
        """Return what these rows say of each candidate label, for the consensus."""
        voters = Voters(labels, self.rows, candidates)
        relative = self.scores / self.scores.max(initial=1e-9)
        by_rank = 1 / np.arange(1.0, len(self) + 1)
        of_holders, best = voters.highest(self.scores)
        return Features(
            votes=voters.votes(relative**8, by_rank**2, relative**2),
            support=[of_holders, voters.highest(relative)[0], voters.highest(by_rank)[0]],
            context=[best],
        )

    def _places_shown(self, hidden: Indices) -> Indices:
        return np.flatnonzero(~np.isin(self.rows, hidden))[:EVIDENCE_HITS]


@dataclass(frozen=True)
class AlignedMatches(Matches):
    """Matches that come with their alignments. The scores are bits."""

    hits: Hits
    best: Hits
    """The best hit as found, before any row was hidden."""

    @classmethod
    def of(cls, hits: Hits) -> Self:
        return cls(hits.rows, hits.bits, hits, hits.best)

    def without(self, hidden: Indices) -> Self:
        shown = self._places_shown(hidden)
        return replace(self, rows=self.rows[shown], scores=self.scores[shown], hits=self.hits.where(shown))


@dataclass(frozen=True)
class Evidence:
    """All that a reference set shows about one query."""

    query: Protein
    matches: Mapping[str, Matches] = field(default_factory=dict)
    """By the name of their kind."""
    hidden: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    """Rows that the query must not see."""
    own_row: int | None = None
    """Where the query is itself a row of the reference set, which is searched to learn from."""

    @property
    def sequence(self) -> str:
        return self.query.sequence

    @property
    def hits(self) -> Hits:
        """The significant sequence alignments."""
        return cast("AlignedMatches", self.matches[SEQUENCE]).hits

    @property
    def best(self) -> Hits:
        """The best of those as found, before any row was hidden."""
        return cast("AlignedMatches", self.matches[SEQUENCE]).best

    @property
    def rows(self) -> Indices:
        """Each row that some kind has matched, in the order of the kinds."""
        rows = np.concatenate([matches.rows for matches in self.matches.values()])
        return rows[np.sort(np.unique(rows, return_index=True)[1])]

    @property
    def has_a_relative(self) -> bool:
        """Whether some kind is nearly sure of its best match."""
        return any(matches.is_nearly_sure for matches in self.matches.values())

    def adding(self, name: str, matches: Matches) -> "Evidence":
        return replace(self, matches={**self.matches, name: matches})

    def without(self, rows: Indices) -> "Evidence":
        """Hide more rows, from every kind of evidence."""
        hidden = np.union1d(self.hidden, rows)
        matches = {name: found.without(hidden) for name, found in self.matches.items()}
        return replace(self, matches=matches, hidden=hidden)


class EvidenceKind(Protocol):
    """A way to find the rows of one reference set that resemble a query.

    Give one to `build_reference`. It then has a baseline `nearest-NAME`, and the consensus learns how far to trust it.
    """

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Of all that decides its matches, beside the rows' ids and sequences. It names what is fitted on them."""

    def find(self, queries: Sequence[Evidence]) -> Iterable[Matches]:
        """Return matches for each query, in order; empty ones where there is nothing to say.

        Each query comes with its sequence alignments. Its hidden rows may be returned; the caller drops them.
        """
