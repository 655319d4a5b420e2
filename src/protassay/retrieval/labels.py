"""Which proteins have which labels, in one form for GO terms, entities and InterPro entries."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.core.ontology import Ontology
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Floats, ratio
from protassay.metrics.propagation import Integers, OntologyGraph, TermLevels
from protassay.metrics.vocabulary import Vocabulary, entity_key

_SCORE_STEPS = 10_000


@dataclass(frozen=True)
class Labels:
    names: Sequence[str]
    matrix: sparse.csr_array
    """Proteins by labels; 1 also for a label that a more specific one implies."""
    groups: Integers
    """Each label's group, such as its aspect. A protein with no label in a group says nothing about that group."""
    graph: OntologyGraph | None = None

    @cached_property
    def covered(self) -> NDArray[np.bool_]:
        """Proteins by groups."""
        covered = np.zeros((self.matrix.shape[0], self.groups.max(initial=0) + 1), bool)
        proteins = np.repeat(np.arange(len(covered)), np.diff(self.matrix.indptr))
        covered[proteins, self.groups[self.matrix.indices]] = True
        return covered

    @cached_property
    def holders(self) -> Floats:
        return np.bincount(self.matrix.indices, minlength=len(self.names)).astype(float)

    @cached_property
    def group_sizes(self) -> Integers:
        return np.asarray(self.covered.sum(axis=0))

    @cached_property
    def frequencies(self) -> Floats:
        return ratio(self.holders, self.group_sizes[self.groups])

    @cached_property
    def commonest(self) -> Integers:
        return np.argsort(-self.holders, kind="stable")

    @cached_property
    def informative(self) -> NDArray[np.bool_]:
        """All labels but the roots."""
        return self.graph.has_parent if self.graph else np.ones(len(self.names), bool)

    def held(self, proteins: Integers) -> Integers:
        """Return the proteins' labels, end to end."""
        return np.concatenate([self.matrix.indices[:0], *map(self.of, proteins.tolist())])

    def holdings(self, proteins: Integers, labels: Integers) -> tuple[Integers, Integers]:
        """Return the places of each protein and label that it has. scipy's indexing is slow on so few rows."""
        places = np.zeros(len(self.names), np.int32)
        places[labels] = np.arange(1, len(labels) + 1)
        sizes = self.matrix.indptr[proteins + 1] - self.matrix.indptr[proteins]
        held = places[self.held(proteins)].astype(np.int64) - 1
        return np.repeat(np.arange(len(proteins)), sizes)[held >= 0], held[held >= 0]

    def dense(self, proteins: Integers, labels: Integers) -> Floats:
        """Return 1 where a protein has a label."""
        table = np.zeros((len(proteins), len(labels)))
        table[self.holdings(proteins, labels)] = 1
        return table

    def of(self, protein: int) -> Integers:
        labels: Integers = self.matrix.indices[self.matrix.indptr[protein] : self.matrix.indptr[protein + 1]]
        return labels


def closed_and_ranked(labels: Labels, queries: Sequence[ScoredTerms]) -> list[ScoredTerms]:
    """Return each query's labels to four digits and likeliest first. None scores above its ancestors."""
    if not queries:
        return []
    terms, scores = map(np.concatenate, zip(*queries, strict=True))
    owners = np.repeat(np.arange(len(queries)), [len(query.terms) for query in queries])
    scored = TermLevels(owners, terms, np.round(scores * _SCORE_STEPS).astype(np.int64))
    if labels.graph:
        scored = labels.graph.propagate(scored)
        scored = scored.where(labels.informative[scored.terms])
    scored = scored.where(np.lexsort((scored.terms, -scored.levels, scored.proteins)))
    cuts = np.searchsorted(scored.proteins, np.arange(1, len(queries)))
    return list(map(ScoredTerms, np.split(scored.terms, cuts), np.split(scored.levels / _SCORE_STEPS, cuts)))


def go_labels(ontology: Ontology, proteins: Iterable[Iterable[str]]) -> Labels:
    """Close each protein's GO ids over the ontology, whose numbers the labels keep."""
    stated = [{term for name in names for term in ontology.resolve(name)} for names in proteins]
    graph, direct = OntologyGraph(ontology), _matrix(stated, len(ontology.ids))
    owners, terms = (np.asarray(side, np.int64) for side in direct.nonzero())
    closed = graph.propagate(TermLevels(owners, terms, np.ones_like(terms)))
    implied = sparse.csr_array((np.ones(len(closed.terms), np.int8), closed[:2]), shape=direct.shape)
    return Labels(ontology.ids, implied, graph.namespaces, graph)


def description_labels(text: str, vocabulary: Vocabulary) -> list[str]:
    """Return a description's entities. One with none is a label as a whole, marked by a leading space."""
    if not text:
        return []
    return sorted(vocabulary.extract(text)) or [entity_key(text)]


def flat_labels(proteins: Sequence[Collection[str]]) -> Labels:
    names = sorted(set(chain.from_iterable(proteins)))
    numbers = {name: number for number, name in enumerate(names)}
    matrix = _matrix([{numbers[name] for name in labels} for labels in proteins], len(names))
    return Labels(names, matrix, np.zeros(len(names), np.int64))


def _matrix(proteins: Sequence[set[int]], width: int) -> sparse.csr_array:
    labels = np.fromiter(chain.from_iterable(map(sorted, proteins)), np.int64)
    bounds = np.cumsum([0, *map(len, proteins)])
    return sparse.csr_array((np.ones(len(labels), np.int8), labels, bounds), shape=(len(proteins), width))
