"""Searching a set of proteins."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from protassay.core.example import Protein
from protassay.search.alignment import Alignment, self_alignment
from protassay.search.comparison import Comparison
from protassay.search.hits import Aligned, HitFinder
from protassay.search.peptides import PeptideIndex
from protassay.search.relation import Relation, evalue
from protassay.search.residues import Codes, Residues, encode
from protassay.search.searcher import Searcher, rounds

_LEAST_ALIGNED = 64


@dataclass(frozen=True, slots=True)
class Hit:
    target: int
    """Position among the index's proteins."""
    alignment: Alignment
    evalue: float
    related: bool


@dataclass(frozen=True, slots=True)
class Matches:
    hits: Sequence[Hit]
    related: bool
    """Whether any target is related to the query, among the hits kept or not."""


class SequenceIndex:
    def __init__(
        self,
        proteins: Sequence[Protein],
        searcher: Searcher,
        relation: Relation,
        encoded: Residues | None = None,
        other_residues: int = 0,
    ) -> None:
        """`encoded` is the `targets` of an earlier index of the same proteins.

        `other_residues` counts the rest of a database that these are part of, for the E-values.
        """
        self._proteins = proteins
        self._searcher = searcher
        self._relation = relation
        copies = defaultdict(list)
        for position, protein in enumerate(proteins):
            copies[protein.sequence].append(position)
        # Sorted, so that nothing depends on the order of the rows.
        distinct = sorted(copies)
        self._copies = [copies[sequence] for sequence in distinct]
        self._number_of = {sequence: number for number, sequence in enumerate(distinct)}
        self.targets = encoded or encode(distinct, searcher.workers)
        self._peptides = PeptideIndex(self.targets)
        self._residues = other_residues + sum(len(protein.sequence) for protein in proteins)

    def copies(self, sequence: str) -> list[int]:
        """Return the positions of the proteins with exactly this sequence."""
        return self._copies[self._number_of[sequence]] if sequence in self._number_of else []

    def search(self, sequences: Sequence[str], *, top: int, depth: int = 0) -> Iterator[Matches]:
        """Yield each query's hits, in input order, highest score first; ties go to a copy, then by id.

        A hit has E <= 1e-3 or is related to the query. A query with none gets an empty list.
        `depth` looks as hard for the top hits as a search for that many would.
        """
        searcher = self._searcher
        finder = HitFinder(self._relation, self._residues, top, max(_LEAST_ALIGNED, 2 * top, 2 * depth))
        queries = encode(sequences, searcher.workers)
        for numbers, proposed in rounds(searcher.engine.candidates(queries, self.targets, "usual", searcher.workers)):
            asked = sequences[numbers.start : numbers.stop]
            codes = [queries.sequence(number) for number in numbers]
            certain = list(searcher.executor.map(self._certain, asked, (plain for plain, _ in codes)))
            comparisons = [
                Comparison(*query, self.targets, candidates[~np.isin(candidates, list(known))] if known else candidates)
                for query, candidates, known in zip(codes, proposed, certain, strict=True)
            ]
            aligned = searcher.workers.map(finder, comparisons, map(bool, certain))
            for sequence, known, comparison, found in zip(asked, certain, comparisons, aligned, strict=True):
                hits = [(target, alignment, True) for target, alignment in known.items()]
                hits += ((int(comparison.candidates[place]), alignment, related) for place, alignment, related in found)
                yield self._ranked(sequence, hits, top)

    def _certain(self, sequence: str, plain: Codes) -> dict[int, Alignment]:
        """Return the relatives that no engine need propose."""
        certain = dict(self._peptides.matches(plain))
        # Masking can leave nothing of a repeat to align, even with its own copy.
        if (same := self._number_of.get(sequence)) is not None:
            certain[same] = self_alignment(plain)
        return certain

    def _ranked(self, sequence: str, aligned: Sequence[Aligned], top: int) -> Matches:
        hits = [
            Hit(position, alignment, evalue(alignment.score, len(sequence), self._residues), related)
            for target, alignment, related in aligned
            for position in self._copies[target]
        ]
        proteins = self._proteins
        hits.sort(
            key=lambda hit: (-hit.alignment.score, proteins[hit.target].sequence != sequence, proteins[hit.target].id)
        )
        return Matches(hits[:top], any(hit.related for hit in hits))
