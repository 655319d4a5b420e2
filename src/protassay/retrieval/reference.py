"""The reference set: labelled proteins that are searched, whether training rows or a knowledge base's."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from protassay.alignment.engine import Sensitivity
from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Indices, Residues
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated, Question
from protassay.core.limits import DEFAULT_IDENTITY, EVIDENCE_HITS
from protassay.core.progress import begin_stage
from protassay.embeddings.embedder import Embedder, Vectors
from protassay.embeddings.vectors import VectorIndex
from protassay.formats.cache import content_digest
from protassay.metrics.metric import Floats
from protassay.retrieval.saved_hits import cache_hits, cached_hits, engine_version, save_hits, saved_hits

_NEIGHBOURS = 32
# The identity from which each of a sample's proteins, in turn, is denied its hits; 2 denies none.
_REHEARSED_LIMITS = (2, 2, DEFAULT_IDENTITY, 2, 2, 0.5, 2, DEFAULT_IDENTITY)
_MAX_SHOT_LENGTH = 400
_SAVED_AT_ONCE = 500
_MIN_ROWS_TO_HURRY = 20_000


def _no_rows() -> Indices:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Evidence:
    """What a reference set shows about one query."""

    sequence: str
    hits: Hits
    best: Hits
    """The best hit as found, before any row was hidden."""
    hidden: Indices = field(default_factory=_no_rows)
    vector: Vectors | None = None
    neighbours: Indices = field(default_factory=_no_rows)
    """By embedding, closest first."""


@dataclass(eq=False)
class ReferenceSet:
    rows: Sequence[Annotated[Any]]
    searcher: Searcher
    embedder: Embedder | None = None
    seed: int = 0
    hide_copies: bool = False
    max_identity: float | None = None
    """Rows that have a query's sequence, or reach this identity, are kept from view."""
    entry_names: Mapping[str, str] = field(default_factory=dict)
    stored_residues: Residues | None = None
    stored_vectors: VectorIndex | None = None
    sample_folder: Path | None = None
    """Where the search for `leave_one_out` is kept, so that it can resume."""
    caches_hits: bool = False

    def __post_init__(self) -> None:
        self.proteins = [row.protein for row in self.rows]
        self._retrieved: dict[str, Evidence] = {}
        self._searched_again: dict[str, Evidence] = {}
        self._sampled = saved_hits(self.sample_folder) if self.sample_folder else {}

    @cached_property
    def index(self) -> SequenceIndex:
        return SequenceIndex(self.proteins, self.searcher, Relation(DEFAULT_IDENTITY), self.stored_residues)

    @cached_property
    def digest(self) -> str:
        """Of all that decides a query's hits."""
        return content_digest([engine_version(self.searcher.engine_name), *self.proteins])

    @cached_property
    def vectors(self) -> VectorIndex | None:
        if self.stored_vectors or not self.embedder:
            return self.stored_vectors
        return VectorIndex(self.embedder.embed([protein.sequence for protein in self.proteins]))

    @cached_property
    def shots(self) -> list[int]:
        """The rows that prompts show as examples: the same for every prompt, so that a server can cache them."""
        shuffled = self.shuffled(range(len(self.rows)))
        return sorted(shuffled, key=lambda row: len(self.proteins[row].sequence) > _MAX_SHOT_LENGTH)

    def evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Search for each sequence once, however many baselines and prompts ask."""
        sequences = [question.sequence for question in questions]
        if missing := [sequence for sequence in dict.fromkeys(sequences) if sequence not in self._retrieved]:
            advance = begin_stage("Searching the reference set", len(missing))
            for found in self.retrieve(missing):
                self._retrieved[found.sequence] = found
                advance(1)
        return [self._retrieved[sequence] for sequence in sequences]

    def thorough_evidence(self, questions: Sequence[Question]) -> list[Evidence]:
        """Search again, more slowly, for the sequences that found nothing."""
        found = self.evidence(questions)
        if missing := sorted({each.sequence for each in found if not len(each.best)} - self._searched_again.keys()):
            self._searched_again.update(zip(missing, self.retrieve(missing, "thorough"), strict=True))
        return [self._searched_again.get(each.sequence, each) for each in found]

    def keep_latest(self, most: int) -> None:
        """Forget the earlier searches, in a process that may go on searching for days."""
        for kept in (self._retrieved, self._searched_again):
            for sequence in list(kept)[:-most]:
                del kept[sequence]

    def retrieve(self, sequences: Sequence[str], sensitivity: Sensitivity = "usual") -> Iterator[Evidence]:
        vectors = self.embedder.embed(sequences) if self.embedder else None
        # A row can be kept out of the embedding neighbours only if it was aligned, so then all hits are needed.
        top = EVIDENCE_HITS if self.max_identity is None else len(self.rows)
        for number, hits in enumerate(self._search(sequences, top, sensitivity)):
            found = Evidence(sequences[number], hits, hits.best, vector=None if vectors is None else vectors[number])
            copies = np.array(self.index.copies(found.sequence) if self.hide_copies else [], np.int64)
            too_close = hits.identity >= (np.inf if self.max_identity is None else self.max_identity)
            yield self.without(found, np.union1d(copies, hits.rows[too_close]))

    def _search(self, sequences: Sequence[str], top: int, sensitivity: Sensitivity = "usual") -> Iterator[Hits]:
        digest = content_digest([self.digest, top, sensitivity, *sequences]) if self.caches_hits and sequences else None
        if digest and (cached := cached_hits(digest)):
            yield from cached
            return
        found = []
        for hits in self.index.search(sequences, top=top, sensitivity=sensitivity):
            found += [hits] * bool(digest)
            yield hits
        if digest:
            cache_hits(digest, found)

    def without(self, evidence: Evidence, rows: Indices) -> Evidence:
        hidden, neighbours = np.union1d(evidence.hidden, rows), _no_rows()
        if self.vectors and evidence.vector is not None:
            neighbours = self.vectors.nearest(evidence.vector, _NEIGHBOURS + len(hidden))
            neighbours = neighbours[~np.isin(neighbours, hidden)][:_NEIGHBOURS]
        shown = np.flatnonzero(~np.isin(evidence.hits.rows, hidden))[:EVIDENCE_HITS]
        return replace(evidence, hits=evidence.hits.where(shown), hidden=hidden, neighbours=neighbours)

    def cosines(self, evidence: Evidence, rows: Indices) -> Floats:
        if not self.vectors or evidence.vector is None:
            return np.zeros(len(rows))
        return np.asarray(np.clip(self.vectors.vectors[rows].astype(float) @ evidence.vector, -1, 1))

    def shuffled(self, rows: Sequence[int]) -> list[int]:
        """Return rows in a random order that follows from their content, not from where they stand."""

        def place(row: int) -> bytes:
            protein = self.proteins[row]
            return hashlib.sha256(f"{self.seed} {protein.sequence} {protein.id}".encode()).digest()

        return sorted(rows, key=place)

    def leave_one_out(self, rows: Sequence[int]) -> list[Evidence]:
        """Return the evidence for its own proteins as if each were new.

        Some lose their close hits too, so that what is fitted on them also holds for queries with only remote ones.
        """
        self._search_sample([row for row in rows if row not in self._sampled])
        found = []
        for turn, row in enumerate(rows):
            hits, limit = self._sampled[row], _REHEARSED_LIMITS[turn % len(_REHEARSED_LIMITS)]
            vector = self.vectors.vectors[row] if self.vectors else None
            evidence = Evidence(self.proteins[row].sequence, hits, hits.best, vector=vector)
            found.append(self.without(evidence, np.append(hits.rows[hits.identity >= limit], row)))
        return found

    def _search_sample(self, rows: Sequence[int]) -> None:
        advance = begin_stage("Searching a sample of the reference set", len(rows))
        size = _SAVED_AT_ONCE if self.sample_folder else max(len(rows), 1)
        # The quick search finds 94% of the hits in two thirds of the time, and what is fitted on them does as well.
        sensitivity: Sensitivity = "quick" if len(self.rows) >= _MIN_ROWS_TO_HURRY else "usual"
        for part in (rows[start : start + size] for start in range(0, len(rows), size)):
            sequences = [self.proteins[row].sequence for row in part]
            for row, hits in zip(part, self._search(sequences, EVIDENCE_HITS + 1, sensitivity), strict=True):
                self._sampled[row] = hits
                advance(1)
            if self.sample_folder:
                save_hits(self.sample_folder, {row: self._sampled[row] for row in part})
