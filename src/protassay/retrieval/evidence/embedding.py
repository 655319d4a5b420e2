"""The nearest rows by their embeddings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.core.example import Protein
from protassay.embeddings.embedder import SequenceEmbedder, Vectors
from protassay.embeddings.vectors import VectorIndex
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.kind import Evidence, Matches
from protassay.retrieval.evidence.votes import Features, Voters
from protassay.retrieval.labels import Labels

EMBEDDING = "embedding"
_NEIGHBOURS = 32


@dataclass(frozen=True)
class Neighbours(Matches):
    """The scores are cosines."""

    vector: Vectors
    """The query's."""
    index: VectorIndex

    @classmethod
    def of(cls, vector: Vectors, index: VectorIndex, hidden: Indices) -> Self:
        rows = index.nearest(vector, _NEIGHBOURS + len(hidden))
        rows = rows[~np.isin(rows, hidden)][:_NEIGHBOURS]
        return cls(rows, _cosines(index.vectors[rows], vector), vector, index)

    def without(self, hidden: Indices) -> Self:
        """The next nearest rows take the places of the hidden ones."""
        return self.of(self.vector, self.index, hidden) if np.isin(self.rows, hidden).any() else self

    def scores_of(self, rows: Indices) -> Floats:
        return _cosines(self.index.vectors[rows], self.vector)

    def features(self, labels: Labels, candidates: Indices) -> Features:
        voters, by_rank = Voters(labels, self.rows, candidates), 1 / np.arange(1.0, len(self) + 1)
        cosine, best_cosine = voters.highest(self.scores)
        distances = 1.0001 - self.scores
        # Raw cosines are all high; how far the closest stands out from the rest says more.
        contrast = np.full(len(candidates), distances.min(initial=2) / distances.max(initial=1e-4))
        return Features(
            votes=voters.votes(by_rank, by_rank**3, np.ones(len(self))),
            support=[cosine, (1.0001 - best_cosine) / (1.0001 - cosine)],
            context=[best_cosine, contrast],
        )


class Embeddings:
    name = EMBEDDING

    def __init__(
        self, proteins: Sequence[Protein], embedder: SequenceEmbedder, stored: VectorIndex | None = None
    ) -> None:
        self._proteins, self._stored = proteins, stored
        self.embedder, self.digest = embedder, embedder.fingerprint

    @cached_property
    def index(self) -> VectorIndex:
        return self._stored or VectorIndex(self.embedder.embed([protein.sequence for protein in self._proteins]))

    def find(self, queries: Sequence[Evidence]) -> Iterator[Neighbours]:
        new_vectors = iter(self.embedder.embed([query.sequence for query in queries if query.own_row is None]))
        for query in queries:
            vector = next(new_vectors) if query.own_row is None else self.index.vectors[query.own_row]
            yield Neighbours.of(vector, self.index, query.hidden)


def neighbours_in(evidence: Evidence) -> Neighbours | None:
    found = evidence.matches.get(EMBEDDING)
    return found if isinstance(found, Neighbours) else None


def _cosines(vectors: Vectors, vector: Vectors) -> Floats:
    return np.asarray(np.clip(vectors.astype(float) @ vector, -1, 1))
