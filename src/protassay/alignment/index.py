"""Searching a set of proteins."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Codes, Indices
from protassay.alignment.comparison import Aligned, Comparison, HitFinder
from protassay.alignment.engine import Sensitivity
from protassay.alignment.peptides import PEPTIDE_LENGTH, PeptideIndex, peptide_identity
from protassay.alignment.relation import MAX_HIT_EVALUE, Relation, bit_score, evalue
from protassay.alignment.relatives import further_relatives
from protassay.alignment.residues import Residues, encode
from protassay.alignment.searcher import Searcher, rounds
from protassay.alignment.traceback import Alignment, self_alignment
from protassay.core.example import Protein

_MIN_ALIGNED = 64
_QUERIES_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Hits:
    """One query's hits, best first. Arrays, because a run holds millions."""

    rows: Indices
    """Positions among the index's proteins."""
    alignments: NDArray[np.int32]
    """A row for each hit, with the fields of `Alignment`."""
    target_lengths: NDArray[np.int32]
    query_length: int
    database_residues: int
    related: bool
    """Whether any target is related to the query, among the hits kept or not."""

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: Indices) -> "Hits":
        rows, alignments, lengths = self.rows[chosen], self.alignments[chosen], self.target_lengths[chosen]
        return replace(self, rows=rows, alignments=alignments, target_lengths=lengths)

    @property
    def best(self) -> "Hits":
        return self.where(np.arange(min(len(self), 1)))

    def alignment(self, place: int) -> Alignment:
        return Alignment._make(self.alignments[place].tolist())

    def evalue(self, place: int) -> float:
        return evalue(int(self.alignments[place, 0]), self.query_length, self.database_residues)

    @property
    def bits(self) -> NDArray[np.float64]:
        return bit_score(self.alignments[:, 0].astype(np.int64))

    @property
    def identity(self) -> NDArray[np.float64]:
        return np.asarray(Alignment._make(self.alignments.T).identity)

    @property
    def mutual_coverage(self) -> NDArray[np.float64]:
        """The lower of the query's coverage and the target's."""
        query_start, query_stop, target_start, target_stop = self.alignments.T[4:]
        of_target = (target_stop - target_start) / self.target_lengths
        return np.asarray(np.minimum((query_stop - query_start) / self.query_length, of_target))

    def related_up_to(self, relation: Relation) -> NDArray[np.float64]:
        """Return for each hit the highest identity threshold at which it is related; 0 if there is none."""
        fields, length, lengths = Alignment._make(self.alignments.T), self.query_length, self.target_lengths
        shorter = np.minimum(lengths, length).astype(np.int64)
        covered = np.maximum(
            (fields.query_stop - fields.query_start) * (length <= lengths),
            (fields.target_stop - fields.target_start) * (lengths <= length),
        )
        is_close = (fields.score >= relation.min_scores(shorter)) & (covered / shorter >= relation.min_shorter_coverage)
        is_copy = (fields.identical == length) & (lengths == length)
        identities = np.where(is_close | is_copy, fields.identity, 0.0)
        for place in np.flatnonzero(shorter < PEPTIDE_LENGTH).tolist():
            as_peptides = peptide_identity(self.alignment(place), length, int(lengths[place]))
            identities[place] = max(identities[place], as_peptides or 0)
        return identities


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
        self.relation = relation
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

    def search(
        self,
        sequences: Sequence[str],
        *,
        top: int,
        depth: int = 0,
        sensitivity: Sensitivity = "usual",
        max_evalue: float = MAX_HIT_EVALUE,
    ) -> Iterator[Hits]:
        """Yield each query's hits, in input order, highest score first; ties go to a copy, then by id.

        A hit has E <= `max_evalue` or is related to the query. A query with none gets no hits. A higher `max_evalue`
        keeps the weak candidates that the engine proposes anyway; it does not look for more.
        `depth` looks as hard for the top hits as a search for that many would.
        """
        for sequence, _, aligned in self._aligned(sequences, top, depth, sensitivity, max_evalue):
            yield self._ranked(sequence, aligned, top)

    def search_with_relatives(
        self, sequences: Iterable[str], *, top: int, depth: int, every_relative: bool
    ) -> Iterator[tuple[str, Hits, Hits]]:
        """Yield each distinct query with its hits, and with at least one of its relatives if it has any.

        With `every_relative`, each protein that is related to any query is among the relatives of some query.
        """
        searched = self._aligned(sorted(set(sequences)), top, depth, "usual", MAX_HIT_EVALUE)
        is_found, reported = np.zeros(len(self.targets), bool), dict[int, list[int]]()
        while batch := list(islice(searched, _QUERIES_AT_ONCE)):
            relatives = [[hit for hit in aligned if hit[2]] for _, _, aligned in batch]
            if every_relative:
                is_found[[target for related in relatives for target, _, _ in related]] = True
                # All the candidates of the other queries have been aligned.
                places = [place for place, related in enumerate(relatives) if related]
                comparisons = [batch[place][1] for place in places]
                further = further_relatives(comparisons, is_found, self.relation, self._searcher.workers)
                for place, more in zip(places, further, strict=True):
                    relatives[place] += more
            for (sequence, _, aligned), related in zip(batch, relatives, strict=True):
                yield sequence, self._ranked(sequence, aligned, top), self._ranked(sequence, related, None, reported)
                for target in (target for target, _, _ in related if target not in reported):
                    # From now on one of its copies is enough.
                    reported[target] = [min(self._copies[target], key=lambda row: self._proteins[row].id)]

    def _aligned(
        self, sequences: Sequence[str], top: int, depth: int, sensitivity: Sensitivity, max_evalue: float
    ) -> Iterator[tuple[str, Comparison, list[Aligned]]]:
        searcher = self._searcher
        finder = HitFinder(self.relation, self._residues, top, max(_MIN_ALIGNED, 2 * top, 2 * depth), max_evalue)
        queries = encode(sequences, searcher.workers)
        for numbers, proposed in rounds(
            searcher.engine.candidates(queries, self.targets, sensitivity, searcher.workers)
        ):
            asked = sequences[numbers.start : numbers.stop]
            codes = [queries.sequence(number) for number in numbers]
            certain = self._certain(asked, [plain for plain, _ in codes])
            comparisons = [
                Comparison(*query, self.targets, candidates[~np.isin(candidates, list(known))] if known else candidates)
                for query, candidates, known in zip(codes, proposed, certain, strict=True)
            ]
            judged = list(map(self._judged, asked, certain))
            has_relative = (any(related for _, _, related in hits) for hits in judged)
            aligned = searcher.workers.map(finder, comparisons, has_relative)
            for sequence, hits, comparison, found in zip(asked, judged, comparisons, aligned, strict=True):
                hits += ((int(comparison.candidates[place]), alignment, related) for place, alignment, related in found)
                yield sequence, comparison, hits

    def _certain(self, sequences: Sequence[str], plains: Sequence[Codes]) -> list[dict[int, Alignment]]:
        """Return the hits that no engine need propose."""
        certain = self._peptides.matches(plains, self._searcher.executor)
        for sequence, plain, known in zip(sequences, plains, certain, strict=True):
            # Masking can leave nothing of a repeat to align, even with its own copy.
            if (same := self._number_of.get(sequence)) is not None:
                known[same] = self_alignment(plain)
        return certain

    def _judged(self, sequence: str, certain: Mapping[int, Alignment]) -> list[Aligned]:
        """A copy is always related. A matching peptide is unless the relation asks for more identity than it has."""
        relation, judged = self.relation, []
        for target, alignment in certain.items():
            lengths = len(sequence), int(self.targets.lengths[target])
            is_copy = target == self._number_of.get(sequence)
            related = is_copy or (peptide_identity(alignment, *lengths) or 0) >= relation.identity
            if not related and alignment.score >= relation.min_scores(np.array(min(lengths))):
                related = relation.is_close(alignment, *lengths)
            judged.append((target, alignment, related))
        return judged

    def _ranked(
        self, sequence: str, aligned: Sequence[Aligned], top: int | None, only: Mapping[int, list[int]] = {}
    ) -> Hits:
        """`only` has the rows that stand for some targets, in place of all their copies."""
        proteins = self._proteins
        found = [(row, alignment) for target, alignment, _ in aligned for row in only.get(target, self._copies[target])]
        found.sort(key=lambda hit: (-hit[1].score, proteins[hit[0]].sequence != sequence, proteins[hit[0]].id))
        rows = [row for row, _ in found[:top]]
        return Hits(
            np.array(rows, np.int64),
            np.array([alignment for _, alignment in found[:top]], np.int32).reshape(-1, len(Alignment._fields)),
            np.array([len(proteins[row].sequence) for row in rows], np.int32),
            len(sequence),
            self._residues,
            any(related for _, _, related in aligned),
        )
